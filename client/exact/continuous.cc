// The distribution functions of the continuous distributions.
#include <algorithm>
#include <cmath>

#include "client/exact/probability.h"
#include "client/exact/special_functions.h"

namespace variate::exact {
namespace {

long double Step(long double x, long double value) { return x > value ? 1 : 0; }

// Like NumPy's, the values are evenly spaced: 2^24 or 2^53 of them.
long double Uniform(long double x, long double low, long double high, Dtype dtype) {
  if (low == high) return Step(x, low);
  const long double steps = dtype == Dtype::kFloat32 ? 0x1p24 : 0x1p53;
  return std::clamp(std::ceil((x - low) / (high - low) * steps) / steps, 0.0L, 1.0L);
}

long double Normal(long double x, long double mean, long double deviation) {
  return deviation == 0 ? Step(x, mean) : NormalBelow((x - mean) / deviation);
}

long double Gamma(long double x, long double shape, long double scale) {
  return shape == 0 || scale == 0 ? Step(x, 0) : GammaBelow(shape, x / scale);
}

}  // namespace

Functions ContinuousFunctions() {
  using P = const Parameters&;
  using X = long double;
  return {
      {"exponential", [](P p, X x) { return Gamma(x, 1, p["scale"]); }},
      {"gamma", [](P p, X x) { return Gamma(x, p["shape"], p["scale"]); }},
      {"lognormal",
       [](P p, X x) { return x > 0 ? Normal(std::log(x), p["mean"], p["sigma"]) : 0; }},
      {"normal", [](P p, X x) { return Normal(x, p["loc"], p["scale"]); }},
      {"uniform", [](P p, X x) { return Uniform(x, p["low"], p["high"], p.dtype); }},
  };
}

}  // namespace variate::exact
