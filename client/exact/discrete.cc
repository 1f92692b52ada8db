// The distribution functions of the discrete distributions.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "boost/math/special_functions/expint.hpp"
#include "client/exact/probability.h"
#include "client/exact/special_functions.h"

namespace variate::exact {
namespace {

long double Even(long double x, long double low, long double high) {
  return low < high ? std::clamp((x - low) / (high - low), 0.0L, 1.0L) : NAN;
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

long double Bernoulli(const Parameters& p, long double x) {
  return x < 1 ? 0 : x > 1 ? 1 : 1 - p["p"];
}

long double Binomial(const Parameters& p, long double x) {
  return x < 1 ? 0 : x > p["n"] ? 1 : BetaBelow(p["n"] - x + 1, x, 1 - p["p"], p["p"]);
}

long double Geometric(const Parameters& p, long double x) {
  return x > 1 ? -std::expm1((x - 1) * std::log1p(-p["p"])) : 0;
}

long double NegativeBinomial(const Parameters& p, long double x) {
  return x > 0 ? BetaBelow(p["n"], x, p["p"], 1 - p["p"]) : 0;
}

// Adds up the probabilities from the mode outward, or takes Edgeworth's series where they are many.
long double Hypergeometric(const Parameters& p, long double x) {
  const long double good = p["ngood"];
  const long double bad = p["nbad"];
  const long double taken = p["nsample"];
  const long double all = good + bad;
  if (x <= std::max(taken - bad, 0.0L)) return 0;
  if (x > std::min(good, taken)) return 1;
  const long double mean = good * taken / all;
  const long double deviation = std::sqrt(mean * bad / all * (all - taken) / (all - 1));
  if (deviation > 3000) {
    return NearlyNormalBelow((x - 0.5L - mean) / deviation,
                             (bad - good) * (all - 2 * taken) / all / (all - 2) / deviation);
  }
  const auto ratio = [&](long double k) {
    return (good - k) * (taken - k) / ((k + 1) * (bad - taken + k + 1));
  };
  const long double mode = std::floor((good + 1) * (taken + 1) / (all + 2));
  long double sums[2] = {};
  long double k = mode;
  long double mass = 1;
  while (mass > 1e-30L) {
    sums[k < x] += mass;
    mass *= ratio(k++);
  }
  k = mode;
  mass = 1;
  while ((mass /= ratio(--k)) > 1e-30L) sums[k < x] += mass;
  return sums[1] / (sums[0] + sums[1]);
}

// The sum of term(k) for k from 1 to before x. From 1000 on it is Euler and Maclaurin's, for which
// `integral` is one of the term, and `decay` is the term's derivative over the term.
long double SumBelow(long double x, auto term, auto integral, auto decay) {
  constexpr int kAdded = 1000;
  long double sum = 0;
  int k = 1;
  for (; k < x && k < kAdded; ++k) sum += term(k);
  const auto up_to = [&](long double end) {
    return integral(end) + term(end) * (decay(end) / 12 - 0.5L);
  };
  return x > kAdded && term(k) > 0 ? sum + (up_to(x) - up_to(kAdded)) : sum;
}

long double Logseries(const Parameters& p, long double x) {
  if (p["p"] == 0) return x > 1 ? 1 : 0;
  const long double rate = -std::log(p["p"]);
  return SumBelow(
             x, [&](long double k) { return std::exp(-rate * k) / k; },
             [&](long double k) { return -boost::math::expint(1, rate * k); },
             [&](long double k) { return -rate - 1 / k; }) /
         -std::log1p(-p["p"]);
}

// Given that the dtype holds the value.
long double Zipf(const Parameters& p, long double x) {
  const long double a = p["a"];
  const auto sum_below = [&](long double end) {
    return SumBelow(
        end, [&](long double k) { return std::exp(-a * std::log(k)); },
        [&](long double k) { return std::expm1((1 - a) * std::log(k)) / (1 - a); },
        [&](long double k) { return -a / k; });
  };
  const long double end = p.dtype == Dtype::kInt32 ? 0x1p31L : 0x1p63L;
  return sum_below(std::min(x, end)) / sum_below(end);
}

long double Categorical(const Parameters& p, long double x) {
  const std::vector<long double>& weights = p.lists.at("p");
  if (std::ranges::min(weights) < 0) return NAN;
  const auto below = static_cast<ptrdiff_t>(std::clamp<long double>(x, 0, weights.size()));
  return std::accumulate(weights.begin(), weights.begin() + below, 0.0L) /
         std::accumulate(weights.begin(), weights.end(), 0.0L);
}

}  // namespace

Functions DiscreteFunctions() {
  return {
      {"bernoulli", Bernoulli},
      {"binomial", Binomial},
      {"bits", Bits},
      {"categorical", Categorical},
      {"geometric", Geometric},
      {"hypergeometric", Hypergeometric},
      {"integers", Integers},
      {"logseries", Logseries},
      {"negative_binomial", NegativeBinomial},
      {"poisson", Poisson},
      {"zipf", Zipf},
  };
}

}  // namespace variate::exact
