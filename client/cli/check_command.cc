#include "client/cli/check_command.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/exact_probability.h"
#include "client/cli/plot.h"
#include "client/cli/progress.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "client/exact/sample_check.h"
#include "nlohmann/json.hpp"

namespace variate::cli {
namespace {

using exact::SampleCheck;

constexpr uint64_t kDefaultCount = 1'000'000;
constexpr uint32_t kPlotBins = 20;

// The distribution that the numbers should have.
struct Claim {
  client::Source source;
  std::string text;
};

// Even bins over all but the distribution's far tails, with nothing counted yet.
v1::Histogram EmptyHistogram(const exact::Partition& partition, Dtype dtype) {
  const auto at = [&](double level) { return static_cast<double>(partition.Quantile(level)); };
  const double reach = at(0.75) > at(0.25) ? 3 * (at(0.75) - at(0.25)) : HUGE_VAL;
  const client::Reduction::Bins bins =
      BinsBetween(std::max(at(0.0005), at(0.25) - reach), std::min(at(0.9995), at(0.75) + reach),
                  dtype, kPlotBins)
          .value_or(client::Reduction::Bins{1, 0, 1});
  v1::Histogram histogram;
  for (uint32_t i = 0; i <= bins.count; ++i) {
    histogram.add_edges(std::lerp(bins.low, bins.high, static_cast<double>(i) / bins.count));
  }
  histogram.mutable_counts()->resize(static_cast<int>(bins.count), 0);
  return histogram;
}

// The tests and the plot of one run of numbers.
class Examination {
 public:
  static absl::StatusOr<Examination> Start(const Claim& claim, Dtype dtype, uint64_t count) {
    if (count < SampleCheck::kLeastCount) {
      return absl::InvalidArgumentError(
          absl::StrCat(count, " numbers are too few to check: there must be at least ",
                       SampleCheck::kLeastCount));
    }
    ABSL_RETURN_IF_ERROR(CheckRanges(claim.source.message().distribution())).SetPrepend()
        << "cannot check against " << claim.text << ": ";
    SampleCheck check(ExactProbabilityBelow(claim.source.message().distribution(), dtype), dtype,
                      count);
    if (check.partition().known()) return Examination(claim, std::move(check), dtype, count);
    return absl::InvalidArgumentError(absl::StrCat(
        "cannot check against ", claim.text,
        ": it must be a distribution of single numbers, with all its parameters in range"));
  }

  void Add(std::span<const std::byte> values) {
    check_.Add(values);
    v1::Histogram& histogram = *counted_.result.mutable_histogram();
    const std::vector<double> edges(histogram.edges().begin(), histogram.edges().end());
    // Below the first edge, each bin, above the last, NaN.
    std::vector<uint64_t> counts(edges.size() + 2);
    VisitDtype(counted_.range.dtype, [&]<typename T>(T value) {
      for (size_t at = 0; at < values.size(); at += sizeof(T)) {
        std::memcpy(&value, &values[at], sizeof(T));
        const auto x = static_cast<double>(value);
        const auto slot = std::ranges::upper_bound(edges, x) - edges.begin() - (x == edges.back());
        ++counts[slot + std::isnan(x)];
      }
    });
    histogram.set_below(histogram.below() + counts.front());
    for (int i = 0; i < histogram.counts_size(); ++i)
      (*histogram.mutable_counts())[i] += counts[i + 1];
    histogram.set_above(histogram.above() + counts[edges.size()]);
    histogram.set_nan(histogram.nan() + counts.back());
  }

  // `report` says where the numbers came from.
  absl::Status Conclude(const Context& context, Json report) const {
    std::vector<std::string> failed;
    Json tests = Json::array();
    for (const auto& [test, observed, p, passed] : check_.Finish()) {
      if (!passed) failed.push_back(test);
      tests.push_back({{"test", test}, {"observed", observed}, {"p", p}, {"passed", passed}});
      if (context.json) continue;
      PrintLine(absl::StrFormat("%-22s  %-36s  p = %-8.2g  %s", test, observed, p,
                                passed ? "ok" : "FAILS"));
    }
    if (context.json) {
      report.update({{"distribution", claim_.text},
                     {"count", counted_.range.count},
                     {"passed", failed.empty()},
                     {"false_alarm_rate", SampleCheck::kFalseAlarm},
                     {"tests", tests}});
      PrintReport(report, /*as_json=*/true);
    } else {
      PrintLine("");
      for (const std::string& line : PlotHistogram(claim_.source, counted_)) PrintLine(line);
      PrintLine("");
      PrintLine(absl::StrCat(
          failed.empty() ? "PASS: these " : "FAIL: these ", counted_.range.count,
          failed.empty() ? " numbers look like" : " numbers are not", " independent draws from ",
          claim_.text, ". Right numbers fail once in ", 1 / SampleCheck::kFalseAlarm, " checks."));
    }
    if (failed.empty()) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat("the numbers fail: ", absl::StrJoin(failed, ", ")));
  }

