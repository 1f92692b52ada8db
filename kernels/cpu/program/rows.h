// Loops over rows, for the instruction set that this file is compiled for.
#ifndef VARIATE_KERNELS_CPU_PROGRAM_ROWS_H_
#define VARIATE_KERNELS_CPU_PROGRAM_ROWS_H_

#include "kernels/cpu/lanes.h"
#include "kernels/cpu/program/run_set.h"

namespace variate::cpu::HWY_NAMESPACE {

template <typename T>
VARIATE_INLINE Lanes<T> LoadAt(const void* row, int first) {
  return Lanes<T>::Load(static_cast<const T*>(row) + first);
}

// Calls `visit(first, lanes)` for each vector of each group with a run in the set. Bit i of `lanes`
// says whether run first + i is in it.
template <typename Visit>
VARIATE_INLINE void ForEachVector(const RunSet& runs, Visit visit) {
  for (int i = 0; i < kGroups; ++i) {
    const uint32_t group = runs.group[i];
    if (group == 0) continue;
#pragma GCC unroll 2
    for (int j = 0; j < kGroupRuns; j += kLanes) {
      visit(i * kGroupRuns + j, group >> j & Flags::kAll);
    }
  }
}

// 0, 1, 2 and so on.
VARIATE_INLINE Lanes<uint32_t> LaneNumbers() {
  Lanes<uint32_t> numbers;
  numbers.part[0] = hn::Iota(Full<uint32_t>(), 0);
  return numbers;
}

// The mask, for values as wide as U, of the lanes whose bits are set.
template <typename U>
VARIATE_INLINE Mask<U> MaskOf(uint32_t lanes) {
  const Lanes<U> own_bit = Convert<U>(Lanes<uint32_t>(1) << LaneNumbers());
  return (Lanes<U>(lanes) & own_bit) == own_bit;
}

// Whether all the runs have the same bits in a row of values as wide as U.
template <typename U>
VARIATE_INLINE bool IsEven(const void* row, const RunSet& runs) {
  U value;
  memcpy(&value, static_cast<const U*>(row) + runs.first(), sizeof(value));
  uint32_t others = 0;
  ForEachVector(runs, [&](int first, uint32_t lanes) {
    others |= lanes & ~Holds(LoadAt<U>(row, first) == Lanes<U>(value)).bits;
  });
  return others == 0;
}

}  // namespace variate::cpu::HWY_NAMESPACE

#endif  // VARIATE_KERNELS_CPU_PROGRAM_ROWS_H_
