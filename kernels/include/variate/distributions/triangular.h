// Numbers with a triangular density.
#ifndef VARIATE_DISTRIBUTIONS_TRIANGULAR_H_
#define VARIATE_DISTRIBUTIONS_TRIANGULAR_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"

namespace variate {

namespace samplers {

template <typename T>
struct TriangularQuantile {
  static constexpr int kTailBits = 15;
  static constexpr int kCost = 2;

  template <typename V>
  VARIATE_INLINE V At(V folded) const {
    const V below = Below(folded);
    const auto rising = below < V(before_mode);
    return FromEnd(rising, Select(rising, below, Above(folded)));
  }

  // `near` is the probability between the value and the end of its slope.
  template <typename V, typename Condition>
  VARIATE_INLINE V FromEnd(Condition rising, V near) const {
    const V side = Select(rising, V(before_mode), V(after_mode));
    // As a float it is at least 2^-31, since the tails are doubles.
    const V square = sizeof(Element<V>) == 4 ? Mul(near, side) : Fma(near, side, V(0x1p-960));
    const V value = Fma(ModerateSqrt(square), Select(rising, V(width), V(-width)),
                        Select(rising, V(left), V(right)));
    return kSame<T, double> ? value : bounds.Clamp(value);
  }

  T left;
  T right;
  // As a double, it leads from neither end past the other.
  T width;
  // The probabilities to each side.
  T before_mode;
  T after_mode;
  Bounds<T> bounds;
};

// The same inversion for doubles, with the slope chosen by the bits, which spares a GPU a third of
// its float64 operations.
struct WideTriangular : Inversion<double, TriangularQuantile<double>> {
  static constexpr int kCost = 2;

  VARIATE_INLINE static WideTriangular Of(const TriangularQuantile<double>& quantile) {
    const double steps = Mul(Min(quantile.before_mode, NextDown(1.0)), 0x1p64);
    return {{quantile}, static_cast<uint64_t>(steps)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<double, Words>> Try(const Tables&, Words& words) const {
    return FromBits(NextBits<double>(words));
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE double Sample(const Tables&, Words& words) const {
    const uint64_t bits = NextBits<double>(words);
    const auto [value, accepted] = FromBits(bits);
    return accepted ? value : quantile.At(Source::InTail(bits, words));
  }

  template <typename U>
  VARIATE_INLINE Attempt<Like<double, U>> FromBits(U bits) const {
    using V = Like<double, U>;
    using W = Like<uint32_t, U>;
    // In steps of 2^-32.
    constexpr uint32_t kTail = 1 << 15;
    const auto rising = bits < U(mode_bits);
    const V near = Fma(Convert<double>(Select(rising, bits, ~bits)), V(0x1p-64), V(0x1p-65));
    return {quantile.FromEnd(rising, near),
            Holds(Convert<uint32_t>(bits >> 32) + W(kTail) >= W(2 * kTail))};
  }

  uint64_t mode_bits;
};

}  // namespace samplers

template <typename T>
struct Triangular {
  using Value = T;
  using Narrow = samplers::Inversion<T, samplers::TriangularQuantile<T>>;
  using Samplers = samplers::List<Either<kSame<T, float>, Narrow, samplers::WideTriangular>>;
  static constexpr int kDrawWords = sizeof(T) / 4;

  double left;
  double mode;
  double right;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckLocation<T>("left", left)) return refusal;
    if (const Refusal refusal = CheckLocation<T>("right", right)) return refusal;
    if (!(right > left)) return {"right", "be above left"};
    if (!(mode >= left && mode <= right)) return {"mode", "be from left to right"};
    if (!(right - left >= Format<T>::kMinNormal && right - left <= Format<T>::kMax)) {
      return {"right", "keep right - left within the dtype's range"};
    }
    if (Bounds<T>::Within(left, right).empty())
      return {"right", "leave a value of the dtype in [left, right]"};
    return {};
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    const double width = right - left;
    const bool overshoots = kSame<T, double> && (left + width > right || right - width < left);
    const samplers::TriangularQuantile<T> quantile = {
        static_cast<T>(left),
        static_cast<T>(right),
        static_cast<T>(overshoots ? NextDown(width) : width),
        static_cast<T>((mode - left) / width),
        static_cast<T>((right - mode) / width),
        Bounds<T>::Within(left, right)};
    if constexpr (kSame<T, float>) {
      return use(Narrow{quantile});
    } else {
      return use(samplers::WideTriangular::Of(quantile));
    }
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_TRIANGULAR_H_
