// Sweeps on the CPU.
#ifndef VARIATE_KERNELS_CPU_CPU_SWEEPS_H_
#define VARIATE_KERNELS_CPU_CPU_SWEEPS_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "kernels/cpu/cpu_transform.h"
#include "kernels/cpu/kernels.h"
#include "kernels/reduce/sweep_plan.h"

namespace variate::cpu {

class CpuSweepPlan final : public SweepPlan {
 public:
  static absl::StatusOr<std::shared_ptr<const Plan>> Make(const Kernels& kernels, const Job& job);
  CpuSweepPlan(const Kernels& kernels, Checked checked);

  // On the calling thread. `backend` makes the values.
  absl::Status Run(Backend& backend, const Slice& slice) const;

 private:
  const Kernels& kernels_;
  std::optional<CpuTransform> transform_;
};

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_CPU_SWEEPS_H_
