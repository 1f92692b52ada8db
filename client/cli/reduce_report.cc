#include "client/cli/reduce_report.h"

#include <cmath>
#include <cstring>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/names.h"
#include "client/cpp/whole_number.h"
#include "nlohmann/json.hpp"

namespace variate::cli {
namespace {

// An integer beyond 64 bits stays a string.
Json ValueOf(const v1::StatisticValue& value) {
  if (!value.has_integer()) return value.real();
  if (const auto number = client::ParseWholeNumber<int64_t>(value.integer())) return *number;
  if (const auto number = client::ParseWholeNumber<uint64_t>(value.integer())) return *number;
  return value.integer();
}

Json HistogramJson(const v1::Histogram& histogram) {
  return {{"edges", std::vector(histogram.edges().begin(), histogram.edges().end())},
          {"counts", std::vector(histogram.counts().begin(), histogram.counts().end())},
          {"below", histogram.below()},
          {"above", histogram.above()},
          {"nan", histogram.nan()}};
}

void AddHistogramTable(const v1::Histogram& histogram, Json& report) {
  report["below"] = histogram.below();
  report["above"] = histogram.above();
  report["nan"] = histogram.nan();
  for (int i = 0; i < histogram.counts_size(); ++i) {
    report["bins"].push_back({{"low", histogram.edges(i)},
                              {"high", histogram.edges(i + 1)},
                              {"count", histogram.counts(i)}});
  }
}

// Where a statistic goes. In JSON, those by rank are objects with a member for each probability.
Json& PlaceOf(const auto& measure, Json& report, bool as_json) {
  const std::string name = NameOf(measure.statistic());
  if (!measure.has_probability()) return report[name];
  const std::string probability = Serialize(measure.probability());
  return as_json ? report[name][probability] : report[absl::StrCat(name, "(", probability, ")")];
}

Json StatisticsOf(const v1::ReduceResult& result, bool as_json, Json report = Json::object()) {
  for (const v1::StatisticValue& value : result.statistics())
    PlaceOf(value, report, as_json) = ValueOf(value);
  if (as_json && result.has_histogram()) report["histogram"] = HistogramJson(result.histogram());
  return report;
}

// Nested lists of the series' next numbers, which it takes off `bytes`.
Json Nest(Dtype dtype, std::span<const uint64_t> shape, std::string_view& bytes) {
  if (shape.empty()) {
    return VisitDtype(dtype, [&]<typename T>(T value) {
      bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
      bytes.remove_prefix(sizeof(T));
      return Json(value);
    });
  }
  Json list = Json::array();
  for (uint64_t i = 0; i < shape[0]; ++i) list.push_back(Nest(dtype, shape.subspan(1), bytes));
  return list;
}

// One part of each list of a histogram's slots, which lie at the depth `rank`.
Json PartOfSlots(const Json& slots, int rank, const auto& part) {
  if (rank == 0) return part(slots);
  Json list = Json::array();
  for (const Json& inner : slots) list.push_back(PartOfSlots(inner, rank - 1, part));
  return list;
}

// By output, each statistic as a list with a member for each segment.
Json SeriesOf(const client::Reduced& reduced, bool as_json) {
  Json outputs = Json::object();
  for (const v1::SegmentValues& series : reduced.segments) {
    std::string_view bytes = series.values();
    Json numbers = Nest(static_cast<Dtype>(series.dtype()), series.shape(), bytes);
    Json& report = outputs[series.name()];
    if (series.statistic() != v1::STATISTIC_UNSPECIFIED) {
      PlaceOf(series, report, as_json) = std::move(numbers);
      continue;
    }
    Json& histogram = as_json ? report["histogram"] : report;
    const int rank = series.shape_size() - 1;
    if (as_json) histogram["edges"] = reduced.edges;
    histogram["counts"] = PartOfSlots(
        numbers, rank, [](const Json& all) { return Json(all.begin() + 1, all.end() - 2); });
    histogram["below"] = PartOfSlots(numbers, rank, [](const Json& all) { return all.front(); });
    histogram["above"] =
        PartOfSlots(numbers, rank, [](const Json& all) { return all[all.size() - 2]; });
    histogram["nan"] = PartOfSlots(numbers, rank, [](const Json& all) { return all.back(); });
  }
  return outputs;
}

Json CovarianceOf(const client::Reduced& reduced) {
  const auto side = static_cast<uint64_t>(std::lround(std::sqrt(reduced.covariance.size())));
  std::string_view bytes(reinterpret_cast<const char*>(reduced.covariance.data()),
                         side * side * sizeof(double));
  return Nest(Dtype::kFloat64, std::vector{side, side}, bytes);
}

void PrintSegments(const client::Reduced& reduced, const std::vector<std::string>& columns) {
  const Json outputs = SeriesOf(reduced, /*as_json=*/false);
  Json table = Json::array();
  for (const auto& [output, series] : outputs.items()) {
    for (size_t i = 0; i < series.front().size(); ++i) {
      Json row = outputs.size() > 1 ? Json{{"output", output}} : Json::object();
      row[columns.empty() ? "segment" : "column"] = columns.empty() ? Json(i) : Json(columns[i]);
      for (const auto& [name, numbers] : series.items()) row[name] = numbers[i];
      table.push_back(std::move(row));
    }
  }
  PrintReport(
      {{"edges", reduced.edges.empty() ? "" : Serialize(reduced.edges)}, {"segments", table}},
      /*as_json=*/false);
}

void PrintCovariance(const client::Reduced& reduced, std::vector<std::string> names) {
  const Json matrix = CovarianceOf(reduced);
  for (size_t i = names.size(); i < matrix.size(); ++i) {
    const bool named = i < reduced.columns.size() && !reduced.columns[i].name().empty();
    names.push_back(named ? reduced.columns[i].name() : absl::StrCat(i + 1));
  }
  Json table = Json::array();
  for (size_t i = 0; i < matrix.size(); ++i) {
    Json& row = table.emplace_back(Json{{"covariance", names[i]}});
    for (size_t j = 0; j < matrix.size(); ++j)
      row[row.contains(names[j]) ? absl::StrCat(names[j], "#", j + 1) : names[j]] = matrix[i][j];
  }
  PrintReport({{"covariance", table}}, /*as_json=*/false);
}

}  // namespace

Json ReductionJson(const client::Reduced& reduced, const std::vector<std::string>& columns) {
  Json outputs = SeriesOf(reduced, /*as_json=*/true);
  for (const v1::ReduceResult& column : reduced.columns)
    outputs[column.name()] = StatisticsOf(column, /*as_json=*/true);
  Json report = outputs.size() == 1 ? outputs.front()
                : outputs.empty()   ? Json::object()
                                    : Json{{"outputs", outputs}};
  if (!columns.empty()) report["columns"] = columns;
  if (!reduced.covariance.empty()) report["covariance"] = CovarianceOf(reduced);
  if (!reduced.arrays.empty()) report["arrays"] = ToJson(reduced.arrays, /*as_json=*/true);
  return report;
}

// Several columns make one table, unless each has a table of bins.
void PrintReduction(const client::Reduced& reduced, const std::vector<std::string>& columns,
                    bool with_bins) {
  const bool several = reduced.columns.size() > 1;
  Json table = ToJson(reduced.arrays, /*as_json=*/false);
  for (const v1::ReduceResult& column : reduced.columns) {
    if (column.statistics().empty() && !with_bins) continue;
    Json report = StatisticsOf(column, /*as_json=*/false,
                               several ? Json{{"output", column.name()}} : Json::object());
    if (with_bins) AddHistogramTable(column.histogram(), report);
    if (several && !with_bins) {
      table.push_back(report);
    } else {
      PrintReport(report, /*as_json=*/false);
    }
  }
  PrintReport({{"outputs", table}}, /*as_json=*/false);
  PrintSegments(reduced, columns);
  PrintCovariance(reduced, columns);
}

std::string EstimatesText(std::span<const v1::ReduceResult> estimates) {
  std::vector<std::string> parts;
  for (const v1::ReduceResult& column : estimates) {
    const std::string prefix = estimates.size() > 1 ? column.name() + " " : "";
    for (const bool leading : {true, false}) {
      for (const v1::StatisticValue& value : column.statistics()) {
        const v1::Statistic statistic = value.statistic();
        if (leading != (statistic == v1::STATISTIC_MEAN || statistic == v1::STATISTIC_STDERR))
          continue;
        parts.push_back(
            absl::StrCat(prefix, NameOf(statistic), " ",
                         value.has_integer() ? value.integer() : absl::StrCat(value.real())));
      }
    }
  }
  return absl::StrJoin(parts, ", ");
}

}  // namespace variate::cli
