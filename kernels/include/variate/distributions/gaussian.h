// Standard normal numbers, on which several samplers build.
#ifndef VARIATE_DISTRIBUTIONS_GAUSSIAN_H_
#define VARIATE_DISTRIBUTIONS_GAUSSIAN_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/inversion.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"
#include "variate/math/quantile_polynomials.h"

namespace variate {
namespace samplers {

// The normal quantile of a folded probability. `Near` accepts tails from 2^-kTailBits up.
template <typename T>
struct NormalQuantile;

// The tail probability's exponent and leading bit pick a polynomial. Never 0.
template <>
struct NormalQuantile<float> {
  static constexpr int kTailBits = 15;
  static constexpr Table kTable = Table::kNormalRows;

  template <typename Tables, typename V>
  VARIATE_INLINE static Attempt<V> Near(const Tables& tables, V folded) {
    return OfScaled(tables, Mul(folded, V(0x1p16f)));
  }

  // The factor 2^16 puts the first row at 2, and row numbers in five bits.
  template <typename Tables, typename V>
  VARIATE_INLINE static Attempt<V> OfScaled(const Tables& tables, V scaled) {
    using W = Like<uint32_t, V>;
    const W bits = BitCast<uint32_t>(scaled);
    const W row_end = KeepAndSet<kNormalRowBits, kFirstNormalRowEnd>(bits);
    const auto row = tables.Row(row_end);
    const V t = Abs(scaled) - BitCast<float>(row_end);
    const V magnitude =
        Horner(t, row.term[0], row.term[1], row.term[2], row.term[3], row.term[4], row.term[5]);
    // The exponent's top bit is set from 2 up.
    return {BitCast<float>(BitCast<uint32_t>(magnitude) ^ (~bits & Format<float>::kSignBit)),
            Holds((bits & 0x40000000u) == W(0x40000000))};
  }
};

// In the variable of Giles, "Approximating the erfinv function" (2011).
template <>
struct NormalQuantile<double> {
  static constexpr int kTailBits = 11;
  static constexpr Table kTable = Table::kNone;

  template <typename Tables, typename V>
  VARIATE_INLINE static Attempt<V> Near(const Tables&, V folded) {
    const V tail = Abs(folded);
    const V log = LogReduction<V>::OfNormal(Fma(-tail, tail, tail)).Natural();
    const V magnitude =
        Mul(Fma(tail, V(-2.0), V(1.0)), NormalCentrePolynomial((-3.125 - 2 * kLn2) - log));
    return {TimesSignOf(magnitude, -folded), Holds(tail >= V(1.0 / (1 << kTailBits)))};
  }
};

// The normal quantile of a folded probability whose tail is at most 2^-11.
VARIATE_OUTLINE double FarNormalQuantile(double folded) {
  const double tail = Max(Abs(folded), Format<double>::kMinNormal);
  const double t = Sqrt(Mul(-2.0, LogReduction<double>::OfNormal(tail).Natural()));
  return TimesSignOf(Mul(t, NormalTailPolynomial(1 / Sqrt(t) - 21.0 / 64)), -folded);
}

// The same for any folded probability.
template <typename T, typename Tables>
VARIATE_INLINE T NormalQuantileAt(const Tables& tables, double folded) {
  if (Abs(folded) < 1.0 / (1 << NormalQuantile<T>::kTailBits)) {
    return static_cast<T>(FarNormalQuantile(folded));
  }
  return NormalQuantile<T>::Near(tables, static_cast<T>(folded)).value;
}

// By inversion: the value rises with the word.
template <typename T>
struct InverseNormal {
  using Source = Folded<T, NormalQuantile<T>::kTailBits>;
  static constexpr int kWords = Source::kWords;
  static constexpr Table kTable = NormalQuantile<T>::kTable;
  static constexpr int kCost = kWords == 1 ? 1 : 7;

  template <typename Tables, typename Words>
  VARIATE_INLINE static Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) {
    if constexpr (kWords == 1) {
      // Folds and scales the word in one step.
      using V = LanesFor<T, Words>;
      const V word = Convert<float>(BitCast<int32_t>(words.Next()));
      return NormalQuantile<T>::OfScaled(tables, Fma(word, V(0x1p-16f), V(0x1p-17f)));
    } else {
      return NormalQuantile<T>::Near(tables, Source::Try(words).value);
    }
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE static T Sample(const Tables& tables, Words& words) {
    return NormalQuantileAt<T>(tables, Source::Sample(words).value);
  }
};

// Marsaglia and Tsang, "The ziggurat method for generating random variables" (2000). The layer and
// the place in it take separate bits of two words. Never 0.
struct Ziggurat {
  static constexpr int kWords = 2;
  static constexpr Table kTable = Table::kZigguratEdges;
  static constexpr int kCost = 3;

  template <typename Tables, typename Words>
  VARIATE_INLINE static Attempt<LanesFor<double, Words>> Try(const Tables& tables, Words& words) {
    return FromBits(tables, NextBits<double>(words));
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE static double Sample(const Tables& tables, Words& words) {
    while (true) {
      const uint64_t bits = NextBits<double>(words);
      const auto [x, inside] = FromBits(tables, bits);
      if (inside) return x;
      const uint32_t layer = Layer(bits);
      const double outer = tables.Edge(layer);
      const double inner = tables.Edge(layer + 1);
      if (layer == 0) return x < 0 ? -Tail(inner, words) : Tail(inner, words);
      // The heights of the layer's bottom and top, over the density at x.
      const double bottom = Exp(Mul(Mul(0.5, x - outer), x + outer));
      const double top = Exp(Mul(Mul(0.5, x - inner), x + inner));
      const double share = Mul(static_cast<double>(NextBits<double>(words)), 0x1p-64);
      if (Fma(share, top - bottom, bottom) < 1) return x;
    }
  }

 private:
  static constexpr uint32_t kLayerMask = kZigguratLayers - 1;

  template <typename U>
  VARIATE_INLINE static Like<uint32_t, U> Layer(U bits) {
    return Convert<uint32_t>(bits) & kLayerMask;
  }

  template <typename Tables, typename U>
  VARIATE_INLINE static Attempt<Like<double, U>> FromBits(const Tables& tables, U bits) {
    using V = Like<double, U>;
    const auto layer = Layer(bits);
    const U centred = (bits & ~uint64_t{kLayerMask}) | uint64_t{kZigguratLayers / 2};
    const V x =
        Mul(Mul(Convert<double>(BitCast<int64_t>(centred)), V(0x1p-63)), tables.Edge(layer));
    return {x, Holds(Abs(x) < tables.Edge(layer + 1u))};
  }

  // Marsaglia, "Generating a variable from the tail of the normal distribution" (1964).
  template <typename Words>
  VARIATE_INLINE static double Tail(double start, Words& words) {
    while (true) {
      const double beyond = Mul(Halvings<double>::Sample(words), kLn2) / start;
      const double level = Mul(AddFraction(words.Next(), words), 0x1p-32);
      if (level < Exp(Mul(Mul(-0.5, beyond), beyond))) return start + beyond;
    }
  }
};

// The fastest for each type.
template <typename T>
using StandardNormal = Either<sizeof(T) == 4, InverseNormal<float>, Ziggurat>;

}  // namespace samplers
}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_GAUSSIAN_H_
