// A file that appears whole or not at all.
#ifndef VARIATE_CLIENT_CLI_OUTPUT_FILE_H_
#define VARIATE_CLIENT_CLI_OUTPUT_FILE_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "absl/numeric/int128.h"
#include "absl/status/statusor.h"

namespace variate::cli {

// A regular file is written as PATH.XXXXXXXX.partial and renamed by `Commit`. Until then an older
// file stays as it is, and an error or a terminating signal removes the partial one. Standard
// output, pipes and devices are written directly. A process may have one at a time.
class OutputFile {
 public:
  // No path, or "-", is standard output.
  static absl::StatusOr<OutputFile> Open(const std::optional<std::string>& path);

  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  int descriptor() const { return descriptor_; }
  // Whether it is a new, regular file that nobody reads before `Commit`.
  bool is_staged() const { return !partial_.empty(); }

  // Claims the disk space for a file of at least `bytes`, or says that there is none.
  absl::Status Reserve(absl::uint128 bytes);
  // Waits until the contents are on disk.
  absl::Status Sync();
  absl::Status Commit();

 private:
  OutputFile(int descriptor, std::filesystem::path target, std::string partial);

  int descriptor_;
  std::filesystem::path target_;
  std::string partial_;
};

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_OUTPUT_FILE_H_
