// What the samplers that invert a distribution function share.
#ifndef VARIATE_DISTRIBUTIONS_INVERSION_H_
#define VARIATE_DISTRIBUTIONS_INVERSION_H_

#include "variate/distributions/sampler.h"
#include "variate/math/log.h"

namespace variate {

namespace samplers {

// A uniform number u, counted from its nearer end: u below 1/2, and u - 1 above. So both tails keep
// their digits. Within 2^-kTailBits of an end, it takes further words and is a double.
template <typename T, int kTailBits>
struct Folded {
  static constexpr int kWords = sizeof(T) / 4;

  template <typename Words>
  VARIATE_INLINE static Attempt<LanesFor<T, Words>> Try(Words& words) {
    return FromBits(NextBits<T>(words));
  }

  // `accepted` tells whether this is the value of `Try`.
  template <typename Words>
  VARIATE_INLINE static Attempt<double> Sample(Words& words) {
    const UintOf<T> bits = NextBits<T>(words);
    const auto attempt = FromBits(bits);
    if (attempt.accepted) return {attempt.value};
    return {InTail(bits, words), false};
  }

  template <typename Words>
  VARIATE_INLINE static double InTail(UintOf<T> bits, Words& words) {
    const double tail = Mul(AddFraction(Min(bits, ~bits), words), double{kStep});
    return bits > ~bits ? -tail : tail;
  }

 private:
  static constexpr T kStep = sizeof(T) == 4 ? 0x1p-32 : 0x1p-64;

  template <typename U>
  VARIATE_INLINE static Attempt<Like<T, U>> FromBits(U bits) {
    using V = Like<T, U>;
    const V folded = Fma(Convert<T>(BitCast<IntOf<T>>(bits)), V(kStep), V(kStep / 2));
    return {folded, Holds(Abs(folded) >= V(T{1} / (1 << kTailBits)))};
  }
};

// u and 1 - u, from the folded number.
template <typename V>
VARIATE_INLINE V Below(V folded) {
  using T = Element<V>;
  return Select(folded < V(T{0}), folded + T{1}, folded);
}
template <typename V>
VARIATE_INLINE V Above(V folded) {
  return Below(-folded);
}

// -log(1 - u).
template <typename V>
VARIATE_INLINE V StandardExponentialAt(V folded) {
  return -LogReduction<V>::OfNormal(Above(folded), Below(folded)).Natural();
}

// The tails in which one word has too few digits: for a quantile that grows as the logarithm of the
// tail probability does, and for one that grows as a power of it.
inline constexpr int kLightTailBits = 13;
inline constexpr int kHeavyTailBits = 10;

// `Quantile` has kTailBits and kCost for a float, and `V At(V folded)` for lanes of T and for a
// double.
template <typename T, typename Quantile>
struct Inversion {
  using Value = T;
  using Source = Folded<T, Quantile::kTailBits + (sizeof(T) == 4 ? 0 : 2)>;
  static constexpr int kWords = Source::kWords;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = Quantile::kCost * kWords;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    const auto folded = Source::Try(words);
    return {quantile.At(folded.value), folded.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    const auto [folded, plain] = Source::Sample(words);
    if (kSame<T, float> && plain) return quantile.At(static_cast<T>(folded));
    return static_cast<T>(quantile.At(folded));
  }

  Quantile quantile;
};

}  // namespace samplers

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_INVERSION_H_
