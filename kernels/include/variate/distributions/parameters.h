// Checks that several continuous distributions make of their parameters.
#ifndef VARIATE_DISTRIBUTIONS_PARAMETERS_H_
#define VARIATE_DISTRIBUTIONS_PARAMETERS_H_

#include "variate/distributions/sampler.h"

namespace variate {

// `reach` is in units of the scale.
template <typename T>
VARIATE_INLINE Refusal CheckLocationAndScale(double loc, double scale, double reach) {
  if (const Refusal refusal = CheckLocation<T>("loc", loc)) return refusal;
  return CheckScale<T>("scale", scale, Fma(scale, reach, Abs(loc)));
}

// The bounds leave room for the reciprocal, and for a tail's factor on either.
VARIATE_INLINE Refusal CheckShape(const char* parameter, double shape) {
  if (shape >= 1e-300 && shape <= 1e300) return {};
  return {parameter, "be between 1e-300 and 1e300"};
}

// The finite values of T in a closed interval.
template <typename T>
struct Bounds {
  VARIATE_INLINE static Bounds Within(double low, double high) {
    return {AtLeast(low), T{0} - AtLeast(-high)};
  }

  VARIATE_INLINE bool empty() const { return highest < lowest; }

  // Rounding could otherwise leave the interval.
  template <typename V>
  VARIATE_INLINE V Clamp(V x) const {
    return Min(Max(x, V(lowest)), V(highest));
  }

  T lowest;
  T highest;

 private:
  VARIATE_INLINE static T AtLeast(double bound) {
    const T nearest = static_cast<T>(Max(bound, -double{Format<T>::kMax}));
    return nearest < bound ? NextUp(nearest) : nearest;
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_PARAMETERS_H_
