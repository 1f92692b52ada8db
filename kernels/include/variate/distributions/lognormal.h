// The exponential of a Gaussian number.
#ifndef VARIATE_DISTRIBUTIONS_LOGNORMAL_H_
#define VARIATE_DISTRIBUTIONS_LOGNORMAL_H_

#include "variate/distributions/gaussian.h"
#include "variate/distributions/row_fitter.h"
#include "variate/distributions/sampler.h"
#include "variate/math/constants.h"
#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/function_polynomials.h"

namespace variate {

namespace samplers {

// The median is a factor of its own, so that the size of the mean costs no digits.
template <typename T, typename Standard = StandardNormal<T>>
struct Lognormal {
  using Value = T;
  static constexpr int kWords = Standard::kWords;
  static constexpr Table kTable = Standard::kTable;
  static constexpr int kCost = Standard::kCost + 1;

  // An accepted z is below 4.1, which keeps the power of two normal for every allowed sigma.
  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using V = LanesFor<T, Words>;
    const auto z = Standard::Try(tables, words);
    const V shifted = Fma(z.value, V(doublings), V(kRoundingShift<T>));
    const auto bits = BitCast<UintOf<T>>(NearOne(z.value, shifted - kRoundingShift<T>)) +
                      (BitCast<UintOf<T>>(shifted) << Format<T>::kFractionBits);
    return {Mul(BitCast<T>(bits), V(median)), z.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const T z = Standard::Sample(tables, words);
    const T whole = NearestWhole(z, doublings);
    // The median takes the doublings that a normal number cannot hold.
    const T held = WithinReach(whole, T{Format<T>::kBias - 2});
    const T excess = WithinReach(whole - held, T{Format<T>::kBias - 2});
    return Mul(Mul(NearOne(z, whole), PowerOfTwo(held)), Mul(median, PowerOfTwo(excess)));
  }

  T median;
  // For each unit of z.
  T doublings;

 private:
  template <typename V>
  VARIATE_INLINE V NearOne(V z, V whole) const {
    const V rest = Fma(z, V(doublings), -whole);
    return Fma(Exp2Polynomial(rest), rest, V(T{1}));
  }
};

struct LognormalQuantile {
  static constexpr int kTailBits = kLightTailBits;

  VARIATE_INLINE double At(double folded) const {
    return Mul(Exp(Mul(NormalQuantileAt<double>(PlainTables(), folded), sigma)), median);
  }

  double median;
  double sigma;
};

}  // namespace samplers

template <typename T>
struct Lognormal {
  using Value = T;
  using Inverse = samplers::Lognormal<T, samplers::InverseNormal<T>>;
  using Samplers = samplers::List<samplers::Lognormal<T>, Inverse,
                                  samplers::QuantileRows<samplers::LognormalQuantile>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double mean = 0;
  double sigma = 1;

  VARIATE_INLINE Refusal Check() const {
    const double median = Exp(mean);
    if (!(median >= Format<T>::kMinNormal && median <= Format<T>::kMax)) {
      return {"mean", sizeof(T) == 4 ? "be between -87.3 and 88.7" : "be between -708.3 and 709.7"};
    }
    return CheckScale<T>("sigma", sigma, Exp(Fma(sigma, kNormalReach, mean)));
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    if constexpr (sizeof(T) == 4) {
      return samplers::WithRows(samplers::LognormalQuantile{Exp(mean), sigma}, Make<Inverse>(),
                                use);
    } else {
      return WithDirectSampler(use);
    }
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(Make<samplers::Lognormal<T>>());
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return use(Make<Inverse>());
  }

 private:
  template <typename Sampler>
  VARIATE_INLINE Sampler Make() const {
    return {static_cast<T>(Exp(mean)), static_cast<T>(Mul(sigma, kLog2EHigh<double>))};
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_LOGNORMAL_H_
