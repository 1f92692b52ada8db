#include <algorithm>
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
  for (const double lam :
       {0.001, 10.7, 15.9, 16.0, 1000.0, 4095.9, 4096.0, 131072.0, 131072.5, 2.1e9}) {
    add(lam, kInt32);
  }
  for (const double lam : {1.0, 5000.0, 1e6, 1e10, 1e17, 9.2e18}) add(lam, kInt64);
}

void AddBinomial(Cases& all) {
  const auto add = [&](double n, double p, Dtype dtype) {
    const double change = (p > 0.5 ? -kOff : kOff) * std::sqrt(p * (1 - p) / n);
    all.push_back(Varying(Source("binomial", {{"n", n}, {"p", p}}, dtype), "p", change));
  };
  add(1, 0.5, kInt32);
  add(63, 0.5, kInt64);
  add(64, 0.5, kInt32);
  add(100, 0.3, kInt32);
  add(100, 0.75, kInt64);
  add(1000, 0.999, kInt64);
  add(524'288, 0.5, kInt32);
  add(524'289, 0.5, kInt64);
  add(2'147'483'647, 1 - 1e-8, kInt32);
  add(1e12, 1 - 1e-11, kInt64);
  add(0x1p53 - 1, 1e-15, kInt32);
  add(0x1p53 - 1, 0.6, kInt64);
}

void AddHypergeometric(Cases& all) {
  const auto add = [&](double good, double bad, double taken, Dtype dtype) {
    const double change = kOff * std::sqrt(taken * (1 - taken / (good + bad)) * bad / good);
    const Arguments arguments = {{"ngood", good}, {"nbad", bad}, {"nsample", taken}};
    all.push_back(
        Varying(Source("hypergeometric", arguments, dtype), "nsample", -std::ceil(change)));
  };
  add(1, 1, 1, kInt64);
  add(5, 20, 22, kInt32);
  add(20, 5, 7, kInt64);
  add(127, 127, 127, kInt32);
  add(128, 128, 128, kInt64);
  add(700, 300, 900, kInt32);
  add(1'048'575, 1'048'575, 1'048'575, kInt32);
  add(1'048'576, 1'048'576, 1'048'576, kInt64);
  add(100, 9e15, 4e14, kInt32);
  add(6e15, 3e15, 1e15, kInt64);
}

void AddNegativeBinomial(Cases& all) {
  const auto add = [&](double n, double p, Dtype dtype) {
    const double change = -kOff * std::sqrt(n / (1 - p));
    all.push_back(Varying(Source("negative_binomial", {{"n", n}, {"p", p}}, dtype), "n", change));
  };
  add(0.05, 1e-15, kInt64);
  add(0.999, 0.3, kInt32);
  add(1, 0.0039, kInt32);
  add(1.2, 1e-7, kInt32);
  add(1.5, 0.0048, kInt64);
  add(5, 0.3, kInt64);
  add(1e12, 1 - 1e-11, kInt32);
  add(1e15, 2e-4, kInt64);
}

void AddOneParameter(Cases& all) {
  const auto add = [&](const char* name, const char* parameter, double value, double change,
                       Dtype dtype) {
    all.push_back(Varying(Source(name, {{parameter, value}}, dtype), parameter, change));
  };
  add("bernoulli", "p", 0.3, kOff / 2, kInt32);
  add("bernoulli", "p", 0.999, -kOff / 30, kInt64);
  for (const double p : {0.99, 0.1, 1 / 256.0, 0.0039, 0x1p-22, 4.7e-8}) {
    add("geometric", "p", p, kOff * p * std::sqrt(1 - p), kInt32);
  }
  for (const double p : {0.5, 1e-12, 1.1e-17}) add("geometric", "p", p, kOff * p, kInt64);
  add("logseries", "p", 0.01, 0.003, kInt64);
  add("logseries", "p", 0.9, -0.004, kInt32);
  add("logseries", "p", 1 - 5e-8, -1e-8, kInt32);
  add("logseries", "p", 1 - 0x1p-53, -0x1p-53, kInt64);
  for (const Dtype dtype : {kInt32, kInt64}) {
    add("zipf", "a", 1 + 0x1p-52, 0.005, dtype);
    add("zipf", "a", 1.1, 0.005, dtype);
  }
  add("zipf", "a", 2, kOff, kInt32);
  add("zipf", "a", 10, -1, kInt64);
}

// Each case again by inversion, if that is allowed.
void AddInversions(Cases& all) {
  for (FitCase inverted : Cases(all)) {
    inverted.name += " by inversion";
    inverted.source.feed.inversion = inverted.slightly_wrong.feed.inversion = true;
    inverted.in_program = false;
    inverted.gpu_count = FitCase().gpu_count;
    if (FastestCpu().Prepare({inverted.source, ValuesSink()}).ok()) all.push_back(inverted);
  }
}

}  // namespace

Cases DiscreteCases() {
  Cases all;
  AddIntegers(all);
  AddPoisson(all);
  AddBinomial(all);
  AddHypergeometric(all);
  AddNegativeBinomial(all);
  AddOneParameter(all);
  AddInversions(all);
  return all;
}

}  // namespace variate
