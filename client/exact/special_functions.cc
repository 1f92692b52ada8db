#include "client/exact/special_functions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "boost/math/special_functions/beta.hpp"
#include "boost/math/special_functions/gamma.hpp"

namespace variate::exact {
namespace {

// From this shape on, Boost's series take too long, and Edgeworth's is right to 1 / shape.
constexpr long double kHugeShape = 1e9;

}  // namespace

long double NormalBelow(long double x) { return std::erfc(-x / std::sqrt(2.0L)) / 2; }

long double NearlyNormalBelow(long double x, long double skewness) {
  if (std::abs(x) > 40) return x > 0 ? 1 : 0;
  const long double density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi_v<long double>);
  return NormalBelow(x) - density * (x * x - 1) * skewness / 6;
}

long double GammaBelow(long double shape, long double x) {
  if (x <= 0) return 0;
  const long double z = (x - shape) / std::sqrt(shape);
  if (z > 1000 && x > 1000) return 1;
  if (shape >= kHugeShape) return NearlyNormalBelow(z, 2 / std::sqrt(shape));
  return shape > 100 && z < -40 ? 0 : boost::math::gamma_p(shape, x);
}

long double BetaBelow(long double a, long double b, long double x, long double rest) {
  if (x <= 0) return 0;
  if (rest <= 0) return 1;
  if (std::min(a, b) >= kHugeShape) {
    const long double spread = std::sqrt(a * b / (a + b + 1));
    return NearlyNormalBelow((x * b - rest * a) / spread, 2 * (b - a) / (a + b + 2) / spread);
  }
  return x <= rest ? boost::math::ibeta(a, b, x) : boost::math::ibetac(b, a, rest);
}

}  // namespace variate::exact
