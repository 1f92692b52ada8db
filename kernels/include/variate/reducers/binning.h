// Finds the bin of a value.
#ifndef VARIATE_REDUCERS_BINNING_H_
#define VARIATE_REDUCERS_BINNING_H_

#include "variate/math/lanes.h"

namespace variate {

// Values are counted in slots: 0 for those below the first edge, then one for each bin, one for
// those above the last edge, and one for NaNs. Arithmetic finds the nearest edge, and an exact
// comparison in the values' own type settles the side.
struct Binning {
  // `thresholds[s]` is the lowest T of slot s, for s up to `last_reachable`.
  template <typename T>
  VARIATE_INLINE uint32_t Slot(T x, const T* thresholds) const {
    if constexpr (Real<T>) {
      if (x != x) return slots - 1;
    }
    const double place = Fma(static_cast<double>(x) - low, bins_per_unit, 1.5);
#ifdef __CUDA_ARCH__
    const uint32_t above = Min(__double2uint_rz(place), last_reachable);  // It saturates.
#else
    const auto above = static_cast<uint32_t>(Min<double>(Max(place, 0.0), last_reachable));
#endif
    return above - (x < thresholds[above]);
  }

  // The same for any edges.
  template <typename T>
  VARIATE_INLINE uint32_t AnySlot(T x, const T* thresholds) const {
    if (bins_per_unit > 0 || x != x) return Slot(x, thresholds);
    uint32_t slot = 0;
    for (uint32_t left = last_reachable + 1; left > 1; left -= left / 2) {
      if (x >= thresholds[slot + left / 2]) slot += left / 2;
    }
    return slot;
  }

  double low = 0;
  // Zero unless the bins have equal widths.
  double bins_per_unit = 0;
  // Zero without a histogram.
  uint32_t slots = 0;
  // The last slot, NaNs aside, whose lower edge does not exceed the largest T.
  uint32_t last_reachable = 0;
};

}  // namespace variate

#endif  // VARIATE_REDUCERS_BINNING_H_
