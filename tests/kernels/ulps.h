// Errors in units in the last place.
#ifndef VARIATE_TESTS_KERNELS_ULPS_H_
#define VARIATE_TESTS_KERNELS_ULPS_H_

#include <algorithm>
#include <cmath>
#include <limits>

#include "gtest/gtest.h"

namespace variate {

using RealTypes = testing::Types<float, double>;

// The unit is that of `exact`, or of `least` where `exact` is smaller. A NaN is infinitely far off.
template <typename T>
double Ulps(T value, long double exact, T least = std::numeric_limits<T>::min()) {
  if (std::isnan(value)) return std::numeric_limits<double>::infinity();
  if (std::isinf(value) && value == static_cast<T>(exact)) return 0;
  const int exponent = std::ilogb(std::max<long double>(std::abs(exact), least));
  return std::ldexp(std::abs(value - exact), std::numeric_limits<T>::digits - 1 - exponent);
}

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_ULPS_H_
