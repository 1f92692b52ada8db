// Gamma numbers.
#ifndef VARIATE_DISTRIBUTIONS_GAMMA_H_
#define VARIATE_DISTRIBUTIONS_GAMMA_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/gaussian.h"
#include "variate/distributions/narrowed.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/strip_cutter.h"
#include "variate/distributions/trial.h"
#include "variate/math/exp.h"
#include "variate/math/exponentials.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
//
// For shapes of 1 and above. With d = shape - 1/3 and t = z / sqrt(9 d), the candidate d (1 + t)^3
// is accepted with probability exp(3 d R), where R = log(1 + t) - t + t^2/2 - t^3/3. Written so,
// the test has no cancellation at large shapes.
template <typename T>
struct Gamma {
  using Value = T;
  static constexpr int kWords = StandardNormal<T>::kWords + 1;
  static constexpr Table kTable = StandardNormal<T>::kTable;
  static constexpr int kCost = sizeof(T) == 4 ? 4 : 8;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    const auto z = StandardNormal<T>::Try(tables, words);
    const auto candidate = Squeeze(z.value, words.Next());
    return {candidate.value, Both(z.accepted, candidate.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    while (true) {
      const T z = StandardNormal<T>::Sample(tables, words);
      const uint32_t word = words.Next();
      const double t = Mul(z, c);
      if (t <= -1) continue;
      const auto candidate = Squeeze(z, word);
      if (candidate.accepted) return candidate.value;
      const uint32_t level = ~word;
      if (SurelyRejects(t, level)) continue;
      if (Happens(Acceptance(t), level, words)) return candidate.value;
    }
  }

  VARIATE_INLINE static Gamma Of(double shape, double scale) {
    const double d = shape - 1.0 / 3;
    const T c = ModerateInverse(Mul(T{3}, ModerateSqrt(static_cast<T>(d))));
    // The margin covers the rounding of the squeeze's own arithmetic.
    const T squeeze = Mul(Mul(c, static_cast<T>(0x1p31 * 1.0001 / 12)), c);
    return {d, c, static_cast<T>(Mul(d, scale)), squeeze, Mul(squeeze, static_cast<T>(0.2))};
  }

  double d;
  T c;
  T scaled_d;
  T squeeze;
  T squeeze_slope;

 private:
  // -R is the integral of s^3 / (1 + s) from 0 to t. Since 1 / (1 + s) is convex, -R lies between
  // t^4 / 4 times 1 / (1 + 0.8 t) and times 0.2 + 0.8 / (1 + t). These bounds spare nearly all
  // logarithms. This one accepts by the upper and by exp(-y) >= 1 - y, for t above -5.
  template <typename V>
  VARIATE_INLINE Attempt<V> Squeeze(V z, Like<uint32_t, V> word) const {
    const V t = Mul(z, V(c));
    const V root = t + T{1};
    // Each form of the cube keeps the digits that the other would lose.
    const V near_one = Fma(Mul(Horner(t, T{3}, T{3}, T{1}), t), V(scaled_d), V(scaled_d));
    const V near_zero = Mul(Mul(root, root), Mul(root, V(scaled_d)));
    const V slack = Mul(Convert<T>(BitCast<int32_t>(word >> 1)), root);
    const V square = Mul(z, z);
    return {Select(t > V(T{-0.25}), near_one, near_zero),
            Holds(slack > Mul(Mul(square, square), Fma(t, V(squeeze_slope), V(squeeze))))};
  }

  // By the lower bound y, and exp(-y) <= 1 / (1 + y + y^2 / 2).
  VARIATE_INLINE bool SurelyRejects(double t, uint32_t level) const {
    const double y = Mul(Mul(Mul(t, t), Mul(t, t)), Mul(d, 0.75)) / Fma(t, 0.8, 1.0);
    return Mul(Horner(y, 1.0, 1.0, 0.5), static_cast<double>(level)) > 0x1p32 + 1;
  }

  VARIATE_INLINE double Acceptance(double t) const {
    const double square = Mul(t, t);
    // d goes in first, so that nothing underflows at the largest shapes.
    const double log_over_three =
        Abs(t) < 0x1p-6
            ? Mul(Mul(Mul(d, square), square), Horner(t, -1.0 / 4, 1.0 / 5, -1.0 / 6, 1.0 / 7,
                                                      -1.0 / 8, 1.0 / 9, -1.0 / 10, 1.0 / 11))
            : Mul(d, Fma(square, Fma(t, -1.0 / 3, 0.5), Log(1 + t) - t));
    return Exp(Mul(log_over_three, 3.0));
  }
};

// For shapes below 1: gamma(shape + 1) times exp(-E / shape), with E exponential. The factor is a
// double for either type, since 1 / shape magnifies the rounding of E.
template <typename T>
struct SmallGamma {
  using Value = T;
  static constexpr int kWords = Halvings<double>::kWords + Gamma<T>::kWords;
  static constexpr Table kTable = Gamma<T>::kTable;
  static constexpr int kCost = Gamma<T>::kCost + 8;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    const auto halvings = Halvings<double>::Try(words);
    const auto gamma = larger.Try(tables, words);
    return {Shrink(gamma.value, halvings.value), Both(halvings.accepted, gamma.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const double halvings = Halvings<double>::Sample(words);
    return Shrink(larger.Sample(tables, words), halvings);
  }

  Gamma<T> larger;
  double log_per_halving;

 private:
  template <typename V, typename D>
  VARIATE_INLINE V Shrink(V gamma, D halvings) const {
    if constexpr (kSame<T, double>) {
      // The whole factor could underflow where its product with a large scale does not.
      const D root = Exp(Mul(halvings, D(0.5 * log_per_halving)));
      return Mul(Mul(gamma, root), root);
    } else {
      return Convert<T>(Mul(Convert<double>(gamma), Exp(Mul(halvings, D(log_per_halving)))));
    }
  }
};

// Of the logarithm of a gamma number over its mean, which has one peak at any shape.
struct GammaShape {
  // Below, a logarithm's rounding would show in the value. Above, the density's terms cancel.
  VARIATE_INLINE static bool Serves(double shape) { return shape >= 0.125 && shape <= 1e8; }

