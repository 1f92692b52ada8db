// The kernels that NVRTC compiles, loaded on the GPU and found by their source.
#ifndef VARIATE_KERNELS_CUDA_PROGRAM_KERNEL_CACHE_H_
#define VARIATE_KERNELS_CUDA_PROGRAM_KERNEL_CACHE_H_

#include <cstdint>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/program/compiler.h"
#include "kernels/program/ir.h"

namespace variate::cuda {

struct ProgramKernel {
  std::shared_ptr<std::remove_pointer_t<cudaLibrary_t>> library;
  const void* function = nullptr;
  // As many as one multiprocessor holds.
  int resident_blocks = 1;
};

// Thread-safe. Callers that ask for the same kernel at once share one compilation.
class KernelCache {
 public:
  KernelCache(Device& device, CompilerOptions options)
      : device_(device), options_(std::move(options)) {}

  // `source` defines kProgramKernel.
  absl::StatusOr<ProgramKernel> Get(const std::string& source, Effort effort) {
    return GetWithArrays(source, effort, 0);
  }
  absl::StatusOr<ProgramKernel> GetForProgram(
      const std::shared_ptr<const program::Program>& program, bool inverts, Effort effort);

 private:
  static constexpr size_t kCapacity = 512;

  struct Entry {
    std::shared_future<absl::StatusOr<ProgramKernel>> kernel;
    uint64_t last_use = 0;
  };

  // It spares writing a program's source again.
  struct Known {
    std::weak_ptr<const program::Program> program;
    std::shared_ptr<const std::string> source;
  };

  // For a kernel whose threads each have arrays of so many bytes.
  absl::StatusOr<ProgramKernel> GetWithArrays(const std::string& source, Effort effort,
                                              size_t array_bytes);
  absl::StatusOr<ProgramKernel> Load(const std::string& source, size_t most_bytes);

  Device& device_;
  const CompilerOptions options_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::map<std::pair<const program::Program*, bool>, Known> sources_;
  uint64_t uses_ = 0;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PROGRAM_KERNEL_CACHE_H_
