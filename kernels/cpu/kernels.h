// The CPU kernels, which are compiled once for each instruction set.
#ifndef VARIATE_KERNELS_CPU_KERNELS_H_
#define VARIATE_KERNELS_CPU_KERNELS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/job/samplers.h"
#include "variate/address.h"
#include "variate/dtype.h"
#include "variate/reducers/binning.h"
#include "variate/reducers/column.h"

namespace variate {
struct State;
struct TileFrame;
}  // namespace variate

namespace variate::cpu {

struct ComputeSteps;
struct DrawSteps;
struct EngineKernels;

struct Kernels {
  // Writes `count` samples. `leading` is null, or has each sample's word from another engine.
  using Fill = void (*)(const PackedSampler& sampler, const uint32_t* cells, Address address,
                        uint64_t count, const uint32_t* leading, void* values);
  // `count` is from 1 to kTileSize.
  using Summarise = Summary (*)(const void* values, int count, Wanted wanted);
  // Adds each value to its slot's count.
  using Count = void (*)(const void* values, int count, Binning binning, const void* thresholds,
                         uint64_t* counts);

  // `count` is from 1 to kTileSize, and `others` is null unless the frame needs them.
  using Tally = void (*)(const void* values, const double* others, int count,
                         const TileFrame& frame, State& state);

  // Highway's bit for the instruction set.
  int64_t target;
  // In the order of `samplers::All`.
  Fill fill[samplers::All::kSize];
  // In the order of `kDtypes`.
  Summarise summarise[std::size(kDtypes)];
  Count count[std::size(kDtypes)];
  Tally tally[std::size(kDtypes)];
  const ComputeSteps* compute_steps;
  const DrawSteps* draw_steps;
  const EngineKernels* engines;
};

// Those that this processor can run, the fastest first.
std::vector<const Kernels*> SupportedKernels();

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_KERNELS_H_
