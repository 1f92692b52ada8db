// Numbers with a triangular density.
#ifndef VARIATE_DISTRIBUTIONS_TRIANGULAR_H_
#define VARIATE_DISTRIBUTIONS_TRIANGULAR_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/strip_cutter.h"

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
    // As a float it is at least 2^-31, since the tails are doubles.
    const V square =
        Mul(Select(rising, below, Above(folded)), Select(rising, V(before_mode), V(after_mode)));
    return bounds.Clamp(Fma(ModerateSqrt(square), Select(rising, V(width), V(-width)),
                            Select(rising, V(left), V(right))));
  }

  T left;
  T right;
  T width;
  // The probabilities to each side.
  T before_mode;
  T after_mode;
  Bounds<T> bounds;
};

struct TriangularShape {
  VARIATE_INLINE double Density(double x) const {
    return x < mode ? x / mode : x > mode ? (1 - x) / (1 - mode) : 1;
  }
  VARIATE_INLINE Outline Describe() const { return {0, mode, 1, 0.5}; }

  double mode;
};

struct Clamped : Affine {
  template <bool kOnFloor, typename V>
  VARIATE_INLINE V At(V x) const {
    const V value = Affine::At<kOnFloor>(x);
    return kOnFloor ? value : Min(value, V(highest));
  }

  double highest;
};

}  // namespace samplers

template <typename T>
struct Triangular {
  using Value = T;
  using Direct = samplers::Inversion<T, samplers::TriangularQuantile<T>>;
  using Samplers =
      samplers::List<Direct, samplers::Strips<samplers::TriangularShape, samplers::Clamped>>;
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

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    if constexpr (sizeof(T) == 4) {
      return WithDirectSampler(use);
    } else {
      return samplers::WithStrips(samplers::TriangularShape{(mode - left) / (right - left)},
                                  samplers::Clamped{{left, right - left}, right}, use);
    }
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    const double width = right - left;
    return use(Direct{{static_cast<T>(left), static_cast<T>(right), static_cast<T>(width),
                       static_cast<T>((mode - left) / width),
                       static_cast<T>((right - mode) / width), Bounds<T>::Within(left, right)}});
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    return WithDirectSampler(use);
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_TRIANGULAR_H_
