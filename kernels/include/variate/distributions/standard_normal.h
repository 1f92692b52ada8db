// Standard normal numbers, on which several samplers build.
#ifndef VARIATE_DISTRIBUTIONS_STANDARD_NORMAL_H_
#define VARIATE_DISTRIBUTIONS_STANDARD_NORMAL_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

template <typename T>
struct StandardNormal;

// Inversion of one word: the value rises with it. The top bit picks the side, and the rest is the
// tail probability, whose exponent and leading bit pick a polynomial. Below 2^-15 the probability
// takes further words. Never 0.
template <>
struct StandardNormal<float> {
  static constexpr int kWords = 1;
  static constexpr Table kTable = Table::kNormalRows;

  template <typename Tables, typename Words>
  VARIATE_INLINE static Attempt<LanesFor<float, Words>> Try(const Tables& tables, Words& words) {
    return FromWord(tables, words.Next());
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE static float Sample(const Tables& tables, Words& words) {
    const uint32_t word = words.Next();
    const auto attempt = FromWord(tables, word);
    if (attempt.accepted) return attempt.value;
    const double tail = Mul(AddFraction(Min(word, ~word), words), 0x1p-32);
    const double t = Sqrt(Mul(-2.0, Log(tail)));
    return WithSide(word, static_cast<float>(Mul(t, NormalTailPolynomial(1 / Sqrt(t)))));
  }

 private:
  template <typename W>
  VARIATE_INLINE static Like<float, W> WithSide(W word, Like<float, W> magnitude) {
    return BitCast<float>(BitCast<uint32_t>(magnitude) ^ (~word & Format<float>::kSignBit));
  }

  template <typename Tables, typename W>
  VARIATE_INLINE static Attempt<Like<float, W>> FromWord(const Tables& tables, W word) {
    using V = Like<float, W>;
    // Read with a sign, the word counts from its nearer end. This is that tail's probability times
    // 2^16, which puts the first row at 2 and row numbers in five bits.
    const V scaled = Fma(Convert<float>(BitCast<int32_t>(word)), V(0x1p-16f), V(0x1p-17f));
    const W bits = BitCast<uint32_t>(scaled);
    const W row_end = KeepAndSet<kNormalRowBits, kFirstNormalRowEnd>(bits);
    const auto row = tables.Row(row_end);
    const V t = Abs(scaled) - BitCast<float>(row_end);
    const V magnitude =
        Horner(t, row.term[0], row.term[1], row.term[2], row.term[3], row.term[4], row.term[5]);
    // The exponent's top bit is set from 2 up.
    return {WithSide(word, magnitude), Holds((bits & 0x40000000u) == W(0x40000000))};
  }
};

// Marsaglia and Tsang, "The ziggurat method for generating random variables" (2000). The layer and
// the place in it take separate bits of two words. Never 0.
template <>
struct StandardNormal<double> {
  static constexpr int kWords = 2;
  static constexpr Table kTable = Table::kZigguratEdges;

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

}  // namespace samplers

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_STANDARD_NORMAL_H_
