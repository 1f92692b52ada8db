#include "kernels/cuda/program/compiler.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <optional>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace variate::cuda {
namespace {

using Clock = std::chrono::steady_clock;

absl::Status CannotRun(int error) {
  return absl::InternalError(
      absl::StrCat("could not run variate-compiler, which must lie beside the server: ",
                   std::generic_category().message(error)));
}

// Returns an errno.
int Start(const CompilerOptions& options, int input, int output, pid_t& child) {
  std::error_code error;
  std::string path =
      std::filesystem::read_symlink("/proc/self/exe", error).replace_filename("variate-compiler");
  std::string capability = absl::StrCat(options.compute_capability);
  // The child's own limit ends it if this process is gone.
  std::string seconds = absl::StrCat(options.time_limit.count() / 1000 + 2);
  std::string folder = options.cache_folder;
  char* const arguments[] = {path.data(), capability.data(), seconds.data(),
                             folder.empty() ? nullptr : folder.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  const int result = posix_spawn(&child, path.c_str(), &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  return result;
}

// Absent if the end does not come in time.
std::optional<std::string> ReadAll(int file, Clock::time_point deadline) {
  std::string bytes;
  while (Clock::now() < deadline) {
    pollfd waiting = {.fd = file, .events = POLLIN, .revents = 0};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (poll(&waiting, 1, std::max<int>(left.count(), 0)) <= 0) continue;
    char part[16384];
    const ssize_t size = read(file, part, sizeof(part));
    if (size == 0) return bytes;
    if (size > 0) bytes.append(part, size);
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::string> CompileKernel(std::string_view source, const CompilerOptions& options) {
  // A file, unlike a pipe, takes all the source without waiting for the child.
  const int input = memfd_create("kernel", MFD_CLOEXEC);
  if (input < 0) return CannotRun(errno);
  const absl::Cleanup close_input = [&] { close(input); };
  int ends[2];
  if (pwrite(input, source.data(), source.size(), 0) != std::ssize(source) ||
      pipe2(ends, O_CLOEXEC) != 0) {
    return CannotRun(errno);
  }
  const absl::Cleanup close_output = [&] { close(ends[0]); };
  pid_t child = 0;
  const int error = Start(options, input, ends[1], child);
  close(ends[1]);
  if (error != 0) return CannotRun(error);

  std::optional<std::string> output = ReadAll(ends[0], Clock::now() + options.time_limit);
  if (!output) kill(child, SIGKILL);
  int ending = -1;
  while (waitpid(child, &ending, 0) < 0 && errno == EINTR) {
  }
  if (output && WIFEXITED(ending) && WEXITSTATUS(ending) == 0) return *std::move(output);
  if (output && WIFEXITED(ending) && !output->starts_with("NVRTC_ERROR_OUT_OF_MEMORY")) {
    return absl::InternalError(absl::StrCat("variate-compiler ended with status ",
                                            WEXITSTATUS(ending), ": ", output->substr(0, 2000)));
  }
  return absl::InvalidArgumentError(
      absl::StrCat("the program is too complex: the GPU's compiler must finish in ",
                   std::chrono::duration<double>(options.time_limit).count(), " s and 4 GiB"));
}

}  // namespace variate::cuda
