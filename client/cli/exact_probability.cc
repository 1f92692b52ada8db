#include "client/cli/exact_probability.h"

#include <algorithm>
#include <cmath>
#include <exception>
#include <limits>
#include <numbers>

#include "boost/math/special_functions/gamma.hpp"

namespace variate::cli {
namespace {

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

double Step(double x, double value) { return x > value ? 1 : 0; }

double Uniform(double x, double low, double high) {
  return low == high ? Step(x, low) : std::clamp((x - low) / (high - low), 0.0, 1.0);
}

double Normal(double x, double mean, double deviation) {
  if (deviation == 0) return Step(x, mean);
  return std::erfc((mean - x) / deviation / std::numbers::sqrt2) / 2;
}

double Gamma(double x, double shape, double scale) {
  if (x <= 0 || shape == 0 || scale == 0) return Step(x, 0);
  return boost::math::gamma_p(shape, x / scale);
}

double Integers(double x, const v1::Integers& bounds) {
  // One of each pair is unset, and so zero.
  double low = static_cast<double>(bounds.low()) + static_cast<double>(bounds.unsigned_low());
  double high = static_cast<double>(bounds.high()) + static_cast<double>(bounds.unsigned_high());
  if (bounds.upper_bound_case() == v1::Integers::UPPER_BOUND_NOT_SET) std::swap(low, high);
  return Uniform(std::ceil(x), low, high + (bounds.endpoint() ? 1 : 0));
}

double Below(double x, const v1::Distribution& d, Dtype dtype) {
  switch (d.kind_case()) {
    case v1::Distribution::kBits:
      return Uniform(std::ceil(x), 0, std::ldexp(1.0, static_cast<int>(8 * SizeOf(dtype))));
    case v1::Distribution::kUniform:
      return Uniform(x, d.uniform().low(), d.uniform().high());
    case v1::Distribution::kIntegers:
      return Integers(x, d.integers());
    case v1::Distribution::kNormal:
      return Normal(x, d.normal().loc(), d.normal().scale());
    case v1::Distribution::kLognormal:
      return x <= 0 ? 0 : Normal(std::log(x), d.lognormal().mean(), d.lognormal().sigma());
    case v1::Distribution::kExponential:
      return Gamma(x, 1, d.exponential().scale());
    case v1::Distribution::kGamma:
      return Gamma(x, d.gamma().shape(), d.gamma().scale());
    case v1::Distribution::kPoisson:
      return x <= 0 ? 0 : boost::math::gamma_q(std::ceil(x), d.poisson().lam());
    default:
      return kUnknown;
  }
}

}  // namespace

ProbabilityBelow ExactProbabilityBelow(const v1::Distribution& distribution, Dtype dtype) {
  return [distribution, dtype](double x) {
    try {
      return Below(x, distribution, dtype);
    } catch (const std::exception&) {
      // Boost gives up on series that converge too slowly.
      return kUnknown;
    }
  };
}

}  // namespace variate::cli
