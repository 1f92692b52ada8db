// Ratios of gamma numbers, for the beta and F distributions.
#ifndef VARIATE_DISTRIBUTIONS_GAMMA_RATIO_H_
#define VARIATE_DISTRIBUTIONS_GAMMA_RATIO_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/gamma.h"
#include "variate/distributions/narrowed.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exp.h"
#include "variate/math/exponentials.h"
#include "variate/math/reciprocal.h"

namespace variate {

namespace samplers {

// For a sampler that is part of another: one copy of its code serves all that use it.
template <typename Sampler, typename Tables, typename Words>
VARIATE_OUTLINE auto SampleOfPart(const Sampler& part, const Tables& tables, Words& words) {
  return part.Sample(tables, words);
}

// x / (share * x + y), for a share of 1 or 0. Near 1 it is rounded once. A moderate divisor is well
// within the type's range.
template <bool kModerate, typename V>
VARIATE_INLINE V RatioOf(V x, V y, Element<V> share) {
  const V shared = Mul(x, V(share));
  const auto above_half = shared > y;
  const V smaller = Select(above_half, y, x);
  const V ratio = kModerate ? Mul(smaller, Reciprocal(shared + y)) : smaller / (shared + y);
  return Select(above_half, Element<V>{1} - ratio, ratio);
}

// Where the denominator's shape is at least 1, and the numerator cannot underflow.
template <typename Numerator>
struct GammaRatio : Numerator {
  using T = typename Numerator::Value;
  using Value = T;
  static constexpr int kWords = Numerator::kWords + Gamma<T>::kWords;
  static constexpr int kCost = Numerator::kCost + Gamma<T>::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    const auto x = Numerator::Try(tables, words);
    const auto y = denominator.Try(tables, words);
    return {RatioOf<true>(x.value, y.value, share), Both(x.accepted, y.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const T x = SampleOfPart<Numerator>(*this, tables, words);
    return RatioOf<true>(x, SampleOfPart(denominator, tables, words), share);
  }

  Gamma<T> denominator;
  T share;
};

// The number factor * exp(log), which may be too small for a double.
template <typename V>
struct Scaled {
  V factor;
  V log;
  typename LaneTraits<V>::Flags accepted = LaneTraits<V>::kAllHold;
};

// A gamma number of any shape, in the two parts that `SmallGamma` multiplies.
struct ScaledGamma {
  static constexpr int kWords = SmallGamma<double>::kWords;
  static constexpr int kCost = 12;

