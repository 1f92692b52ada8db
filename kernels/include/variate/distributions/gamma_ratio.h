// Ratios of gamma numbers, for the beta and F distributions.
#ifndef VARIATE_DISTRIBUTIONS_GAMMA_RATIO_H_
#define VARIATE_DISTRIBUTIONS_GAMMA_RATIO_H_

#include "variate/distributions/exponential.h"
#include "variate/distributions/gamma.h"
#include "variate/distributions/narrowed.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exp.h"

namespace variate {

namespace samplers {

// For a sampler that is part of another: one copy of its code serves all that use it.
template <typename Sampler, typename Tables, typename Words>
VARIATE_OUTLINE auto SampleOfPart(const Sampler& part, const Tables& tables, Words& words) {
  return part.Sample(tables, words);
}

// x / (share * x + y), for a share of 1 or 0. Near 1 it is rounded once.
template <typename V>
VARIATE_INLINE V RatioOf(V x, V y, Element<V> share) {
  const V shared = Mul(x, V(share));
  const auto above_half = shared > y;
  const V ratio = Select(above_half, y, x) / (shared + y);
  return Select(above_half, Element<V>{1} - ratio, ratio);
}

// Where all shapes are at least 1.
template <typename Numerator>
struct GammaRatio {
  using T = typename Numerator::Value;
  using Value = T;
  static constexpr int kWords = Numerator::kWords + Gamma<T>::kWords;
  static constexpr Table kTable = Gamma<T>::kTable;
  static constexpr int kCost = Numerator::kCost + Gamma<T>::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    const auto x = numerator.Try(tables, words);
    const auto y = denominator.Try(tables, words);
    return {RatioOf(x.value, y.value, share), Both(x.accepted, y.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const T x = SampleOfPart(numerator, tables, words);
    return RatioOf(x, SampleOfPart(denominator, tables, words), share);
  }

  Numerator numerator;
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
    return RatioOf(Select(x_shrinks, shrunk, x.factor), Select(x_shrinks, y.factor, shrunk), share);
  }
};

// Whether `Gamma<T>` cannot be part of a ratio at this shape. A program loads the table of the
// sampler that parameters of 0 get, so 0 counts as ordinary.
template <typename T>
VARIATE_INLINE bool NeedsScaling(double shape) {
  return (shape > 0 && shape < 1) || (sizeof(T) == 4 && shape > 1e30);
}

}  // namespace samplers

// The choice of sampler for a ratio of two gamma numbers.
template <typename T>
struct GammaRatio {
  using Plain = samplers::GammaRatio<samplers::Gamma<T>>;
  using Wide = samplers::ScaledGammaRatio<samplers::ScaledGamma>;
  using Samplers = samplers::List<Plain, samplers::InDoubles<T, Wide>>;

  Gamma<T> x;
  Gamma<T> y;
  T share;

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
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
