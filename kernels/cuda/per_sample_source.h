// Writes the kernel of a distribution whose parameters differ from sample to sample.
#ifndef VARIATE_KERNELS_CUDA_PER_SAMPLE_SOURCE_H_
#define VARIATE_KERNELS_CUDA_PER_SAMPLE_SOURCE_H_

#include <string>
#include <string_view>

#include "kernels/program/ir.h"

namespace variate::cuda {

// Takes the place of `Emit` for a program whose `ProgramSource::only_draw` is `distribution`.
std::string PerSampleSource(const program::Program& program, std::string_view distribution);

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_PER_SAMPLE_SOURCE_H_
