// The smallest and the largest value.
#ifndef VARIATE_REDUCERS_EXTREMES_H_
#define VARIATE_REDUCERS_EXTREMES_H_

#include "variate/math/lanes.h"

namespace variate {

// Unsigned integers in the order of the values. -0 is below +0, and NaNs lie beyond the infinities.
template <typename V>
VARIATE_INLINE Like<UintOf<Element<V>>, V> OrderKey(V x) {
  using T = Element<V>;
  constexpr int kTop = 8 * sizeof(T) - 1;
  constexpr UintOf<T> kTopBit = UintOf<T>{1} << kTop;
  if constexpr (Real<T>) {
    return BitCast<UintOf<T>>(x) ^ (BitCast<UintOf<T>>(BitCast<IntOf<T>>(x) >> kTop) | kTopBit);
  } else {
    return BitCast<UintOf<T>>(x) ^ (Signed<T> ? kTopBit : UintOf<T>{0});
  }
}

template <typename T>
VARIATE_INLINE T FromOrderKey(UintOf<T> key) {
  constexpr UintOf<T> kTopBit = UintOf<T>{1} << (8 * sizeof(T) - 1);
  if (Real<T> && key < kTopBit) return BitCast<T>(~key);
  return BitCast<T>(Unsigned<T> ? key : key ^ kTopBit);
}

// K is the type of an `OrderKey`.
template <typename K>
struct Extremes {
  VARIATE_INLINE void Add(K key) { Merge({key, key}); }

  VARIATE_INLINE void Merge(const Extremes& other) {
    min_key = Min(min_key, other.min_key);
    max_key = Max(max_key, other.max_key);
  }

  K min_key = K(~Element<K>{0});
  K max_key = K(0);
};

}  // namespace variate

#endif  // VARIATE_REDUCERS_EXTREMES_H_
