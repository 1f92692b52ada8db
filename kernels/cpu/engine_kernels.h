// The words of the engines that are not Philox, compiled once for each instruction set.
#ifndef VARIATE_KERNELS_CPU_ENGINE_KERNELS_H_
#define VARIATE_KERNELS_CPU_ENGINE_KERNELS_H_

#include <cstdint>

#include "variate/address.h"
#include "variate/engines/xorwow.h"

namespace variate::cpu {

// Two of the widest vectors.
inline constexpr uint32_t kSobolSlack = 32;

struct EngineKernels {
  // Gives each lane the state `first` after that lane's jump.
  void (*rebuild_xorwow)(const XorwowState<uint32_t>& first, const XorwowRow& jumps,
                         XorwowRow& states);
  // Writes a row's words. The states move on only if `advances`.
  void (*xorwow_words)(XorwowRow& states, uint32_t counter, bool advances, uint32_t* words);
  // Returns one coordinate of `count` points, at least 1, within `room` for kSobolSlack more.
  const uint32_t* (*sobol_words)(const uint32_t* directions, const Address& first,
                                 uint32_t dimension, uint32_t count, uint32_t* room);
};

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_ENGINE_KERNELS_H_
