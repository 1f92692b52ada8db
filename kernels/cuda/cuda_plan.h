// A job whose tables are on the GPU.
#ifndef VARIATE_KERNELS_CUDA_CUDA_PLAN_H_
#define VARIATE_KERNELS_CUDA_CUDA_PLAN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "kernels/cuda/device.h"
#include "kernels/cuda/work.h"
#include "kernels/job/backend.h"

namespace variate::cuda {

class CudaPlan final : public Plan {
 public:
  // `uploads` is as for `Device::Upload`.
  static absl::StatusOr<std::shared_ptr<const Plan>> Make(const Job& job, int multiprocessors,
                                                          Device& device, cudaStream_t uploads);

  // The sampler's place in `samplers::All`.
  int kernel() const { return kernel_; }
  const PlanRecord& record() const { return record_; }

 private:
  using Plan::Plan;

  int kernel_ = 0;
  PlanRecord record_ = {};
  std::unique_ptr<Buffer> tables_;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_CUDA_PLAN_H_
