#include <algorithm>
#include <cmath>

#include "tests/kernels/backends.h"
#include "tests/statistical/fit_cases.h"

namespace variate {
namespace {

using enum Dtype;

void AddCases(Dtype dtype, std::vector<FitCase>& all) {
  const auto add = [&](const char* name, const Arguments& arguments, const char* varied,
                       double spread) {
    all.push_back(Varying(Source(name, arguments, dtype), varied, kOff * spread));
  };
  const double huge = dtype == kFloat32 ? 0x1p100 : 0x1p1000;
  for (const auto& [low, width] : {std::pair(0.0, 1.0), {-3.0, 10.1}, {-huge, 2 * huge}}) {
    add("uniform", {{"low", low}, {"high", low + width}}, "high", -width);
  }
  for (const double scale : {1.0, 1 / huge, huge}) {
    add("normal", {{"loc", scale == 1 ? 0 : 3 * scale}, {"scale", scale}}, "scale", scale);
    if (scale == 1) all.back().gpu_count = 1'000'000'000'000;
    add("exponential", {{"scale", scale}}, "scale", scale);
  }
  for (const auto& [mean, sigma] : {std::pair(0.0, 1.0), {70.0, 0.05}, {-20.0, 4.0}}) {
    add("lognormal", {{"mean", mean}, {"sigma", sigma}}, "sigma", sigma);
  }
  for (const double shape : {0.01, 0.5, 0.999, 1.0, 2.5, 100.0, dtype == kFloat32 ? 1e4 : 1e15}) {
    add("gamma", {{"shape", shape}, {"scale", 2.0}}, "shape", std::min(shape, std::sqrt(shape)));
  }
}

}  // namespace

std::vector<FitCase> ContinuousCases() {
  std::vector<FitCase> all;
  AddCases(kFloat32, all);
  AddCases(kFloat64, all);
  return all;
}

}  // namespace variate
