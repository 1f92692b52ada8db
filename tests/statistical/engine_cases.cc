#include "tests/kernels/backends.h"
#include "tests/statistical/fit_cases.h"

namespace variate {

// Sobol points are not independent, so a fit says nothing of them.
std::vector<FitCase> EngineCases() {
  std::vector<FitCase> all;
  const auto add = [&](const DistributionSource& source, const std::string& parameter,
                       double change) {
    FitCase& each = all.emplace_back(Varying(source, parameter, change));
    each.name += " on XORWOW";
    each.address.engine = each.source.feed.engine = each.slightly_wrong.feed.engine =
        Engine::kXorwow;
    each.below = OracleOf(each.source);
    each.in_program = false;
  };
  for (const Dtype dtype : {Dtype::kFloat32, Dtype::kFloat64}) {
    add(Source("uniform", {{"low", -1.0}, {"high", 1.0}}, dtype), "high", -kOff);
    add(Source("normal", {{"loc", 0.0}, {"scale", 1.0}}, dtype), "loc", kOff);
  }
  add(Source("poisson", {{"lam", 10.7}}, Dtype::kInt32), "lam", 4 * kOff);
  return all;
}

}  // namespace variate
