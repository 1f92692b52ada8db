// Sums of squared Gaussian numbers whose means are not 0.
#ifndef VARIATE_DISTRIBUTIONS_NONCENTRAL_CHISQUARE_H_
#define VARIATE_DISTRIBUTIONS_NONCENTRAL_CHISQUARE_H_

#include "variate/distributions/gamma.h"
#include "variate/distributions/gamma_ratio.h"
#include "variate/distributions/gaussian.h"
#include "variate/distributions/inversion.h"
#include "variate/distributions/narrowed.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exp.h"

namespace variate {

namespace samplers {

// From 3 degrees of freedom up: one of them takes all the noncentrality.
template <typename T>
struct NoncentralChisquare {
  using Value = T;
  static constexpr int kWords = StandardNormal<T>::kWords + Gamma<T>::kWords;
  static constexpr Table kTable = Gamma<T>::kTable;
  static constexpr int kCost = Gamma<T>::kCost + StandardNormal<T>::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    const auto z = StandardNormal<T>::Try(tables, words);
    const auto rest = central.Try(tables, words);
    return {Add(z.value, rest.value), Both(z.accepted, rest.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const T z = SampleOfPart(StandardNormal<T>(), tables, words);
    return Add(z, SampleOfPart(central, tables, words));
  }

  VARIATE_INLINE static bool Serves(double df, double nonc) {
    return !(df > 0 && df < 3) && !NeedsScaling<T>(df + nonc);
  }

  // The values are multiplied by `unit`.
  VARIATE_INLINE static NoncentralChisquare Of(double df, double nonc, double unit) {
    return {Gamma<T>::Of(Fma(df, 0.5, -0.5), unit + unit), static_cast<T>(Sqrt(Mul(nonc, unit))),
            static_cast<T>(Sqrt(unit))};
  }

  Gamma<T> central;
  T loc;
  T scale;

 private:
  template <typename V>
  VARIATE_INLINE V Add(V z, V rest) const {
    const V shifted = Fma(z, V(scale), V(loc));
    return Fma(shifted, shifted, rest);
  }
};

// For any degrees of freedom. The noncentrality adds two of them for each arrival of a Poisson
// process of rate 1/2 before the time `nonc`. If the first comes at t, they add up to a noncentral
// chi-square number of 2 degrees and noncentrality nonc - t, so no count is needed.
struct ScaledNoncentralChisquare {
  using Source = Folded<double, kLightTailBits>;
  static constexpr int kWords = Source::kWords + 2 * Ziggurat::kWords + ScaledGamma::kWords;
  static constexpr int kCost = ScaledGamma::kCost + 12;

  template <typename Tables, typename Words>
  VARIATE_INLINE Scaled<LanesFor<double, Words>> Try(const Tables& tables, Words& words) const {
    const auto folded = Source::Try(words);
    const auto along = Ziggurat::Try(tables, words);
    const auto across = Ziggurat::Try(tables, words);
    auto sum = Add(folded.value, along.value, across.value, central.Try(tables, words));
    sum.accepted = Both(Both(sum.accepted, folded.accepted), Both(along.accepted, across.accepted));
    return sum;
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE Scaled<double> Sample(const Tables& tables, Words& words) const {
    const double folded = Source::Sample(words).value;
    const double along = SampleOfPart(Ziggurat(), tables, words);
    const double across = SampleOfPart(Ziggurat(), tables, words);
    return Add(folded, along, across, SampleOfPart(central, tables, words));
  }

  VARIATE_INLINE static ScaledNoncentralChisquare Of(double df, double nonc, double unit) {
    return {ScaledGamma::Of(Mul(df, 0.5), unit + unit), nonc, unit};
  }

  ScaledGamma central;
  double nonc;
  double unit;

 private:
  template <typename V>
  VARIATE_INLINE Scaled<V> Add(V folded, V along, V across, const Scaled<V>& rest) const {
    const V left = Fma(StandardExponentialAt(folded), V(-2.0), V(nonc));
    const auto arrives = left > V(0.0);
    const V shifted = along + Sqrt(Abs(left));
    const V sum =
        Fma(Fma(shifted, shifted, Mul(across, across)), V(unit), Mul(rest.factor, Exp(rest.log)));
    return {Select(arrives, sum, rest.factor), Select(arrives, V(0.0), rest.log), rest.accepted};
  }
};

struct AnyNoncentralChisquare {
  using Value = double;
  static constexpr int kWords = ScaledNoncentralChisquare::kWords;
  static constexpr Table kTable = Ziggurat::kTable;
  static constexpr int kCost = ScaledNoncentralChisquare::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<double, Words>> Try(const Tables& tables, Words& words) const {
    const auto x = scaled.Try(tables, words);
    return {Mul(x.factor, Exp(x.log)), x.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE double Sample(const Tables& tables, Words& words) const {
    const Scaled<double> x = SampleOfPart(scaled, tables, words);
    return Mul(x.factor, Exp(x.log));
  }

  ScaledNoncentralChisquare scaled;
};

}  // namespace samplers

template <typename T>
struct NoncentralChisquare {
  using Value = T;
  using Plain = samplers::NoncentralChisquare<T>;
  using Wide = samplers::AnyNoncentralChisquare;
  using Samplers = samplers::List<Plain, samplers::InDoubles<T, Wide>>;
  static constexpr int kDrawWords = sizeof(T) == 4 ? Plain::kWords : 4;

  double df;
  double nonc;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckShape("df", df)) return refusal;
    if (df > Format<T>::kMax / 2) return {"df", "be within the dtype's range"};
    if (!(nonc >= 0 && df + nonc <= Format<T>::kMax / 2))
      return {"nonc", "be at least 0, and keep df + nonc within the dtype's range"};
    return {};
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    if (Plain::Serves(df, nonc)) return use(Plain::Of(df, nonc, 1));
    return use(
        samplers::InDoubles<T, Wide>{Wide{samplers::ScaledNoncentralChisquare::Of(df, nonc, 1)}});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_NONCENTRAL_CHISQUARE_H_
