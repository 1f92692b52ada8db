// Some of the runs that the interpreter works on together.
#ifndef VARIATE_KERNELS_CPU_PROGRAM_RUN_SET_H_
#define VARIATE_KERNELS_CPU_PROGRAM_RUN_SET_H_

#include <cstdint>

#include "variate/portability.h"

namespace variate::cpu {

// Enough to spread the cost of an instruction's dispatch, and few enough that a program's registers
// stay in the first-level cache.
inline constexpr int kRuns = 256;

// Work is skipped a group at a time.
inline constexpr int kGroupRuns = 32;
inline constexpr int kGroups = kRuns / kGroupRuns;

struct RunSet {
  VARIATE_INLINE static RunSet Below(int end) {
    RunSet set;
    for (int i = 0; i < kGroups && end > 0; ++i, end -= kGroupRuns) {
      set.group[i] = end >= kGroupRuns ? ~0u : (1u << end) - 1;
    }
    return set;
  }

  VARIATE_INLINE bool empty() const {
    uint32_t any = 0;
    for (const uint32_t each : group) any |= each;
    return any == 0;
  }

  // kRuns if there is none.
  VARIATE_INLINE int first() const {
    for (int i = 0; i < kGroups; ++i) {
      if (group[i] != 0) return i * kGroupRuns + __builtin_ctz(group[i]);
    }
    return kRuns;
  }

  template <typename Visit>
  VARIATE_INLINE void ForEach(Visit visit) const {
    for (int i = 0; i < kGroups; ++i) {
      for (uint32_t left = group[i]; left != 0; left &= left - 1) {
        visit(i * kGroupRuns + __builtin_ctz(left));
      }
    }
  }

  VARIATE_INLINE friend RunSet operator&(RunSet a, const RunSet& b) {
    for (int i = 0; i < kGroups; ++i) a.group[i] &= b.group[i];
    return a;
  }
  VARIATE_INLINE friend RunSet operator|(RunSet a, const RunSet& b) {
    for (int i = 0; i < kGroups; ++i) a.group[i] |= b.group[i];
    return a;
  }
  VARIATE_INLINE friend RunSet operator-(RunSet a, const RunSet& b) {
    for (int i = 0; i < kGroups; ++i) a.group[i] &= ~b.group[i];
    return a;
  }

  // Bit j of group i is run i * kGroupRuns + j.
  uint32_t group[kGroups] = {};
};

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_PROGRAM_RUN_SET_H_