  VARIATE_INLINE double Density(double x) const { return Exp(Mul(x - Expm1(x), shape)); }
  VARIATE_INLINE Outline Describe() const {
    return {-kEndless, 0, kEndless, 1 / shape + 2 / Sqrt(shape)};
  }

  double shape;
};

struct Grown {
  static constexpr int kCost = 2;

  template <bool kOnFloor, typename V>
  VARIATE_INLINE V At(V x) const {
    return Mul(kOnFloor ? ModerateExp(x) : Exp(x), V(factor));
  }

  double factor;
};

using TabledGamma = Strips<GammaShape, Grown>;

}  // namespace samplers

template <typename T>
struct Gamma {
  using Value = T;
  using Samplers = samplers::List<samplers::Gamma<T>, samplers::SmallGamma<T>,
                                  samplers::InDoubles<T, samplers::TabledGamma>>;
  static constexpr int kDrawWords = samplers::Gamma<T>::kWords;

  double shape;
  double scale = 1;

  VARIATE_INLINE Refusal Check() const {
    const double reach = Fma(Sqrt(shape), kNormalReach, shape + kExponentialReach);
    if (!(shape >= 0 && reach <= Format<T>::kMax)) {
      return {"shape", "be at least 0 and within the dtype's range"};
    }
    return CheckScale<T>("scale", scale, scale * reach);
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    // From shape 1 up, a table would gain too little to repay its making.
    if (shape >= 1 || !samplers::GammaShape::Serves(shape)) return WithDirectSampler(use);
    return samplers::WithStrips(samplers::GammaShape{shape},
                                samplers::Grown{Mul(shape, Abs(scale))}, samplers::AsOneOf<T>(use));
  }
#endif

  // A caller that cannot afford a branch may make this sampler first, and ask afterwards.
  VARIATE_INLINE bool IsUsual() const { return shape >= 1; }
  VARIATE_INLINE samplers::Gamma<T> UsualSampler() const {
    return samplers::Gamma<T>::Of(shape, Abs(scale));
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    if (IsUsual()) return use(UsualSampler());
    return use(
        samplers::SmallGamma<T>{samplers::Gamma<T>::Of(shape + 1, Abs(scale)), -kLn2 / Abs(shape)});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_GAMMA_H_
