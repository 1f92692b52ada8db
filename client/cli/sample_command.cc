#include <unistd.h>

#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/draw_arguments.h"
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

struct Draw {
  client::Source source;
  client::Origin origin;
  Dtype dtype;
  uint64_t count;
};

// Several connections write at once. The header comes last, so that what a killed run leaves behind
// does not load.
absl::StatusOr<Range> WriteInPlace(Client& client, const Draw& draw, std::string_view header,
                                   OutputFile& file) {
  ABSL_RETURN_IF_ERROR(
      file.Reserve(absl::uint128(draw.count) * SizeOf(draw.dtype) + header.size()));
  lseek(file.descriptor(), std::ssize(header), SEEK_SET);
  ABSL_ASSIGN_OR_RETURN(const Range range,
                        client.DrawToFile(draw.source, draw.origin, draw.dtype, draw.count,
                                          file.descriptor(), ShowProgress()));
  ABSL_RETURN_IF_ERROR(client::WriteAll(file.descriptor(), header, 0));
  return range;
}

absl::StatusOr<Range> WriteValues(Client& client, const Draw& draw, Format format,
                                  OutputFile& file) {
  const bool binary = format == Format::kNpy || format == Format::kRaw;
  std::string header;
  if (format == Format::kNpy) header = NpyHeader(draw.dtype, draw.count);
  if (format == Format::kJson) header = R"({"values":[)";
  if (binary && file.is_staged()) return WriteInPlace(client, draw, header, file);

  // Each value takes at least a digit and a separator.
  ABSL_RETURN_IF_ERROR(file.Reserve(absl::uint128(draw.count) * 2));
  // The header waits for the first values, so that a refused draw prints nothing.
  const auto write = [&](const auto& bytes) -> absl::Status {
    ABSL_RETURN_IF_ERROR(client::WriteAll(file.descriptor(), std::exchange(header, "")));
    return client::WriteAll(file.descriptor(), bytes);
  };
  TextEncoder encoder(format);
  const auto write_chunk = [&](const client::Chunk& chunk) {
    return binary ? write(chunk.values) : write(encoder.Encode(chunk));
  };
  ABSL_ASSIGN_OR_RETURN(const Range range,
                        client.DrawChunks(draw.source, draw.origin, draw.dtype, draw.count,
                                          client::Delivery::kInOrder, write_chunk,
                                          ShowProgress({.bar = isatty(file.descriptor()) == 0})));
  ABSL_RETURN_IF_ERROR(
      write(format == Format::kJson ? absl::StrCat("],", JsonMembers(range), "}\n") : ""));
  return range;
}

// The server makes the histogram, in one pass for the bins and one for the counts, so a plot of any
// number of samples downloads none of them.
absl::Status Plot(Client& client, const Draw& draw, uint32_t most_bins, bool announce) {
  ABSL_ASSIGN_OR_RETURN(const client::Reduced summary,
                        client.Reduce(draw.source, draw.origin, draw.count,
                                      {.statistics = {v1::STATISTIC_MEAN, v1::STATISTIC_VARIANCE,
                                                      v1::STATISTIC_MIN, v1::STATISTIC_MAX},
                                       .dtype = draw.dtype},
                                      ShowProgress({.address = announce})));
  const std::optional<client::Reduction::Bins> bins = ChooseBins(summary, most_bins);
  if (!bins)
    return absl::OutOfRangeError("the values cannot be plotted: their range is not finite");
  ABSL_ASSIGN_OR_RETURN(
      const client::Reduced counted,
      client.Reduce(draw.source, client::FromAddress(summary.range.address), draw.count,
                    {.histogram = bins, .dtype = draw.dtype}, ShowProgress({.address = false})));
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
  ABSL_ASSIGN_OR_RETURN(TypedSource typed, ParseSource(arguments.draw.source));
  ABSL_ASSIGN_OR_RETURN(const client::Origin origin, ParseOrigin(arguments.draw));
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
  ABSL_ASSIGN_OR_RETURN(const Dtype dtype,
                        typed.dtype ? *typed.dtype : client.DefaultDtype(typed.source));
  Draw draw = {typed.source, origin, dtype, arguments.draw.count};
  if (plot && !to_file) return Plot(client, draw, arguments.bins, /*announce=*/true);

  ABSL_ASSIGN_OR_RETURN(const Range range, WriteValues(client, draw, format, file));
  ABSL_RETURN_IF_ERROR(file.Commit());
  if (context.json && to_file) PrintLine(absl::StrCat("{", JsonMembers(range), "}"));
  draw.origin = client::FromAddress(range.address);
  return plot ? Plot(client, draw, arguments.bins, /*announce=*/false) : absl::OkStatus();
}

}  // namespace variate::cli
