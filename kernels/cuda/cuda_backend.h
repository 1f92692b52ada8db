// The backend on an NVIDIA GPU.
#ifndef VARIATE_KERNELS_CUDA_CUDA_BACKEND_H_
#define VARIATE_KERNELS_CUDA_CUDA_BACKEND_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"

namespace variate::cuda {

struct Options {
  int device = 0;
  std::string cache_folder = {};
  // The values that each warp writes, a multiple of 512. No result depends on it. By default it
  // suits the size of each launch.
  std::optional<uint32_t> span = std::nullopt;
};

// Fails with FAILED_PRECONDITION, and the reason, where there is no GPU that can be used.
absl::StatusOr<std::unique_ptr<Backend>> MakeBackend(const Options& options);

// Whether kernels exist for a card. If not, the error says so in words for the user.
absl::Status CheckComputeCapability(std::string_view name, int major, int minor);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_CUDA_BACKEND_H_
