// What the host tells the kernel of an engine that is not Philox. NVRTC compiles this file too.
#ifndef VARIATE_KERNELS_CUDA_ENGINE_WORK_H_
#define VARIATE_KERNELS_CUDA_ENGINE_WORK_H_

#include "kernels/job/packed_sampler.h"
#include "variate/address.h"
#include "variate/engines/xorwow.h"

namespace variate::cuda {

// A thread makes 2^kXorwowChunkLevel rows of one lane, after one jump.
inline constexpr int kXorwowChunkLevel = 9;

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

  // For Sobol: a thread makes one coordinate of every 2^`level`th point.
  const uint32_t* directions = nullptr;
  uint32_t dimensions = 1;
  int level = 0;
};

}  // namespace variate::cuda

#endif  // VARIATE_KERNELS_CUDA_ENGINE_WORK_H_
