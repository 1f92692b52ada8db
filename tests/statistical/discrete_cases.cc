#include <cmath>

#include "tests/kernels/backends.h"
#include "tests/statistical/fit_cases.h"

namespace variate {
namespace {

using enum Dtype;
using Cases = std::vector<FitCase>;

void AddIntegers(Cases& all) {
  const auto add = [&](absl::int128 low, absl::int128 high, Dtype dtype) {
    const double change = -1 - kOff * static_cast<double>(high - low);
    all.push_back(Varying(IntegersSource(low, high, dtype), "high", change));
  };
  add(1, 7, kUint32);
  add(-1000, 1000, kInt32);
  add(0, 4'000'000, kInt64);
  add(0, 3'000'000'000, kUint32);
  add(absl::int128(-6e18), absl::int128(6e18), kInt64);
  add(0, absl::int128(1e19), kUint64);
  add(0, absl::int128(1) << 64, kUint64);
  all.back().in_program = false;  // No type holds the bound.
}

void AddPoisson(Cases& all) {
  const auto add = [&](double lam, Dtype dtype) {
    all.push_back(Varying(Source("poisson", {{"lam", lam}}, dtype), "lam", -kOff * std::sqrt(lam)));
    if (lam == 10.7) all.back().gpu_count = 1'000'000'000'000;
  };
  for (const double lam : {0.001, 10.7, 31.9, 32.0, 1000.0, 131072.0, 131072.5, 2.1e9}) {
    add(lam, kInt32);
  }
  for (const double lam : {1.0, 5000.0, 1e6, 1e10, 1e17, 9.2e18}) add(lam, kInt64);
}

}  // namespace

Cases DiscreteCases() {
  Cases all;
  AddIntegers(all);
  AddPoisson(all);
  return all;
}

}  // namespace variate
