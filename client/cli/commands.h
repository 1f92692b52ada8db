// The commands of `variate`, and their parsed arguments.
#ifndef VARIATE_CLIENT_CLI_COMMANDS_H_
#define VARIATE_CLIENT_CLI_COMMANDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/table.h"
#include "variate/client/options.h"

namespace variate::cli {

// What every command takes.
struct Context {
  client::ClientOptions client;
  bool json = false;
};

struct SourceArguments {
  // A distribution's name unless there is a program or an array, and then each NAME=VALUE.
  std::vector<std::string> words;
  std::string dtype;
  // A path.
  std::optional<std::string> program;
  std::vector<std::string> select;
  // Each is INPUT=ARRAY.
  std::vector<std::string> bind;
  std::optional<std::string> array;
  bool inversion = false;
  std::optional<uint32_t> dimensions;
};

struct DrawArguments {
  SourceArguments source;
  std::optional<uint64_t> count;
  std::string engine;
  std::optional<uint64_t> seed;
  std::optional<uint32_t> subsequence;
  std::optional<uint64_t> offset;
  std::optional<std::string> stream;
  std::optional<uint64_t> expected_offset;
  bool plot = false;
};

struct SampleArguments {
  DrawArguments draw;
  std::optional<std::string> output;
  std::string format;
  uint32_t bins = 30;
};

struct FillArguments {
  // Without a program, the array's name comes before the source's words.
  DrawArguments draw;
  std::vector<uint64_t> shape;
  // Each is OUTPUT=ARRAY.
  std::vector<std::string> into;
  uint64_t repeat = 1;
};

// Each array command reads those that it offers.
struct ArrayArguments {
  std::string name;
  std::string input;
  TableOptions table;
  std::string dtype;
  std::optional<std::string> output;
  std::string format;
};

// Each stream command reads those that it offers.
struct StreamArguments {
  std::string id;
  std::string prefix;
  std::string engine;
  std::optional<uint64_t> seed;
  std::optional<uint32_t> subsequence;
  std::optional<std::string> parent;
  uint64_t child = 0;
  uint64_t offset = 0;
  uint64_t count = 0;
  std::optional<uint64_t> expected_offset;
  std::optional<std::string> output;
  std::string input;
  std::optional<uint64_t> skip_ahead;
  bool allow_existing = false;
  bool allow_duplicate_seed = false;
  bool allow_rewind = false;
  bool dry_run = false;
};

struct BenchArguments {
  SourceArguments source;
  uint32_t clients = 1;
  uint32_t callers = 16;
  uint32_t in_flight = 1;
  std::vector<uint64_t> counts = {256};
  // Each is KIND or KIND=WEIGHT.
  std::vector<std::string> mix = {"seeded"};
  uint32_t streams = 100;
  absl::Duration duration = absl::Seconds(3);
  bool no_merge = false;
  bool no_poll = false;
};

absl::Status Sample(const Context& context, const SampleArguments& arguments);
absl::Status Bench(const Context& context, const BenchArguments& arguments);

absl::Status CheckProgram(const Context& context, const std::string& path);

absl::Status UploadArray(const Context& context, const ArrayArguments& arguments);
absl::Status DownloadArray(const Context& context, const ArrayArguments& arguments);
absl::Status FillArrays(const Context& context, const FillArguments& arguments);
absl::Status GetArray(const Context& context, const ArrayArguments& arguments);
absl::Status ListArrays(const Context& context, const ArrayArguments& arguments);
absl::Status DeleteArray(const Context& context, const ArrayArguments& arguments);

absl::Status CreateStream(const Context& context, const StreamArguments& arguments);
absl::Status GetStream(const Context& context, const StreamArguments& arguments);
absl::Status ListStreams(const Context& context, const StreamArguments& arguments);
absl::Status SeekStream(const Context& context, const StreamArguments& arguments);
absl::Status ReseedStream(const Context& context, const StreamArguments& arguments);
absl::Status ReserveRange(const Context& context, const StreamArguments& arguments);
absl::Status DeleteStream(const Context& context, const StreamArguments& arguments);
absl::Status AcceptValuesVersion(const Context& context, const StreamArguments& arguments);
absl::Status ExportStreams(const Context& context, const StreamArguments& arguments);
absl::Status ImportStreams(const Context& context, const StreamArguments& arguments);

absl::Status Info(const Context& context);
absl::Status ListJobs(const Context& context);
absl::Status CancelJob(const Context& context, uint64_t id);

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_COMMANDS_H_