  template <typename Tables, typename Words>
  VARIATE_INLINE Scaled<LanesFor<double, Words>> Try(const Tables& tables, Words& words) const {
    const auto halvings = Halvings<double>::Try(words);
    const auto gamma = larger.Try(tables, words);
    return {gamma.value, Mul(halvings.value, LanesFor<double, Words>(log_per_halving)),
            Both(halvings.accepted, gamma.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE Scaled<double> Sample(const Tables& tables, Words& words) const {
    const double halvings = Halvings<double>::Sample(words);
    return {SampleOfPart(larger, tables, words), Mul(halvings, log_per_halving)};
  }

  VARIATE_INLINE static ScaledGamma Of(double shape, double scale) {
    return {Gamma<double>::Of(shape < 1 ? shape + 1 : shape, scale), shape < 1 ? -kLn2 / shape : 0};
  }

  Gamma<double> larger;
  double log_per_halving;
};

// The same ratio for any shapes. Only the difference of the logarithms is used, so two numbers that
// would both underflow still have their ratio.
template <typename Numerator>
struct ScaledGammaRatio {
  using Value = double;
  static constexpr int kWords = Numerator::kWords + ScaledGamma::kWords;
  static constexpr Table kTable = Gamma<double>::kTable;
  static constexpr int kCost = Numerator::kCost + ScaledGamma::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<double, Words>> Try(const Tables& tables, Words& words) const {
    const auto x = numerator.Try(tables, words);
    const auto y = denominator.Try(tables, words);
    return {Divide(x, y), Both(x.accepted, y.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE double Sample(const Tables& tables, Words& words) const {
    const Scaled<double> x = SampleOfPart(numerator, tables, words);
    return Divide(x, SampleOfPart(denominator, tables, words));
  }

  Numerator numerator;
  ScaledGamma denominator;
  double share;

 private:
  template <typename V>
  VARIATE_INLINE V Divide(const Scaled<V>& x, const Scaled<V>& y) const {
    const auto x_shrinks = x.log < y.log;
    // In two steps, since a large factor can make up for an exponential that underflows.
    const V root = Exp(Mul(Abs(x.log - y.log), V(-0.5)));
    const V shrunk = Mul(Mul(Select(x_shrinks, x.factor, y.factor), root), root);
    return RatioOf<false>(Select(x_shrinks, shrunk, x.factor), Select(x_shrinks, y.factor, shrunk),
                          share);
  }
};

// Whether `Gamma<T>` cannot be part of a ratio at this shape. A program loads the table of the
// sampler that parameters of 0 get, so 0 counts as ordinary.
template <typename T>
VARIATE_INLINE bool NeedsScaling(double shape) {
  return (shape > 0 && shape < 1) || (sizeof(T) == 4 && shape > 1e30);
}

// Of the logarithm of the ratio of two gamma numbers of mean 1.
struct GammaRatioShape {
  VARIATE_INLINE double Density(double x) const {
    // Counted for the smaller shape, the terms cancel least.
    const double smaller = Min(a, b);
    const double rise = a < b ? x : -x;
    const double held = Min(rise, 700.0);
    const double log_sum = Log1p(Mul(smaller / (a + b), Expm1(held))) + (rise - held);
    return Exp(Fma(smaller, rise, -Mul(a + b, log_sum)));
  }
  VARIATE_INLINE Outline Describe() const { return GammaShape{Mul(a, b) / (a + b)}.Describe(); }

  double a;
  double b;
};

// An F number, or with `odds` a beta number.
struct Divided {
  static constexpr int kCost = 4;

  template <bool kOnFloor, typename V>
  VARIATE_INLINE V At(V x) const {
    const V ratio = kOnFloor ? ModerateExp(x) : Exp(x);
    const V beta = RatioOf<true>(Mul(Min(ratio, V(0x1p500)), V(odds)), V(1.0), 1);
    return Select(V(odds) > V(0.0), beta, ratio);
  }

  double odds;
};

}  // namespace samplers

// The choice of sampler for a ratio of two gamma numbers.
template <typename T>
struct GammaRatio {
  using Plain = samplers::GammaRatio<samplers::Gamma<T>>;
  using Wide = samplers::ScaledGammaRatio<samplers::ScaledGamma>;
  using Samplers = samplers::List<
      Plain, samplers::InDoubles<T, Wide>,
      samplers::InDoubles<T, samplers::Strips<samplers::GammaRatioShape, samplers::Divided>>>;

  Gamma<T> x;
  Gamma<T> y;
  T share;

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    if (Min(x.shape, y.shape) >= 1 || !samplers::GammaShape::Serves(x.shape) ||
        !samplers::GammaShape::Serves(y.shape))
      return WithDirectSampler(use);
    return samplers::WithStrips(samplers::GammaRatioShape{x.shape, y.shape},
                                samplers::Divided{share > 0 ? x.shape / y.shape : 0},
                                samplers::AsOneOf<T>(use));
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    if (samplers::NeedsScaling<T>(x.shape) || samplers::NeedsScaling<T>(y.shape)) {
      return use(
          samplers::InDoubles<T, Wide>{Wide{samplers::ScaledGamma::Of(x.shape, x.scale),
                                            samplers::ScaledGamma::Of(y.shape, y.scale), share}});
    }
    return use(Plain{samplers::Gamma<T>::Of(x.shape, x.scale),
                     samplers::Gamma<T>::Of(y.shape, y.scale), share});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_GAMMA_RATIO_H_
