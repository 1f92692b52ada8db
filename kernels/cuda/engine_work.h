// What the host tells the kernel of an engine that is not Philox. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_ENGINE_WORK_H_
#define VARIATE_KERNELS_CUDA_ENGINE_WORK_H_

#include "kernels/job/packed_sampler.h"
#include "variate/address.h"
#include "variate/engines/xorwow.h"

namespace variate::cuda {

// A thread makes 2^kXorwowChunkLevel rows of one lane, after one jump.
inline constexpr int kXorwowChunkLevel = 9;

// How threads share a slice of Sobol points. A *row* is 2^`level` points, and a *batch* is
// 2^kBatchLevel rows. Both start at multiples of their size, so they may reach outside the slice.
struct SobolGrid {
  static constexpr int kBatchLevel = 2;
  // A *group* of numbers is one aligned store.
  static constexpr int kGroupBytes = 16;

  int level;
  // The groups of a row, and the numbers by which the first starts before it.
  uint32_t groups;
  uint32_t overhang;
  uint32_t first_point;
  uint32_t batches;
  // Those of one thread.
  uint32_t own_batches;
};

// One slice of values. All pointers are valid on the device.
struct EngineWork {
  PackedSampler sampler;
  const uint32_t* cells;
  Address address;
  uint32_t count;
  void* values;

  // For XORWOW: the states before the first row, room for those before the next draw's first row,
  // and the jump to each chunk.
  const XorwowRow* states = nullptr;
  XorwowRow* next_states = nullptr;
  const XorwowJump* chunk_jumps = nullptr;

  // For Sobol.
  const uint32_t* directions = nullptr;
  uint32_t dimensions = 1;
  uint32_t value_bytes = 0;
  SobolGrid grid = {};
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_ENGINE_WORK_H_
