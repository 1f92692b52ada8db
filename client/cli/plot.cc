#include "client/cli/plot.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/exact_probability.h"
#include "client/cpp/wire.h"

namespace variate::cli {
namespace {

constexpr int kBarWidth = 44;
constexpr double kDeviationsShown = 6;

struct Row {
  std::string label;
  uint64_t count;
  double exact;
};

// The values of the bin [low, high).
std::string IntegerLabel(double low, double high) {
  // Adding zero turns -0 into 0.
  const double first = std::ceil(low) + 0.0;
  const double last = std::ceil(high) - 1;
  if (first > last) return "none";
  return first == last ? absl::StrFormat("%.0f", first)
                       : absl::StrFormat("%.0f..%.0f", first, last);
}

std::vector<Row> RowsOf(const v1::Histogram& histogram, Dtype dtype,
                        const std::function<double(double)>& below) {
  const auto& edges = histogram.edges();
  const int bins = histogram.counts_size();
  // Enough digits to tell neighbouring edges apart.
  const double span = std::max(std::abs(edges[0]), std::abs(edges[bins])) / (edges[1] - edges[0]);
  const int digits = static_cast<int>(std::clamp(std::log10(span) + 2, 3.0, 17.0));
  const auto text = [=](double edge) { return absl::StrFormat("%.*g", digits, edge); };
  // The last bin holds its upper edge too.
  const double top = std::nextafter(edges[bins], std::numeric_limits<double>::infinity());

  std::vector<Row> rows;
  if (histogram.below() > 0) rows.push_back({"below", histogram.below(), below(edges[0])});
  for (int i = 0; i < bins; ++i) {
    const double high = i + 1 == bins ? top : edges[i + 1];
    rows.push_back({IsReal(dtype) ? absl::StrCat(text(edges[i]), " to ", text(edges[i + 1]))
                                  : IntegerLabel(edges[i], high),
                    histogram.counts(i), below(high) - below(edges[i])});
  }
  if (histogram.above() > 0) rows.push_back({"above", histogram.above(), 1 - below(top)});
  if (histogram.nan() > 0) rows.push_back({"nan", histogram.nan(), 0});
  return rows;
}

std::string Bar(double observed, double exact, double tallest) {
  const auto column = [=](double share) { return std::lround(share / tallest * kBarWidth); };
  std::string bar;
  for (int i = 0; i <= kBarWidth; ++i) {
    const bool marked = !std::isnan(exact) && i == column(exact);
    bar += marked ? "●" : i < column(observed) ? "▒" : " ";
  }
  return bar;
}

}  // namespace

absl::Status CheckPlottable(client::Client& client, const client::Source& source) {
  if (source.message().has_array() || client::IsPlain(source.message())) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const std::vector<client::Field> fields, client.Describe(source));
  if (client::NumbersOf(fields) == 1) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "--plot needs one number a sample, and the source gives ", client::NumbersOf(fields),
      source.message().has_program() ? ": choose an output with --select" : ""));
}

std::optional<client::Reduction::Bins> ChooseBins(const client::Reduced& summary, uint32_t most) {
  const double reach = kDeviationsShown * std::sqrt(summary[v1::STATISTIC_VARIANCE]);
  double low = summary[v1::STATISTIC_MIN];
  double high = summary[v1::STATISTIC_MAX];
  // The variance of tiny values underflows, and that of huge ones overflows.
  if (reach > 0 && std::isfinite(reach)) {
    low = std::max(low, summary[v1::STATISTIC_MEAN] - reach);
    high = std::min(high, summary[v1::STATISTIC_MEAN] + reach);
  }
  return BinsBetween(low, high, summary.range.dtype, most);
}

std::optional<client::Reduction::Bins> BinsBetween(double low, double high, Dtype dtype,
                                                   uint32_t most) {
  if (!std::isfinite(high - low)) return std::nullopt;
  // Narrower bins would have edges that a double cannot tell apart.
  const double finest = std::max(std::abs(low), std::abs(high)) * 0x1p-48;
  if (IsReal(dtype) && high - low > most * finest) return {{most, low, high}};

  if (!IsReal(dtype)) low = std::floor(low);
  const double values = std::ceil(high - low) + 1;
  const double width = std::ceil(std::max(values / most, finest));
  const double count = std::ceil(values / width);
  return {{static_cast<uint32_t>(count), low - 0.5, low - 0.5 + count * width}};
}

std::vector<std::string> PlotHistogram(const client::Source& source,
                                       const client::Reduced& reduced) {
  const Dtype dtype = reduced.range.dtype;
  const bool has_exact = client::IsPlain(source.message());
  const std::vector<Row> rows =
      RowsOf(reduced.result.histogram(), dtype,
             ExactProbabilityBelow(has_exact ? source.message().distribution() : v1::Distribution(),
                                   dtype));
  const auto share = [&](const Row& row) {
    return static_cast<double>(row.count) /
           static_cast<double>(std::max<uint64_t>(reduced.range.count, 1));
  };
  double tallest = std::numeric_limits<double>::min();
  size_t label_width = std::string_view("value").size();
  for (const Row& row : rows) {
    tallest = std::fmax(tallest, std::fmax(share(row), row.exact));
    label_width = std::max(label_width, row.label.size());
  }
  const int width = static_cast<int>(label_width);
  std::vector<std::string> lines = {
      absl::StrFormat("%*s  %8s%s", width, "value", "observed",
                      has_exact ? "     exact  ▒ observed  ● exact" : "")};
  for (const Row& row : rows) {
    const std::string exact =
        std::isnan(row.exact) ? " unknown  " : absl::StrFormat("%8.5f  ", std::max(row.exact, 0.0));
    lines.push_back(absl::StrFormat("%*s  %8.5f  %s%s", width, row.label, share(row),
                                    has_exact ? exact : "",
                                    Bar(share(row), has_exact ? row.exact : NAN, tallest)));
    absl::StripTrailingAsciiWhitespace(&lines.back());
  }
  return lines;
}

}  // namespace variate::cli
