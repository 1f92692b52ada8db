// The marginals of vectors. vector_laws_test.cc has their joint laws.
#include <string>
#include <utility>

#include "tests/kernels/golden_cases.h"
#include "tests/kernels/vectors/sources.h"
#include "tests/statistical/fit_cases.h"

namespace variate {
namespace {

FitCase Marginal(const std::string& name, const DistributionSource& source,
                 const DistributionSource& wrong, size_t column, exact::Below below) {
  return {.name = name,
          .source = source,
          .slightly_wrong = wrong,
          .below = std::move(below),
          .address = {.seed = Digest(std::as_bytes(std::span(name)))},
          .column = column,
          .gpu_count = 1'000'000'000};
}

exact::Below Of(const std::string& name, const Arguments& arguments) {
  return OracleOf(Source(name, arguments));
}

FitCase Categories(size_t size, Dtype dtype, bool inversion) {
  const auto source = [&](double tilt) {
    DistributionSource made = As(dtype, CategoricalOf(Tabulated(size, [&](size_t i) {
                                   return i % 5 * (2 * i < size ? 1 : 1 + tilt);
                                 })));
    made.feed.inversion = inversion;
    return made;
  };
  exact::Parameters parameters;
  const Reals weights = *source(0).lists.at("p");
  parameters.lists["p"].assign(weights.begin(), weights.end());
  return Marginal("categorical of " + std::to_string(size), source(0), source(2 * kOff), 0,
                  exact::ProbabilityBelow("categorical", parameters));
}

}  // namespace

std::vector<FitCase> VectorCases() {
  using enum Dtype;
  const auto whole = [](int64_t number) { return absl::int128(number); };
  return {
      Categories(1000, kInt32, false),
      Categories(4096, kInt64, false),
      Categories(30, kInt64, true),
      Marginal("dirichlet", DirichletOf({1, 2, 3}), DirichletOf({1, 2.04, 3}), 1,
               Of("beta", {{"a", 2.0}, {"b", 4.0}})),
      Marginal("dirichlet of small alphas", As(kFloat32, DirichletOf({0.2, 0.5})),
               As(kFloat32, DirichletOf({0.21, 0.5})), 0, Of("beta", {{"a", 0.2}, {"b", 0.5}})),
      Marginal("dirichlet of mixed alphas", DirichletOf({1e6, 0.3}), DirichletOf({1e6, 0.31}), 1,
               Of("beta", {{"a", 0.3}, {"b", 1e6}})),
      Marginal("multinomial", MultinomialOf(1'000'000, {0.9, 0.03, 0.07}),
               MultinomialOf(1'000'000, {0.9, 0.030004, 0.07}), 1,
               Of("binomial", {{"n", whole(1'000'000)}, {"p", 0.03}})),
      Marginal("multivariate_hypergeometric", ColorsOf({500, 3000, 1500}, 1000),
               ColorsOf({500, 3000, 1502}, 1000), 2,
               Of("hypergeometric",
                  {{"ngood", whole(1500)}, {"nbad", whole(3500)}, {"nsample", whole(1000)}})),
      Marginal("multivariate_normal", As(kFloat32, NormalOf({0, 5}, {1, -1.5, -1.5, 4})),
               As(kFloat32, NormalOf({0, 5}, {1, -1.5, -1.5, 4.12})), 1,
               Of("normal", {{"loc", 5.0}, {"scale", 2.0}})),
  };
}

}  // namespace variate
