#include "kernels/open_backend.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/cpu_backend.h"
#ifdef VARIATE_HAS_CUDA
#include "kernels/cuda/cuda_backend.h"
#endif

namespace variate {
namespace {

absl::StatusOr<std::unique_ptr<Backend>> OpenGpu([[maybe_unused]] const BackendOptions& options) {
#ifdef VARIATE_HAS_CUDA
  return cuda::MakeBackend({.device = options.device, .cache_folder = options.cache_folder});
#else
  return absl::FailedPreconditionError("this build has no CUDA backend");
#endif
}

}  // namespace

absl::StatusOr<std::unique_ptr<Backend>> OpenBackend(const BackendOptions& options) {
  std::string reason = "the CPU was asked for";
  if (options.choice != BackendChoice::kCpu) {
    absl::StatusOr<std::unique_ptr<Backend>> gpu = OpenGpu(options);
    if (gpu.ok() || options.choice == BackendChoice::kCuda) return gpu;
    reason = absl::StrCat("no usable GPU: ", gpu.status().message());
  }
  return cpu::MakeBackend(*cpu::SupportedKernels().front(), options.cpu_threads, std::move(reason));
}

}  // namespace variate
