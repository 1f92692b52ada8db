// The distribution functions of the continuous distributions.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "boost/math/quadrature/gauss.hpp"
#include "client/exact/probability.h"
#include "client/exact/special_functions.h"

namespace variate::exact {
namespace {

constexpr long double kPi = std::numbers::pi_v<long double>;

long double Step(long double x, long double value) { return x > value ? 1 : 0; }

// Like NumPy's, the values are evenly spaced: 2^24 or 2^53 of them.
long double Uniform(long double x, long double low, long double high, const Parameters& p) {
  if (low == high) return Step(x, low);
  const long double steps = p.dtype == Dtype::kFloat32 ? 0x1p24 : 0x1p53;
  const bool may_be_high = p.reaches_high && p.dtype == Dtype::kFloat32 && x <= high;
  return std::clamp(std::ceil((x - low) / (high - low) * steps) / steps, 0.0L,
                    may_be_high ? 1 - 0x1p-25L : 1);
}

long double Normal(long double x, long double mean, long double deviation) {
  return deviation == 0 ? Step(x, mean) : NormalBelow((x - mean) / deviation);
}

long double Gamma(long double x, long double shape, long double scale) {
  return shape == 0 || scale == 0 ? Step(x, 0) : GammaBelow(shape, x / scale);
}

// `standard` is for loc 0 and scale 1.
long double Placed(const Parameters& p, long double x, long double (*standard)(long double)) {
  return p["scale"] == 0 ? Step(x, p["loc"]) : standard((x - p["loc"]) / p["scale"]);
}

long double Gumbel(long double x) { return std::exp(-std::exp(-x)); }
long double Laplace(long double x) { return x < 0 ? std::exp(x) / 2 : 1 - std::exp(-x) / 2; }
long double Logistic(long double x) { return 1 / (1 + std::exp(-x)); }

// Of a ratio of two gamma numbers of scale 1.
long double GammaRatio(long double x, long double top, long double bottom) {
  // Boost takes 1 - x for itself where both shapes are 1/2.
  if (x > 1 && top == bottom) return 1 - GammaRatio(1 / x, top, top);
  return x <= 0 ? 0 : BetaBelow(top, bottom, x / (1 + x), 1 / (1 + x));
}

long double StudentT(long double x, long double df) {
  if (x == 0 || df > 1e20) return NormalBelow(x);
  const long double tail = GammaRatio(df / (x * x), df / 2, 0.5) / 2;
  return x < 0 ? tail : 1 - tail;
}

// The mean of `given(n)` for Poisson n. The terms are smooth on the scale of n's spread, so a few
// to each standard deviation give the whole sum.
long double PoissonMixture(long double mean, const std::function<long double(long double)>& given) {
  if (mean == 0 || mean > 1e34) return given(mean);
  const long double spread = std::sqrt(mean);
  const long double stride = std::max(std::floor(spread / 2.5L), 1.0L);
  long double sum = 0;
  long double total = 0;
  long double n = std::max(std::floor(mean - 10 * spread), 0.0L);
  while (n < mean + 10 * spread + 20) {
    const long double log_weight =
        mean < 1e6 ? n * std::log(mean) - mean - std::lgamma(n + 1)
                   : n - mean - (n + 0.5L) * std::log1p((n - mean) / mean) - 1 / (12 * n);
    sum += std::exp(log_weight) * given(n);
    total += std::exp(log_weight);
    n += stride;
  }
  return sum / total;
}

long double NoncentralChisquare(const Parameters& p, long double x) {
  const long double shape = p["df"] / 2;
  return PoissonMixture(p["nonc"] / 2, [&](long double n) { return GammaBelow(shape + n, x / 2); });
}

long double NoncentralF(const Parameters& p, long double x, long double nonc) {
  const long double top = p["dfnum"] / 2;
  const long double bottom = p["dfden"] / 2;
  return PoissonMixture(
      nonc / 2, [&](long double n) { return GammaRatio(x * top / bottom, top + n, bottom); });
}

long double Triangular(long double x, long double left, long double mode, long double right) {
  if (x <= left || x >= right) return Step(x, left);
  if (x < mode) return (x - left) * (x - left) / (right - left) / (mode - left);
  return 1 - (right - x) * (right - x) / (right - left) / (right - mode);
}

// The normal's upper tail over its density.
long double MillsRatio(long double z) {
  if (z < 30) return NormalBelow(-z) * std::exp(z * z / 2) * std::sqrt(2 * kPi);
  long double fraction = z;
  for (int term = 12; term > 0; --term) fraction = z + term / fraction;
  return 1 / fraction;
}

// P(Z < start + length | Z > start), for a start above -1.
long double NormalShareAfter(long double start, long double length) {
  if (std::isinf(length)) return 1;
  if (length < 1e-6) return -std::expm1(-length / MillsRatio(start + length / 2));
  return -std::expm1(std::log(MillsRatio(start + length) / MillsRatio(start)) -
                     length * (start + length / 2));
}

long double TruncatedNormal(const Parameters& p, long double x) {
  const long double lower = p["lower"], upper = p["upper"], scale = p["scale"];
  if (x <= lower || x >= upper) return Step(x, lower);
  const long double a = (lower - p["loc"]) / scale;
  const long double b = (upper - p["loc"]) / scale;
  const long double width = (upper - lower) / scale;
  if (a > -1) return NormalShareAfter(a, (x - lower) / scale) / NormalShareAfter(a, width);
  if (b < 1) return 1 - NormalShareAfter(-b, (upper - x) / scale) / NormalShareAfter(-b, width);
  return (NormalBelow((x - p["loc"]) / scale) - NormalBelow(a)) / (NormalBelow(b) - NormalBelow(a));
}

long double Vonmises(long double x, long double mu, long double kappa) {
  if (std::abs(x) >= kPi) return Step(x, 0);
  const auto beyond = [&](long double angle) {
    return boost::math::quadrature::gauss<long double, 30>::integrate(
        [&](long double t) { return std::exp(-2 * kappa * std::sin(t / 2) * std::sin(t / 2)); },
        angle, std::min(kPi, angle + 10 / std::sqrt(kappa)));
  };
  const long double total = 2 * beyond(0);
  // Rises by 1 with each turn.
  const auto unwrapped = [&](long double angle) {
    const long double turns = std::round(angle / (2 * kPi));
    const long double rest = angle - turns * 2 * kPi;
    const long double tail = beyond(std::abs(rest)) / total;
    return turns + (rest < 0 ? tail : 1 - tail);
  };
  const long double mode = std::atan2(std::sin(mu), std::cos(mu));
  return std::clamp(unwrapped(x - mode) - unwrapped(-kPi - mode), 0.0L, 1.0L);
}

long double Wald(long double x, long double mean, long double scale) {
  if (x <= 0) return 0;
  const long double factor = std::sqrt(scale / x) / mean;
  const long double z = factor * (x - mean);
  return NormalBelow(z) +
         std::exp(-z * z / 2) / std::sqrt(2 * kPi) * MillsRatio(factor * (x + mean));
}

long double Weibull(long double x, long double shape, long double scale) {
  return shape == 0 || scale == 0 || x <= 0 ? Step(x, 0) : -std::expm1(-std::pow(x / scale, shape));
}

}  // namespace

Functions ContinuousFunctions() {
  using P = const Parameters&;
  using X = long double;
  return {
      {"beta", [](P p, X x) { return BetaBelow(p["a"], p["b"], x, 1 - x); }},
      {"chisquare", [](P p, X x) { return Gamma(x, p["df"] / 2, 2); }},
      {"erlang", [](P p, X x) { return Gamma(x, p["shape"], p["scale"]); }},
      {"exponential", [](P p, X x) { return Gamma(x, 1, p["scale"]); }},
      {"f", [](P p, X x) { return NoncentralF(p, x, 0); }},
      {"gamma", [](P p, X x) { return Gamma(x, p["shape"], p["scale"]); }},
      {"gumbel", [](P p, X x) { return Placed(p, x, Gumbel); }},
      {"laplace", [](P p, X x) { return Placed(p, x, Laplace); }},
      {"logistic", [](P p, X x) { return Placed(p, x, Logistic); }},
      {"lognormal",
       [](P p, X x) { return x > 0 ? Normal(std::log(x), p["mean"], p["sigma"]) : 0; }},
      {"noncentral_chisquare", NoncentralChisquare},
      {"noncentral_f", [](P p, X x) { return NoncentralF(p, x, p["nonc"]); }},
      {"normal", [](P p, X x) { return Normal(x, p["loc"], p["scale"]); }},
      {"pareto", [](P p, X x) { return Gamma(std::log1p(std::max(x, 0.0L)), 1, 1 / p["a"]); }},
      {"power", [](P p, X x) { return std::pow(std::clamp(x, 0.0L, 1.0L), p["a"]); }},
      {"random", [](P p, X x) { return Uniform(x, 0, 1, p); }},
      {"rayleigh", [](P p, X x) { return Weibull(x, 2, p["scale"] * std::sqrt(2.0L)); }},
      {"standard_cauchy", [](P, X x) { return std::atan2(1.0L, -x) / kPi; }},
      {"standard_exponential", [](P, X x) { return Gamma(x, 1, 1); }},
      {"standard_gamma", [](P p, X x) { return Gamma(x, p["shape"], 1); }},
      {"standard_normal", [](P, X x) { return NormalBelow(x); }},
      {"standard_t", [](P p, X x) { return StudentT(x, p["df"]); }},
      {"triangular", [](P p, X x) { return Triangular(x, p["left"], p["mode"], p["right"]); }},
      {"truncated_normal", TruncatedNormal},
      {"uniform", [](P p, X x) { return Uniform(x, p["low"], p["high"], p); }},
      {"vonmises", [](P p, X x) { return Vonmises(x, p["mu"], p["kappa"]); }},
      {"wald", [](P p, X x) { return Wald(x, p["mean"], p["scale"]); }},
      {"weibull", [](P p, X x) { return Weibull(x, p["a"], 1); }},
  };
}

}  // namespace variate::exact
