// Exponential numbers, by inversion.
#ifndef VARIATE_DISTRIBUTIONS_EXPONENTIAL_H_
#define VARIATE_DISTRIBUTIONS_EXPONENTIAL_H_

#include "variate/distributions/sampler.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// -log(1 - u). The distance of 1 - u from a power of two is taken in integers, so that small values
// keep their digits. Within 2^-13 of 0 and 2^-12 of 1, u takes further words. Always above 0.
template <typename T>
struct StandardExponential {
  static constexpr int kWords = sizeof(T) / 4;

  template <typename Words>
  VARIATE_INLINE static Attempt<LanesFor<T, Words>> Try(Words& words) {
    return FromBits(NextBits<T>(words));
  }

  template <typename Words>
  VARIATE_INLINE static T Sample(Words& words) {
    const UintOf<T> bits = NextBits<T>(words);
    const auto attempt = FromBits(bits);
    if (attempt.accepted) return attempt.value;
    const bool far = bits >= Format<T>::kSignBit;
    const double distance = Mul(AddFraction(far ? ~bits : bits, words), double{kStep});
    const double value = far ? -Log(distance) : -LogNearOne(-distance);
    return Max(static_cast<T>(value), Format<T>::kMinNormal);
  }

 private:
  static constexpr T kStep = sizeof(T) == 4 ? 0x1p-32 : 0x1p-64;

  template <typename U>
  VARIATE_INLINE static Attempt<Like<T, U>> FromBits(U bits) {
    using V = Like<T, U>;
    using W = Like<uint32_t, U>;
    constexpr uint32_t kFar = 1u << 20;
    constexpr uint32_t kNear = 1u << 19;
    const U rest = ~bits;
    const W top = Convert<uint32_t>(rest >> (32 * kWords - 32));
    // The doublings that bring 1 - u within a factor of sqrt(2) of 1.
    const W size = BitCast<uint32_t>(Convert<float>(BitCast<int32_t>(top >> 1)));
    const W doublings = (W(BitCast<uint32_t>(0x1.6a09e6p31f)) - size) >> 23;
    // The shift drops the leading one, and the signed reading subtracts 1 where there is none.
    const V from_one =
        Mul(Convert<T>(BitCast<IntOf<T>>(rest << Convert<UintOf<T>>(doublings & 31u))), V(kStep));
    return {Fma(Convert<T>(BitCast<int32_t>(doublings)), V(static_cast<T>(0x1.62e42fefa39efp-1)),
                -LogNearOne(from_one)),
            Holds(top + kNear >= W(kFar + kNear))};
  }
};

template <typename T>
struct Exponential {
  using Value = T;
  static constexpr int kWords = StandardExponential<T>::kWords;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = kWords == 1 ? 1 : 4;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    const auto standard = StandardExponential<T>::Try(words);
    return {Mul(standard.value, LanesFor<T, Words>(scale)), standard.accepted};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    return Mul(StandardExponential<T>::Sample(words), scale);
  }

  T scale;
};

}  // namespace samplers

template <typename T>
struct Exponential {
  double scale = 1;

  Refusal Check() const { return CheckScale<T>("scale", scale, scale * kExponentialReach); }

  template <typename Use>
  auto WithSampler(Use use) const {
    return use(samplers::Exponential<T>{static_cast<T>(Abs(scale))});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_EXPONENTIAL_H_
