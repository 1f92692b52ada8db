#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/commands.h"
#include "client/cli/names.h"
#include "client/cli/output_file.h"
#include "client/cli/stream_json.h"
#include "client/cli/terminal.h"
#include "client/cpp/file_writer.h"
#include "nlohmann/json.hpp"
#include "variate/client/client.h"

namespace variate::cli {
namespace {

using client::Client;
using client::Stream;

absl::Status PrintStream(const Context& context,
                         absl::FunctionRef<absl::StatusOr<Stream>(Client&)> ask) {
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(const Stream stream, ask(client));
  PrintReport(ToJson(stream), context.json);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Stream>> ReadExport(const std::string& path) {
  if (path == "-") return ParseStreams(std::cin);
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open it");
  if (std::filesystem::is_directory(path)) return absl::InvalidArgumentError("it is a folder");
  return ParseStreams(file);
}

}  // namespace

absl::Status CreateStream(const Context& context, const StreamArguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const std::optional<Engine> engine, ParseEngine(arguments.engine));
  const client::StreamOptions options = {.engine = engine,
                                         .seed = arguments.seed,
                                         .subsequence = arguments.subsequence,
                                         .allow_existing = arguments.allow_existing,
                                         .allow_duplicate_seed = arguments.allow_duplicate_seed};
  return PrintStream(context, [&](Client& client) {
    return arguments.parent
               ? client.CreateChildStream(arguments.id, *arguments.parent, arguments.child, options)
               : client.CreateStream(arguments.id, options);
  });
}

absl::Status GetStream(const Context& context, const StreamArguments& arguments) {
  return PrintStream(context, [&](Client& client) { return client.GetStream(arguments.id); });
}

absl::Status SeekStream(const Context& context, const StreamArguments& arguments) {
  return PrintStream(
      context, [&](Client& client) { return client.SeekStream(arguments.id, arguments.offset); });
}

absl::Status ReseedStream(const Context& context, const StreamArguments& arguments) {
  return PrintStream(context, [&](Client& client) {
    return client.ReseedStream(arguments.id,
                               {.seed = arguments.seed,
                                .subsequence = arguments.subsequence,
                                .allow_duplicate_seed = arguments.allow_duplicate_seed});
  });
}

absl::Status DeleteStream(const Context& context, const StreamArguments& arguments) {
  return PrintStream(context, [&](Client& client) { return client.DeleteStream(arguments.id); });
}

absl::Status AcceptValuesVersion(const Context& context, const StreamArguments& arguments) {
  return PrintStream(context,
                     [&](Client& client) { return client.AcceptValuesVersion(arguments.id); });
}

absl::Status ReserveRange(const Context& context, const StreamArguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_ASSIGN_OR_RETURN(
      const client::VersionedAddress address,
      client.ReserveRange(arguments.id, arguments.count, arguments.expected_offset));
  Json report = ToJson(address);
  report["count"] = arguments.count;
  PrintReport(report, context.json);
  return absl::OkStatus();
}

absl::Status ListStreams(const Context& context, const StreamArguments& arguments) {
  if (context.json) return ExportStreams(context, arguments);
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  // Fixed widths let a million streams pass in constant memory.
  static constexpr std::string_view kRow = "%-15s %20s %11s %20s  %s";
  PrintLine(absl::StrFormat(kRow, "engine", "seed", "subsequence", "offset", "id"));
  return client.ListStreams(arguments.prefix, [&](const Stream& stream) {
    PrintLine(absl::StrFormat(kRow, NameOf(stream.next.engine), std::to_string(stream.next.seed),
                              std::to_string(stream.next.subsequence),
                              std::to_string(stream.next.offset), stream.id));
  });
}

absl::Status ExportStreams(const Context& context, const StreamArguments& arguments) {
  constexpr size_t kWriteBytes = size_t{64} << 10;
  ABSL_ASSIGN_OR_RETURN(OutputFile file, OutputFile::Open(arguments.output));
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  std::string text = R"({"streams":[)";
  uint64_t count = 0;
  absl::Status written;
  ABSL_RETURN_IF_ERROR(client.ListStreams(arguments.prefix, [&](const Stream& stream) {
    absl::StrAppend(&text, count++ == 0 ? "\n" : ",\n", Serialize(ToJson(stream)));
    if (text.size() < kWriteBytes) return;
    written.Update(client::WriteAll(file.descriptor(), std::exchange(text, "")));
  }));
  ABSL_RETURN_IF_ERROR(written);
  ABSL_RETURN_IF_ERROR(client::WriteAll(file.descriptor(), text + "\n]}\n"));
  ABSL_RETURN_IF_ERROR(file.Sync());
  const bool to_file = file.is_staged();
  ABSL_RETURN_IF_ERROR(file.Commit());
  if (to_file) PrintReport({{"exported", count}}, context.json);
  return absl::OkStatus();
}

absl::Status ImportStreams(const Context& context, const StreamArguments& arguments) {
  ABSL_ASSIGN_OR_RETURN(const std::vector<Stream> streams, ReadExport(arguments.input),
                        _.SetPrepend() << arguments.input << ": ");
  ABSL_ASSIGN_OR_RETURN(Client client, Client::Connect(context.client));
  ABSL_RETURN_IF_ERROR(
      client.ImportStreams(streams, {.skip_ahead = arguments.skip_ahead.value_or(0),
                                     .allow_rewind = arguments.allow_rewind,
                                     .allow_duplicate_seed = arguments.allow_duplicate_seed,
                                     .validate_only = arguments.dry_run}));
  PrintReport({{arguments.dry_run ? "checked" : "imported", streams.size()}}, context.json);
  if (!arguments.skip_ahead) {
    PrintNote(
        "note: any range drawn since this export was made will be issued again. To pass such "
        "ranges, import with --skip-ahead 1e15. If there are none, --skip-ahead 0 says so.");
  }
  return absl::OkStatus();
}

}  // namespace variate::cli
