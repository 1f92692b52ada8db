#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/cli/commands.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/names.h"
#include "client/cli/plot.h"
#include "client/cli/progress.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "client/cpp/whole_number.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"

namespace variate::cli {
namespace {

absl::StatusOr<client::Reduction::Bins> ParseBins(std::string_view text) {
  const std::vector<std::string_view> parts = absl::StrSplit(text, ':');
  const std::optional<uint32_t> count = client::ParseWholeNumber<uint32_t>(parts[0]);
  double low = 0;
  double high = 0;
  if (parts.size() != 3 || !count || !absl::SimpleAtod(parts[1], &low) ||
      !absl::SimpleAtod(parts[2], &high)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--histogram ", text, " is not allowed: it must be BINS:LOW:HIGH, such as 100:-6:6"));
  }
  return client::Reduction::Bins{*count, low, high};
}

absl::StatusOr<client::Reduction> ParseReduction(const ReduceArguments& arguments) {
  client::Reduction reduction;
  for (const std::string& name : arguments.statistics) {
    ABSL_ASSIGN_OR_RETURN(const std::optional<v1::Statistic> statistic, ParseStatistic(name));
    if (statistic) reduction.statistics.push_back(*statistic);
  }
  if (arguments.histogram) {
    ABSL_ASSIGN_OR_RETURN(reduction.histogram, ParseBins(*arguments.histogram));
  } else if (arguments.statistics.empty()) {
    reduction.statistics = {v1::STATISTIC_SUM, v1::STATISTIC_MEAN, v1::STATISTIC_VARIANCE,
                            v1::STATISTIC_MIN, v1::STATISTIC_MAX};
  }
  return reduction;
}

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

Json StatisticsOf(const v1::ReduceResult& result, Json report = Json::object()) {
  for (const v1::StatisticValue& value : result.statistics()) {
    report[NameOf(value.statistic())] = ValueOf(value);
  }
  return report;
}

Json ColumnJson(const v1::ReduceResult& result) {
  Json report = StatisticsOf(result);
  if (result.has_histogram()) report["histogram"] = HistogramJson(result.histogram());
  return report;
}

void PrintJson(const client::Reduced& reduced, const Draw& draw) {
  Json report = Json::object();
  if (reduced.columns.size() == 1) {
    report = ColumnJson(reduced.result);
  } else {
    for (const v1::ReduceResult& column : reduced.columns) {
      report["outputs"][column.name()] = ColumnJson(column);
    }
  }
  report.update(ToJson(reduced.range, draw.array));
  PrintReport(report, /*as_json=*/true);
}

// Several columns make one table, unless each has a table of bins.
void PrintText(const client::Reduced& reduced, bool with_bins) {
  const bool several = reduced.columns.size() > 1;
  Json table = Json::array();
  for (const v1::ReduceResult& column : reduced.columns) {
    Json report = StatisticsOf(column, several ? Json{{"output", column.name()}} : Json::object());
    if (with_bins) AddHistogramTable(column.histogram(), report);
    if (several && !with_bins) {
      table.push_back(report);
    } else {
      PrintReport(report, /*as_json=*/false);
    }
  }
  PrintReport({{"outputs", table}}, /*as_json=*/false);
}

}  // namespace

absl::Status Reduce(const Context& context, const ReduceArguments& arguments) {
  const bool plot = arguments.draw.plot;
  if (plot && context.json) {
    return absl::InvalidArgumentError("--plot and --json both take standard output");
  }
  ABSL_ASSIGN_OR_RETURN(Draw draw, ParseDraw(arguments.draw));
  ABSL_ASSIGN_OR_RETURN(client::Reduction reduction, ParseReduction(arguments));
  ABSL_ASSIGN_OR_RETURN(client::Client client, client::Client::Connect(context.client));
  ABSL_RETURN_IF_ERROR(Resolve(client, draw));
  if (!draw.count) return absl::InvalidArgumentError("--count is required");
  ABSL_RETURN_IF_ERROR(plot ? CheckPlottable(client, draw.source) : absl::OkStatus());
  reduction.dtype = draw.dtype;
  ABSL_ASSIGN_OR_RETURN(const client::Reduced reduced,
                        client.Reduce(draw.source, draw.origin, *draw.count, reduction,
                                      ShowProgress({.address = !draw.array})));
  if (context.json) {
    PrintJson(reduced, draw);
  } else {
    PrintText(reduced, reduction.histogram && !plot);
  }
  if (plot) {
    for (const std::string& line : PlotHistogram(draw.source, reduced)) PrintLine(line);
  }
  return absl::OkStatus();
}

}  // namespace variate::cli
