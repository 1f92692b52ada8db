#include <unistd.h>

#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/draw_arguments.h"
#include "client/cli/npy.h"
#include "client/cli/output_file.h"
#include "client/cli/plot.h"
#include "client/cli/progress.h"
#include "client/cli/report.h"
#include "client/cli/terminal.h"
#include "client/cli/value_formats.h"
#include "client/cpp/file_writer.h"
#include "variate/client/client.h"

namespace variate::cli {
namespace {

using client::Client;
using client::Range;

// How the values are laid out in the output.
struct Grid {
  uint64_t samples;
  std::vector<client::Field> row;
  uint64_t rows;
};

// A sample is a row, but a whole array keeps its shape.
absl::StatusOr<Grid> GridOf(Client& client, Draw& draw) {
  const uint64_t count = draw.count.value_or(1);
  ABSL_ASSIGN_OR_RETURN(std::vector<client::Field> fields,
                        client.Describe(draw.source, draw.dtype));
  draw.dtype = client::CommonDtype(fields);
  if (!draw.array || count != client::ElementsOf(draw.array->shape))
    return Grid{count, fields, count};
  fields[0].shape.assign(draw.array->shape.begin() + 1, draw.array->shape.end());
  return Grid{count, fields, draw.array->shape[0]};
}

// Several connections write at once. The header comes last, so that what a killed run leaves behind
// does not load.
absl::StatusOr<Range> WriteInPlace(Client& client, const Draw& draw, const Grid& grid,
                                   std::string_view header, OutputFile& file) {
  ABSL_RETURN_IF_ERROR(
      file.Reserve(absl::uint128(grid.rows) * client::BytesOf(grid.row) + header.size()));
  lseek(file.descriptor(), std::ssize(header), SEEK_SET);
  ABSL_ASSIGN_OR_RETURN(
      Range range,
      client.DrawToFile(draw.source, draw.origin, draw.dtype, grid.samples, file.descriptor(),
                        ShowProgress(draw.source.message(), {.address = !draw.array})));
  ABSL_RETURN_IF_ERROR(client::WriteAll(file.descriptor(), header, 0));
  return range;
}

absl::StatusOr<Range> WriteValues(Client& client, const Draw& draw, const Grid& grid, Format format,
                                  OutputFile& file) {
  const bool binary = format == Format::kNpy || format == Format::kRaw;
  std::string header;
  if (format == Format::kNpy) header = NpyHeader(grid.row, grid.rows);
  if (format == Format::kCsv) header = CsvHeader(grid.row);
  if (format == Format::kJson) header = R"({"values":[)";
  if (binary && file.is_staged()) return WriteInPlace(client, draw, grid, header, file);

  // Each value takes at least a digit and a separator.
  ABSL_RETURN_IF_ERROR(file.Reserve(absl::uint128(grid.samples) * 2));
  // The header waits for the first values, so that a refused draw prints nothing.
  const auto write = [&](const auto& bytes) -> absl::Status {
    ABSL_RETURN_IF_ERROR(client::WriteAll(file.descriptor(), std::exchange(header, "")));
    return client::WriteAll(file.descriptor(), bytes);
  };
  TextEncoder encoder(format, grid.row);
  const auto write_chunk = [&](const client::Chunk& chunk) {
    return binary ? write(chunk.values) : write(encoder.Encode(chunk.values));
  };
  ABSL_ASSIGN_OR_RETURN(Range range,
                        client.DrawChunks(draw.source, draw.origin, draw.dtype, grid.samples,
                                          client::Delivery::kInOrder, write_chunk,
                                          ShowProgress(draw.source.message(),
                                                       {.address = !draw.array,
                                                        .bar = isatty(file.descriptor()) == 0})));
  ABSL_RETURN_IF_ERROR(write(
      format == Format::kJson ? absl::StrCat("],", JsonMembers(range, draw.array), "}\n") : ""));
  return range;
}

// The server makes the histogram, in one pass for the bins and one for the counts, so a plot of any
// number of samples downloads none of them.
absl::Status Plot(Client& client, const Draw& draw, uint64_t count, uint32_t most_bins,
                  bool announce) {
  ABSL_ASSIGN_OR_RETURN(const client::Reduced summary,
                        client.Reduce(draw.source, draw.origin, count,
                                      {.statistics = {v1::STATISTIC_MEAN, v1::STATISTIC_VARIANCE,
                                                      v1::STATISTIC_MIN, v1::STATISTIC_MAX},
                                       .dtype = draw.dtype},
                                      ShowProgress(draw.source.message(), {.address = announce})));
  const std::optional<client::Reduction::Bins> bins = ChooseBins(summary, most_bins);
  if (!bins)
    return absl::OutOfRangeError("the values cannot be plotted: their range is not finite");
  ABSL_ASSIGN_OR_RETURN(const client::Reduced counted,
                        client.Reduce(draw.source, client::FromAddress(summary.range.address),
                                      count, {.histogram = bins, .dtype = draw.dtype},
                                      ShowProgress(draw.source.message(), {.address = false})));
  for (const std::string& line : PlotHistogram(draw.source, counted)) PrintLine(line);
  return absl::OkStatus();
}

absl::Status CheckPlot(const Context& context, const SampleArguments& arguments) {
  constexpr uint32_t kMostBins = 1000;
  if (arguments.draw.count == 0)
    return absl::InvalidArgumentError("--plot needs at least one sample");
  if (arguments.bins > kMostBins) {
    return absl::InvalidArgumentError(
        absl::StrCat("--bins ", arguments.bins, " is not allowed: it must be at most ", kMostBins));
  }
  if (context.json || (!arguments.output && !arguments.format.empty()) || arguments.output == "-") {
    return absl::InvalidArgumentError(
        "--plot takes standard output: drop --json, and send the values to a file with --output");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Sample(const Context& context, const SampleArguments& arguments) {
  const bool plot = arguments.draw.plot;
  const bool to_file = arguments.output.value_or("-") != "-";
  ABSL_ASSIGN_OR_RETURN(Draw draw, ParseDraw(arguments.draw));
  ABSL_ASSIGN_OR_RETURN(Format format,
                        ChooseFormat(arguments.format, arguments.output.value_or("")));
  ABSL_RETURN_IF_ERROR(plot ? CheckPlot(context, arguments) : absl::OkStatus());
  if (context.json && !to_file) {
    if (format != Format::kJson && !arguments.format.empty()) {
      return absl::InvalidArgumentError(
          "--json and --format both take standard output: add --output");
    }
    format = Format::kJson;
  }
  ABSL_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Open(arguments.output));
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_RETURN_IF_ERROR(Resolve(client, draw));
  ABSL_RETURN_IF_ERROR(plot ? CheckPlottable(client, draw.source) : absl::OkStatus());
  ABSL_ASSIGN_OR_RETURN(const Grid grid, GridOf(client, draw));
  if (plot && !to_file)
    return Plot(client, draw, grid.samples, arguments.bins, /*announce=*/!draw.array);

  ABSL_ASSIGN_OR_RETURN(const Range range, WriteValues(client, draw, grid, format, file));
  ABSL_RETURN_IF_ERROR(file.Commit());
  if (context.json && to_file) PrintLine(absl::StrCat("{", JsonMembers(range, draw.array), "}"));
  draw.origin = client::FromAddress(range.address);
  return plot ? Plot(client, draw, grid.samples, arguments.bins, /*announce=*/false)
              : absl::OkStatus();
}

}  // namespace variate::cli
