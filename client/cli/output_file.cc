#include "client/cli/output_file.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <random>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace variate::cli {
namespace {

constexpr mode_t kNewFileMode = 0666;

// A signal handler may use nothing that allocates.
std::array<char, PATH_MAX> path_to_remove;

void RemoveAndRaise(int number) {
  unlink(path_to_remove.data());
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void RemoveOnSignal(const std::string& path) {
  absl::SNPrintF(path_to_remove.data(), path_to_remove.size(), "%s", path);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ}) {
    // `nohup` and its like ignore signals on purpose.
    if (std::signal(number, RemoveAndRaise) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

absl::Status CannotWrite(const std::filesystem::path& path, int error = errno) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot write \"", path.string(), "\""));
}

// For /dev/stderr, /dev/fd/3 and the like.
std::optional<int> DescriptorNamed(std::filesystem::path path) {
  std::error_code error;
  for (int links = 0; links < MAXSYMLINKS && !error; ++links) {
    int descriptor = 0;
    if (absl::SimpleAtoi(path.filename().string(), &descriptor) &&
        std::filesystem::equivalent(path.parent_path(), "/proc/self/fd", error)) {
      return descriptor;
    }
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<OutputFile> OutputFile::Open(const std::optional<std::string>& path) {
  // Even if it is a regular file, one that the caller has opened is not ours to replace.
  const bool is_standard = !path || *path == "-";
  if (const std::optional<int> given = is_standard ? STDOUT_FILENO : DescriptorNamed(*path)) {
    const std::string name = is_standard ? "/dev/stdout" : *path;
    const int descriptor = dup(*given);
    if (descriptor < 0) return CannotWrite(name);
    return OutputFile(descriptor, name, "");
  }
  struct stat existing = {};
  const bool exists = stat(path->c_str(), &existing) == 0;
  if (exists ? access(path->c_str(), W_OK) != 0 : errno != ENOENT || path->empty()) {
    return CannotWrite(*path);
  }
  if (exists && !S_ISREG(existing.st_mode)) {
    const int descriptor = open(path->c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0) return CannotWrite(*path);
    return OutputFile(descriptor, *path, "");
  }

  // A symbolic link stays, and its target is replaced.
  std::error_code error;
  std::filesystem::path target = *path;
  // `weakly_canonical` follows no link to a file that is yet to be made. `stat` has found no loop.
  while (!exists && std::filesystem::is_symlink(target, error)) {
    target = target.parent_path() / std::filesystem::read_symlink(target, error);
    if (error) return CannotWrite(*path, error.value());
  }
  target = std::filesystem::weakly_canonical(target, error);
  if (error) return CannotWrite(*path, error.value());
  std::string partial = absl::StrFormat("%s.%08x.partial", target.string(), std::random_device()());
  RemoveOnSignal(partial);
  const mode_t mode = exists ? existing.st_mode & ACCESSPERMS : kNewFileMode;
  const int descriptor = open(partial.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor < 0) return CannotWrite(*path);
  // The umask applies to new files only.
  if (exists) fchmod(descriptor, mode);
  return OutputFile(descriptor, std::move(target), std::move(partial));
}

OutputFile::OutputFile(int descriptor, std::filesystem::path target, std::string partial)
    : descriptor_(descriptor), target_(std::move(target)), partial_(std::move(partial)) {}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : OutputFile(std::exchange(other.descriptor_, -1), std::move(other.target_),
                 std::exchange(other.partial_, "")) {}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (is_staged()) unlink(partial_.c_str());
}

absl::Status OutputFile::Reserve(absl::uint128 bytes) {
  struct statvfs disk = {};
  // Some network file systems report no size.
  if (!is_staged() || bytes == 0 || fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) {
    return absl::OkStatus();
  }
  // Asked for more than there is, `fallocate` would fill the disk before it fails.
  const absl::uint128 available = absl::uint128(disk.f_bavail) * disk.f_frsize;
  if (bytes > available) {
    return absl::ResourceExhaustedError(absl::StrCat("\"", target_.string(), "\" needs at least ",
                                                     bytes, " bytes, and its disk has ",
                                                     available));
  }
  if (fallocate(descriptor_, 0, 0, static_cast<off_t>(bytes)) != 0 && errno != EOPNOTSUPP) {
    return CannotWrite(target_);
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Sync() {
  return !is_staged() || fsync(descriptor_) == 0 ? absl::OkStatus() : CannotWrite(target_);
}

absl::Status OutputFile::Commit() {
  // Network file systems report failed writes on closing.
  if (close(std::exchange(descriptor_, -1)) != 0 ||
      (is_staged() && std::rename(partial_.c_str(), target_.c_str()) != 0)) {
    return CannotWrite(target_);
  }
  partial_.clear();
  return absl::OkStatus();
}

}  // namespace variate::cli
