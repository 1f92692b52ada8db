// The distribution functions of the discrete distributions.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "client/exact/probability.h"
#include "client/exact/special_functions.h"

namespace variate::exact {
namespace {

long double Even(long double x, long double low, long double high) {
  return std::clamp((x - low) / (high - low), 0.0L, 1.0L);
}

long double Bits(const Parameters& p, long double x) {
  return Even(x, 0, std::ldexp(1.0L, static_cast<int>(8 * SizeOf(p.dtype))));
}

long double Integers(const Parameters& p, long double x) {
  const bool has_low = p.lists.contains("low");
  const bool has_high = p.lists.contains("high");
  return Even(x, has_low && has_high ? p["low"] : 0,
              p[has_high ? "high" : "low"] + (p.lists.contains("endpoint") ? p["endpoint"] : 0));
}

long double Poisson(const Parameters& p, long double x) {
  return x > 0 ? 1 - GammaBelow(x, p["lam"]) : 0;
}

long double Categorical(const Parameters& p, long double x) {
  const std::vector<long double>& weights = p.lists.at("p");
  const auto below = static_cast<ptrdiff_t>(std::clamp<long double>(x, 0, weights.size()));
  return std::accumulate(weights.begin(), weights.begin() + below, 0.0L) /
         std::accumulate(weights.begin(), weights.end(), 0.0L);
}

}  // namespace

Functions DiscreteFunctions() {
  return {
      {"bits", Bits},
      {"categorical", Categorical},
      {"integers", Integers},
      {"poisson", Poisson},
  };
}

}  // namespace variate::exact
