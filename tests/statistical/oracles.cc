#include "tests/statistical/oracles.h"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <format>
#include <numbers>
#include <numeric>

#include "tests/kernels/backends.h"

namespace variate {
namespace {

using enum Dtype;

constexpr double kOff = 0.02;

long double NormalBelow(long double z) { return std::erfc(-z / std::sqrt(2.0L)) / 2; }

// Boost's series takes too long at the largest shapes. There, Edgeworth's is right to 1 / shape.
long double GammaBelow(long double shape, long double x) {
  if (x <= 0) return 0;
  const long double z = (x - shape) / std::sqrt(shape);
  if (z > 1000 && x > 1000) return 1;
  if (shape < 1e9) return shape > 100 && z < -40 ? 0 : boost::math::gamma_p(shape, x);
  const long double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi_v<long double>);
  return NormalBelow(z) - density * (z * z - 1) / (3 * std::sqrt(shape));
}

Oracle Varying(DistributionSource source, const std::string& parameter, double change,
               std::function<long double(long double)> below) {
  std::string name = std::format("{} {}", source.name, NameOf(source.dtype.value_or(kFloat64)));
  for (const auto& [key, value] : source.arguments) {
    name += std::format(" {}={}", key, std::get<double>(value));
  }
  DistributionSource wrong = source;
  std::get<double>(wrong.arguments[parameter]) += change;
  return {name, std::move(source), std::move(wrong), std::move(below)};
}

void AddReals(Dtype dtype, std::vector<Oracle>& all) {
  const double huge = dtype == kFloat32 ? 0x1p100 : 0x1p1000;
  for (const auto& [low, width] : {std::pair(0.0, 1.0), {-3.0, 10.1}, {-huge, 2 * huge}}) {
    // Like NumPy's, the values are evenly spaced: 2^24 or 2^53 of them.
    const long double steps = dtype == kFloat32 ? 0x1p24 : 0x1p53;
    const auto below = [=](long double x) {
      return std::clamp(std::ceil((x - low) / width * steps) / steps, 0.0L, 1.0L);
    };
    all.push_back(Varying(Source("uniform", {{"low", low}, {"high", low + width}}, dtype), "high",
                          -kOff * width, below));
  }
  for (const double scale : {1.0, 1 / huge, huge}) {
    const double loc = scale == 1 ? 0 : 3 * scale;
    all.push_back(Varying(Source("normal", {{"loc", loc}, {"scale", scale}}, dtype), "scale",
                          kOff * scale,
                          [=](long double x) { return NormalBelow((x - loc) / scale); }));
    all.push_back(Varying(Source("exponential", {{"scale", scale}}, dtype), "scale", kOff * scale,
                          [=](long double x) { return x > 0 ? -std::expm1(-x / scale) : 0; }));
  }
  for (const auto& [mean, sigma] : {std::pair(0.0, 1.0), {70.0, 0.05}, {-20.0, 4.0}}) {
    all.push_back(Varying(
        Source("lognormal", {{"mean", mean}, {"sigma", sigma}}, dtype), "sigma", kOff * sigma,
        [=](long double x) { return x > 0 ? NormalBelow((std::log(x) - mean) / sigma) : 0; }));
  }
  for (const double shape : {0.01, 0.5, 0.999, 1.0, 2.5, 100.0, dtype == kFloat32 ? 1e4 : 1e15}) {
    all.push_back(Varying(Source("gamma", {{"shape", shape}, {"scale", 2.0}}, dtype), "shape",
                          kOff * std::min(shape, std::sqrt(shape)),
                          [=](long double x) { return GammaBelow(shape, x / 2); }));
  }
}

void AddIntegers(absl::int128 low, absl::int128 high, Dtype dtype, std::vector<Oracle>& all) {
  const auto size = static_cast<long double>(high - low);
  all.push_back(
      {std::format("integers {} {}", NameOf(dtype), size), IntegersSource(low, high, dtype),
       IntegersSource(low, high - 1 - absl::int128(kOff * size), dtype), [=](long double x) {
         return std::clamp((std::ceil(x) - static_cast<long double>(low)) / size, 0.0L, 1.0L);
       }});
}

void AddPoisson(double lam, Dtype dtype, std::vector<Oracle>& all) {
  all.push_back(
      Varying(Source("poisson", {{"lam", lam}}, dtype), "lam", -kOff * std::sqrt(lam),
              [=](long double x) { return x > 0 ? 1 - GammaBelow(std::ceil(x), lam) : 0; }));
}

}  // namespace

std::vector<Oracle> Oracles() {
  std::vector<Oracle> all;
  AddReals(kFloat32, all);
  AddReals(kFloat64, all);
  AddIntegers(1, 7, kUint32, all);
  AddIntegers(-1000, 1000, kInt32, all);
  AddIntegers(0, 4'000'000, kInt64, all);
  AddIntegers(0, 3'000'000'000, kUint32, all);
  AddIntegers(absl::int128(-6e18), absl::int128(6e18), kInt64, all);
  AddIntegers(0, absl::int128(1) << 64, kUint64, all);
  for (const double lam : {0.001, 10.7, 31.9, 32.0, 1000.0, 131072.0, 131072.5, 2.1e9}) {
    AddPoisson(lam, kInt32, all);
  }
  for (const double lam : {1.0, 5000.0, 1e6, 1e10, 1e17, 9.2e18}) AddPoisson(lam, kInt64, all);
  return all;
}

double ChiSquareTail(std::span<const uint64_t> counts, std::span<const long double> probabilities) {
  constexpr long double kLeastExpected = 50;
  const auto total = static_cast<long double>(std::reduce(counts.begin(), counts.end()));
  long double statistic = 0;
  long double left = total;
  long double observed = 0;
  long double expected = 0;
  int pools = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    observed += counts[i];
    expected += total * probabilities[i];
    left -= total * probabilities[i];
    if (i + 1 == counts.size() || (expected >= kLeastExpected && left >= kLeastExpected)) {
      statistic += std::pow(observed - expected, 2) / expected;
      observed = expected = 0;
      ++pools;
    }
  }
  return 1 - GammaBelow((pools - 1) / 2.0L, statistic / 2);
}

}  // namespace variate
