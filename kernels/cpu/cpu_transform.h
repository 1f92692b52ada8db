// Applies a transform to the values of a region, with the interpreter.
#ifndef VARIATE_KERNELS_CPU_CPU_TRANSFORM_H_
#define VARIATE_KERNELS_CPU_CPU_TRANSFORM_H_

#include <cstddef>

#include "absl/status/status.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/program/layout.h"
#include "kernels/reduce/sweep_work.h"
#include "kernels/reduce/transform.h"

namespace variate::cpu {

class CpuTransform {
 public:
  // `transform` must outlive it.
  CpuTransform(const Transform& transform, Coordinates coordinates);

  // Writes a matrix of the region's samples and columns, or returns the transform's fault.
  absl::Status Apply(const Kernels& kernels, const SweepWork& work, std::byte* results) const;

 private:
  const Transform& transform_;
  const Coordinates coordinates_;
  // It reads each run's parameters from further inputs.
  const program::Program program_;
  const Layout layout_;
};

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_CPU_TRANSFORM_H_
