// Numbers with a triangular density, by inversion.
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
    const V square =
        Mul(Select(rising, below, Above(folded)), Select(rising, V(before_mode), V(after_mode)));
    return bounds.Clamp(
        Fma(Sqrt(square), Select(rising, V(width), V(-width)), Select(rising, V(left), V(right))));
  }

  T left;
  T right;
  T width;
  // The probabilities to each side.
  T before_mode;
  T after_mode;
  Bounds<T> bounds;
};

}  // namespace samplers

template <typename T>
struct Triangular {
  using Value = T;
  using Sampler = samplers::Inversion<T, samplers::TriangularQuantile>;
  using Samplers = samplers::List<Sampler>;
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
    return use(Sampler{{static_cast<T>(left), static_cast<T>(right), static_cast<T>(width),
                        static_cast<T>((mode - left) / width),
                        static_cast<T>((right - mode) / width), Bounds<T>::Within(left, right)}});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_TRIANGULAR_H_
