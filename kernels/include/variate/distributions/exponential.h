// Exponential numbers.
#ifndef VARIATE_DISTRIBUTIONS_EXPONENTIAL_H_
#define VARIATE_DISTRIBUTIONS_EXPONENTIAL_H_

#include "variate/distributions/sampler.h"
#include "variate/distributions/strip_cutter.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// -log2(1 - u). Each leading one of u adds 1, and the bits after them give the rest, so small
// values keep their digits. A long run of ones makes way for further words. Always above 0.
template <typename T>
struct Halvings {
  static constexpr int kWords = sizeof(T) / 4;

  template <typename Words>
  VARIATE_INLINE static Attempt<LanesFor<T, Words>> Try(Words& words) {
    return FromBits(NextBits<T>(words));
  }

  template <typename Words>
  VARIATE_INLINE static T Sample(Words& words) {
    UintOf<T> bits = NextBits<T>(words);
    for (T skipped = 0;; skipped += kTailBits) {
      const auto attempt = FromBits(bits);
      if (attempt.accepted) return attempt.value + skipped;
      if (skipped > 900) return skipped;
      // Further words count from the far end, as those of `AddFraction` do.
      bits = bits << kTailBits | ~words.Next() >> (32 - kTailBits);
    }
  }

 private:
  static constexpr int kTailBits = sizeof(T) == 4 ? 13 : 15;
  static constexpr T kStep = sizeof(T) == 4 ? 0x1p-32 : 0x1p-64;

  template <typename U>
  VARIATE_INLINE static Attempt<Like<T, U>> FromBits(U bits) {
    using V = Like<T, U>;
    using W = Like<uint32_t, U>;
    const W top = Convert<uint32_t>(bits >> (32 * kWords - 32));
    const W halvings = LeadingZeros(~top);
    // The mask bounds the shift of a rejected word.
    const U after = bits << Convert<UintOf<T>>(halvings & 31u);
    const V rest = Fma(Convert<T>(BitCast<IntOf<T>>(after)), V(kStep), V(kStep / 2));
    const V whole = Convert<T>(BitCast<int32_t>(halvings));
    return {Fma(FirstHalvingPolynomial(rest), rest, whole),
            Holds(top < W(~0u << (32 - kTailBits)))};
  }
};

template <typename T>
struct Exponential {
  using Value = T;
  static constexpr int kWords = Halvings<T>::kWords;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = kWords == 1 ? 1 : 4;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    const auto standard = Halvings<T>::Try(words);
    return {Mul(standard.value, LanesFor<T, Words>(median)), standard.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    return Mul(Halvings<T>::Sample(words), median);
  }

  T median;
};

struct ExponentialShape {
  VARIATE_INLINE static double Density(double x) { return Exp(-x); }
  VARIATE_INLINE static Outline Describe() { return {0, 0, kEndless, 1}; }
};

}  // namespace samplers

template <typename T>
struct Exponential {
  using Value = T;
  using Samplers = samplers::List<samplers::Exponential<T>,
                                  samplers::Strips<samplers::ExponentialShape, samplers::Affine>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double scale = 1;

  VARIATE_INLINE Refusal Check() const {
    return CheckScale<T>("scale", scale, scale * kExponentialReach);
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    if constexpr (sizeof(T) == 4) {
      return WithDirectSampler(use);
    } else {
      return samplers::WithStrips(samplers::ExponentialShape(), samplers::Affine{0, scale}, use);
    }
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    return use(samplers::Exponential<T>{static_cast<T>(Mul(Abs(scale), kLn2))});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_EXPONENTIAL_H_
