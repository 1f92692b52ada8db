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

// One degree of freedom takes all the noncentrality, and a gamma number stands for the others.
template <typename Central>
struct NoncentralChisquare : Central {
  using T = typename Central::Value;
  static constexpr int kWords = StandardNormal<T>::kWords + Central::kWords;
  static constexpr Table kTable = HasCells<Central> ? Table::kCellsAndEdges : Central::kTable;
  static constexpr int kCost = Central::kCost + StandardNormal<T>::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    const auto z = StandardNormal<T>::Try(tables, words);
    const auto rest = Central::Try(tables, words);
    return {Add(z.value, rest.value), Both(z.accepted, rest.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const T z = SampleOfPart(StandardNormal<T>(), tables, words);
    return Add(z, SampleOfPart<Central>(*this, tables, words));
  }

  // The values are multiplied by `unit`, which `central` has had already.
  VARIATE_INLINE static NoncentralChisquare With(const Central& central, double nonc, double unit) {
    return {central, static_cast<T>(Sqrt(Mul(nonc, unit))), static_cast<T>(Sqrt(unit))};
  }

  T loc;
  T scale;

 private:
  template <typename V>
  VARIATE_INLINE V Add(V z, V rest) const {
    const V shifted = Fma(z, V(scale), V(loc));
    return Fma(shifted, shifted, rest);
  }
};

// The choice of that gamma number's sampler.
template <typename T>
struct NoncentralForms {
  using Plain = NoncentralChisquare<Gamma<T>>;
  using Tabled = NoncentralChisquare<TabledGamma>;

  VARIATE_INLINE bool PlainServes() const {
    return !(df > 0 && df < 3) && !NeedsScaling<T>(df + nonc);
  }
  VARIATE_INLINE Plain MakePlain() const {
    return Plain::With(Gamma<T>::Of(shape(), unit + unit), nonc, unit);
  }

#ifndef __CUDACC_RTC__
  bool TableServes() const { return GammaShape::Serves(shape()) && (sizeof(T) == 8 || df < 3); }
  auto WithTabled(auto use) const {
    return WithStrips(
        GammaShape{shape()}, Grown{Mul(df - 1, unit)},
        [&](const TabledGamma& central) { return use(Tabled::With(central, nonc, unit)); });
  }
#endif

  VARIATE_INLINE double shape() const { return Fma(df, 0.5, -0.5); }

  double df;
  double nonc;
  double unit;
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
  using Forms = samplers::NoncentralForms<T>;
  using Wide = samplers::AnyNoncentralChisquare;
  using Samplers = samplers::List<typename Forms::Plain, samplers::InDoubles<T, Wide>,
                                  samplers::InDoubles<T, typename Forms::Tabled>>;
  static constexpr int kDrawWords = sizeof(T) == 4 ? Forms::Plain::kWords : 4;

  double df;
  double nonc;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckShape("df", df)) return refusal;
    if (df > Format<T>::kMax / 2) return {"df", "be within the dtype's range"};
    if (!(nonc >= 0 && df + nonc <= Format<T>::kMax / 2))
      return {"nonc", "be at least 0, and keep df + nonc within the dtype's range"};
    return {};
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    const Forms forms = {df, nonc, 1};
    return forms.TableServes() ? forms.WithTabled(samplers::AsOneOf<T>(use))
                               : WithDirectSampler(use);
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    if (const Forms forms = {df, nonc, 1}; forms.PlainServes()) return use(forms.MakePlain());
    return use(
        samplers::InDoubles<T, Wide>{Wide{samplers::ScaledNoncentralChisquare::Of(df, nonc, 1)}});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_NONCENTRAL_CHISQUARE_H_