 private:
  Examination(Claim claim, SampleCheck check, Dtype dtype, uint64_t count)
      : claim_(std::move(claim)), check_(std::move(check)) {
    counted_.range.count = count;
    counted_.range.dtype = dtype;
    *counted_.result.mutable_histogram() = EmptyHistogram(check_.partition(), dtype);
  }

  Claim claim_;
  SampleCheck check_;
  client::Reduced counted_;
};

absl::Status CheckFile(const Context& context, const CheckArguments& arguments, const Claim& claim,
                       std::optional<Dtype> dtype) {
  TableOptions options = arguments.table;
  options.dtype = dtype;
  ABSL_ASSIGN_OR_RETURN(const Table table, ReadTable(*arguments.input, options));
  const std::span<const std::byte> values = std::as_bytes(std::span(table.array.values));
  const size_t size = SizeOf(table.array.dtype);
  const uint64_t count =
      std::min<uint64_t>(values.size() / size, arguments.draw.count.value_or(~0ULL));
  ABSL_ASSIGN_OR_RETURN(Examination examination,
                        Examination::Start(claim, table.array.dtype, count));
  examination.Add(values.first(count * size));
  return examination.Conclude(context, {{"input", *arguments.input}});
}

absl::Status CheckDraw(const Context& context, const DrawArguments& arguments, const Claim& claim) {
  ABSL_ASSIGN_OR_RETURN(Draw draw, ParseDraw(arguments));
  ABSL_ASSIGN_OR_RETURN(client::Client client, client::Client::Connect(context.client));
  ABSL_RETURN_IF_ERROR(Resolve(client, draw));
  ABSL_ASSIGN_OR_RETURN(const std::vector<client::Field> fields,
                        client.Describe(draw.source, draw.dtype));
  if (client::NumbersOf(fields) != 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        "check needs one number a sample, and the source gives ", client::NumbersOf(fields)));
  }
  const uint64_t count = draw.count.value_or(kDefaultCount);
  ABSL_ASSIGN_OR_RETURN(Examination examination, Examination::Start(claim, fields[0].dtype, count));
  std::vector<std::byte> values;
  const auto add = [&](const client::Chunk& chunk) {
    values.resize(chunk.values.size());
    chunk.CopyTo(values.data());
    examination.Add(values);
    return absl::OkStatus();
  };
  ABSL_ASSIGN_OR_RETURN(
      const client::Range range,
      client.DrawChunks(draw.source, draw.origin, fields[0].dtype, count,
                        client::Delivery::kInOrder, add,
                        ShowProgress(draw.source.message(), {.address = !draw.array})));
  return examination.Conclude(context, ToJson(range, draw.array));
}

}  // namespace

absl::Status Check(const Context& context, const CheckArguments& arguments) {
  DrawArguments draw = arguments.draw;
  const bool names_distribution = !draw.source.program && !draw.source.array;
  if (names_distribution && draw.source.words.empty()) draw.source.words = {"uniform"};
  SourceArguments claimed;
  claimed.dtype = draw.source.dtype;
  claimed.words = names_distribution ? draw.source.words : std::vector<std::string>{"uniform"};
  if (arguments.against) claimed.words = absl::StrSplit(*arguments.against, ' ', absl::SkipEmpty());
  ABSL_ASSIGN_OR_RETURN(const TypedSource typed, ParseSource(claimed));
  if (!typed.source.message().arrays().empty()) {
    return absl::InvalidArgumentError(
        "check needs one distribution for all the numbers: its parameters cannot be arrays");
  }
  const Claim claim = {typed.source, absl::StrJoin(claimed.words, " ")};
  return arguments.input ? CheckFile(context, arguments, claim, typed.dtype)
                         : CheckDraw(context, draw, claim);
}

}  // namespace variate::cli
