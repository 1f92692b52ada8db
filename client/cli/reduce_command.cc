#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/names.h"
#include "client/cli/plot.h"
#include "client/cli/progress.h"
#include "client/cli/reduce_arguments.h"
#include "client/cli/reduce_report.h"
#include "client/cli/terminal.h"
#include "client/cli/uploads.h"
#include "client/cpp/whole_number.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"

namespace variate::cli {
namespace {

constexpr std::string_view kMedian = "median";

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

absl::StatusOr<std::vector<double>> ParseReals(std::string_view option,
                                               const std::vector<std::string>& texts) {
  std::vector<double> numbers(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    if (absl::SimpleAtod(texts[i], &numbers[i])) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(option, " ", texts[i], " is not allowed: it must be a number"));
  }
  return numbers;
}

absl::StatusOr<std::vector<v1::Statistic>> ParseStatistics(const ReduceArguments& arguments) {
  std::vector<v1::Statistic> statistics;
  const auto add = [&](v1::Statistic statistic) {
    if (std::ranges::count(statistics, statistic) == 0) statistics.push_back(statistic);
  };
  for (const std::string& name : arguments.statistics) {
    ABSL_ASSIGN_OR_RETURN(const std::optional<v1::Statistic> statistic,
                          ParseStatistic(name == kMedian ? "quantile" : name));
    if (statistic) add(*statistic);
  }
  const bool stops = arguments.target_stderr || arguments.scrambles;
  if (arguments.statistics.empty() && !arguments.histogram && arguments.edges.empty() &&
      arguments.probabilities.empty() && !arguments.covariance) {
    statistics = arguments.dot ? std::vector{v1::STATISTIC_SUM}
                 : stops
                     ? std::vector{v1::STATISTIC_MEAN, v1::STATISTIC_STDERR}
                     : std::vector{v1::STATISTIC_SUM, v1::STATISTIC_MEAN, v1::STATISTIC_VARIANCE,
                                   v1::STATISTIC_MIN, v1::STATISTIC_MAX};
  }
  if (!arguments.probabilities.empty()) add(v1::STATISTIC_QUANTILE);
  if (arguments.target_stderr) add(v1::STATISTIC_STDERR);
  return statistics;
}

// All but the arrays.
absl::StatusOr<client::Reduction> ParseReduction(const ReduceArguments& arguments) {
  client::Reduction reduction = {.ddof = arguments.ddof,
                                 .covariance = arguments.covariance,
                                 .axis = arguments.by_row      ? v1::AXIS_ROWS
                                         : arguments.by_column ? v1::AXIS_COLUMNS
                                                               : v1::AXIS_UNSPECIFIED,
                                 .into = arguments.into,
                                 .transform = arguments.transform,
                                 .scrambles = arguments.scrambles};
  ABSL_ASSIGN_OR_RETURN(reduction.statistics, ParseStatistics(arguments));
  if (arguments.histogram) {
    ABSL_ASSIGN_OR_RETURN(reduction.histogram, ParseBins(*arguments.histogram));
  }
  ABSL_ASSIGN_OR_RETURN(reduction.edges, ParseReals("--edges", arguments.edges));
  ABSL_ASSIGN_OR_RETURN(reduction.probabilities, ParseReals("--quantile", arguments.probabilities));
  if (std::ranges::count(arguments.statistics, kMedian) > 0 &&
      std::ranges::count(reduction.probabilities, 0.5) == 0) {
    reduction.probabilities.push_back(0.5);
  }
  if (arguments.target_stderr) {
    ABSL_ASSIGN_OR_RETURN(const auto target,
                          ParseReals("--target-stderr", {*arguments.target_stderr}));
    reduction.target_stderr = target.front();
  }
  if (arguments.shape.empty()) return reduction;
  if (arguments.shape.size() != 2) return absl::InvalidArgumentError("--shape must be ROWS,LENGTH");
  reduction.row_length = arguments.shape[1];
  return reduction;
}

// A transform computes in the reals unless it is told otherwise, so that `x / 2` is no surprise.
absl::StatusOr<TableOptions> OptionsForFiles(const ReduceArguments& arguments) {
  TableOptions options = arguments.table;
  ABSL_ASSIGN_OR_RETURN(options.dtype, ParseDtype(arguments.draw.source.dtype));
  if (arguments.transform && !options.dtype) options.dtype = Dtype::kFloat64;
  return options;
}

// The arrays of a transform, or the inputs of a program.
absl::Status UploadArrays(const ReduceArguments& arguments, client::Client& client,
                          Uploads& uploads, Draw& draw, client::Reduction& reduction) {
  ABSL_ASSIGN_OR_RETURN(TableOptions options, OptionsForFiles(arguments));
  if (arguments.dot) {
    ABSL_ASSIGN_OR_RETURN(reduction.times, uploads.Add(*arguments.dot, options));
  }
  if (arguments.offsets) {
    ABSL_ASSIGN_OR_RETURN(reduction.offsets_array,
                          uploads.Add(*arguments.offsets, {.dtype = Dtype::kInt64}));
  }
  ABSL_ASSIGN_OR_RETURN(const auto arrays, ParsePairs(arguments.arrays, "--array", "NAME=FILE"));
  if (arrays.empty()) return absl::OkStatus();
  v1::Source source = draw.source.message();
  if (!source.has_program()) {
    if (!arguments.transform)
      return absl::InvalidArgumentError("--array needs --transform or --program");
    for (const auto& [name, text] : arrays) {
      ABSL_ASSIGN_OR_RETURN(reduction.arrays[name], uploads.Add(text, options));
    }
    return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(const v1::CheckProgramResponse checked, client.CheckProgram(draw.source));
  for (const auto& [name, text] : arrays) {
    for (const v1::ProgramInput& input : checked.inputs()) {
      if (input.name() == name) options.dtype = static_cast<Dtype>(input.dtype());
    }
    ABSL_ASSIGN_OR_RETURN(const std::string array, uploads.Add(text, options));
    (*source.mutable_program()->mutable_inputs())[name].set_name(array);
  }
  draw.source = client::Source(std::move(source));
  return absl::OkStatus();
}

absl::StatusOr<Draw> ParseSourceOf(const ReduceArguments& arguments) {
  const SourceArguments& source = arguments.draw.source;
  const bool has_source = !source.words.empty() || source.program || source.array;
  if (has_source || !(arguments.input || arguments.transform)) return ParseDraw(arguments.draw);
  return Draw{client::NoValues(),
              {},
              client::FromIndex(arguments.draw.offset.value_or(0)),
              arguments.draw.count};
}

}  // namespace

absl::Status Reduce(const Context& context, const ReduceArguments& arguments) {
  const bool plot = arguments.draw.plot;
  if (plot && context.json) {
    return absl::InvalidArgumentError("--plot and --json both take standard output");
  }
  ABSL_ASSIGN_OR_RETURN(Draw draw, ParseSourceOf(arguments));
  ABSL_ASSIGN_OR_RETURN(client::Reduction reduction, ParseReduction(arguments));
  std::optional<Table> table;
  std::vector<std::string> columns;
  if (arguments.input) {
    ABSL_ASSIGN_OR_RETURN(const TableOptions options, OptionsForFiles(arguments));
    ABSL_ASSIGN_OR_RETURN(table, ReadTable(*arguments.input, options));
    ABSL_RETURN_IF_ERROR(RequireDtype(*table, *arguments.input, arguments.draw.source.dtype));
    const bool told = arguments.by_row || arguments.whole || arguments.offsets || arguments.dot ||
                      !arguments.shape.empty();
    if (!told && table->width() > 1) reduction.axis = v1::AXIS_COLUMNS;
    if (reduction.axis == v1::AXIS_COLUMNS && arguments.shape.empty()) columns = table->Names();
    if (const uint64_t offset = draw.origin.address().offset();
        !columns.empty() && offset % columns.size() != 0) {
      return absl::InvalidArgumentError(absl::StrCat(
          "--offset ", offset, " is not allowed: it counts cells, so it must be a multiple of the ",
          columns.size(), " columns"));
    }
  }

  ABSL_ASSIGN_OR_RETURN(client::Client client, client::Client::Connect(context.client));
  Uploads uploads(client);
  if (table) {
    ABSL_ASSIGN_OR_RETURN(const std::string name, uploads.Add(table->array));
    draw.source = client::Elements(name);
  }
  ABSL_RETURN_IF_ERROR(UploadArrays(arguments, client, uploads, draw, reduction));
  if (!arguments.shape.empty()) draw.count = client::ElementsOf(arguments.shape);
  ABSL_RETURN_IF_ERROR(Resolve(client, draw));
  if (!draw.count) return absl::InvalidArgumentError("--count is required");
  ABSL_RETURN_IF_ERROR(plot ? CheckPlottable(client, draw.source) : absl::OkStatus());
  reduction.dtype = draw.dtype;
  const bool is_random =
      draw.source.message().has_distribution() || draw.source.message().has_program();
  // An estimate is shown once, since a reduction that is split among replicas sends no more.
  std::string estimate;
  reduction.on_estimates = [&](std::span<const v1::ReduceResult> so_far) {
    estimate = EstimatesText(so_far);
  };
  ABSL_ASSIGN_OR_RETURN(
      const client::Reduced reduced,
      client.Reduce(
          draw.source, draw.origin, *draw.count, reduction,
          ShowProgress(draw.source.message(),
                       {.address = is_random, .rate = !reduction.target_stderr, .estimate = [&] {
                          return std::exchange(estimate, "");
                        }})));
  if (context.json) {
    Json report = ReductionJson(reduced, columns);
    // A file's array is gone by now.
    report.update(is_random || (draw.array && !table) ? ToJson(reduced.range, draw.array)
                                                      : Json{{"count", reduced.range.count}});
    PrintReport(report, /*as_json=*/true);
  } else {
    PrintReduction(reduced, columns, reduced.result.has_histogram() && !plot);
    if (reduction.target_stderr) PrintReport({{"count", reduced.range.count}}, /*as_json=*/false);
  }
  if (plot) {
    for (const std::string& line : PlotHistogram(draw.source, reduced)) PrintLine(line);
  }
  return absl::OkStatus();
}

absl::Status MultiplyArrays(const Context& context, const client::MatrixProduct& product) {
  ABSL_ASSIGN_OR_RETURN(client::Client client, client::Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(const client::Array array, client.MultiplyMatrices(product));
  PrintReport(ToJson(array, context.json), context.json);
  return absl::OkStatus();
}

}  // namespace variate::cli
