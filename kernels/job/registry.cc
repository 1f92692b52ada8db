#include "kernels/job/registry.h"

#include <cstring>
#include <functional>
#include <limits>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/job/argument_reader.h"

namespace variate {
namespace {

template <typename Sampler>
SourceRecipe Pack(const Sampler& sampler) {
  SourceRecipe recipe;
  recipe.dtype = kDtypeOf<typename Sampler::Value>;
  recipe.kernel = samplers::All::IndexOf<Sampler>();
  recipe.cost = Sampler::kCost;
  std::memcpy(recipe.sampler.words, &sampler, sizeof(sampler));
  if constexpr (Sampler::kTable == Table::kAliasCells) {
    recipe.cells.assign(sampler.cells, sampler.cells + sampler.mask + 1);
  }
  return recipe;
}

template <typename Distribution>
absl::StatusOr<SourceRecipe> Prepare(const Distribution& distribution, ArgumentReader& reader) {
  reader.Refuse(distribution.Check());
  if (absl::Status status = reader.Finish(); !status.ok()) return status;
  return distribution.WithSampler([](const auto& sampler) { return Pack(sampler); });
}

// One distribution in one dtype.
struct Form {
  Dtype dtype;
  std::function<absl::StatusOr<SourceRecipe>(ArgumentReader&)> prepare;
};

// The forms of a distribution whose members are the named real parameters, in order.
template <template <typename> typename Distribution, typename... T, typename... Name>
std::vector<Form> WithReals(Name... names) {
  const auto form = [=]<typename Value>(Value) {
    return Form{kDtypeOf<Value>, [=](ArgumentReader& reader) {
                  return Prepare(Distribution<Value>{reader.Real(names)...}, reader);
                }};
  };
  return {form(T{})...};
}

// NumPy's rules for the bounds.
template <typename T>
absl::StatusOr<SourceRecipe> PrepareIntegers(ArgumentReader& reader) {
  const std::optional<absl::int128> low = reader.Integer("low");
  const std::optional<absl::int128> high = reader.Integer("high");
  const bool endpoint = reader.Flag("endpoint");
  const char* upper = high || !low ? "high" : "low";
  if (!low && !high) reader.Refuse({upper, "be given"});
  const absl::int128 lowest = high ? low.value_or(0) : 0;
  const absl::int128 highest = high.value_or(low.value_or(0)) - (endpoint ? 0 : 1);
  if (highest < lowest) reader.Refuse({upper, "leave at least one value above the lower bound"});
  constexpr const char* kFit = "keep the values within the dtype's range";
  if (lowest < std::numeric_limits<T>::min()) reader.Refuse({"low", kFit});
  if (highest > std::numeric_limits<T>::max()) reader.Refuse({upper, kFit});
  return Prepare(Integers<T>{static_cast<T>(lowest), static_cast<T>(highest)}, reader);
}

template <typename... T>
std::vector<Form> IntegerForms() {
  return {{kDtypeOf<T>, PrepareIntegers<T>}...};
}

// The first form of each is its default.
const auto& Registry() {
  static const absl::NoDestructor<std::map<std::string_view, std::vector<Form>>> kRegistry({
      {"bits", WithReals<Bits, uint64_t, uint32_t>()},
      {"exponential", WithReals<Exponential, double, float>("scale")},
      {"gamma", WithReals<Gamma, double, float>("shape", "scale")},
      {"integers", IntegerForms<int64_t, int32_t, uint64_t, uint32_t>()},
      {"lognormal", WithReals<Lognormal, double, float>("mean", "sigma")},
      {"normal", WithReals<Normal, double, float>("loc", "scale")},
      {"poisson", WithReals<Poisson, int64_t, int32_t>("lam")},
      {"uniform", WithReals<Uniform, double, float>("low", "high")},
  });
  return *kRegistry;
}

}  // namespace

absl::StatusOr<SourceRecipe> PrepareDistribution(const DistributionSource& source) {
  std::vector<std::string_view> allowed;
  const auto found = Registry().find(source.name);
  if (found == Registry().end()) {
    for (const auto& [name, forms] : Registry()) allowed.push_back(name);
    return absl::InvalidArgumentError(absl::StrCat(
        "distribution ", source.name, " is unknown: it must be ", absl::StrJoin(allowed, ", ")));
  }
  const Dtype dtype = source.dtype.value_or(found->second.front().dtype);
  for (const Form& form : found->second) {
    if (form.dtype == dtype) {
      ArgumentReader reader(source, dtype);
      return form.prepare(reader);
    }
    allowed.push_back(NameOf(form.dtype));
  }
  return absl::InvalidArgumentError(absl::StrCat(source.name, ": dtype = ", NameOf(dtype),
                                                 " is not allowed: it must be ",
                                                 absl::StrJoin(allowed, " or ")));
}

}  // namespace variate
