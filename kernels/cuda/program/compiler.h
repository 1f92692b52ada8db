// Runs NVRTC in a child process: `variate-compiler`, which lies beside this program.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_COMPILER_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_COMPILER_H_

#include <chrono>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace variate::cuda {

struct CompilerOptions {
  // Such as 90 for 9.0.
  int compute_capability = 0;
  // Empty for no cache on disk.
  std::string cache_folder = {};
  std::chrono::milliseconds time_limit = std::chrono::seconds(20);
};

// Returns code for `cudaLibraryLoadData`. Past the limits on time or memory it fails with
// INVALID_ARGUMENT. Thread-safe.
absl::StatusOr<std::string> CompileKernel(std::string_view source, const CompilerOptions& options);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_COMPILER_H_
