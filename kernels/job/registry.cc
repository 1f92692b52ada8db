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
#include "kernels/job/feed.h"
#include "kernels/job/samplers.h"

namespace variate {
namespace {

template <typename Sampler>
SamplerRecipe Pack(const Sampler& sampler) {
  SamplerRecipe recipe;
  recipe.dtype = kDtypeOf<typename Sampler::Value>;
  recipe.kernel = samplers::All::IndexOf<Sampler>();
  recipe.type = &typeid(Sampler);
  recipe.cost = Sampler::kCost;
  std::memcpy(recipe.sampler.words, &sampler, sizeof(sampler));
  if constexpr (HasCells<Sampler>) {
    recipe.cells.assign(sampler.cells, sampler.cells + sampler.cell_count());
  }
  return recipe;
}

// Where another library fixes the bits of an engine's uniform numbers, these are the same.
template <typename T>
SamplerRecipe PackInverse(const samplers::Uniform<T>& sampler, const DistributionSource& source) {
  if (source.feed.engine != (sizeof(T) == 4 ? Engine::kXorwow : Engine::kSobol))
    return Pack(sampler);
  SamplerRecipe recipe = Pack(samplers::WordUniform<T>::Of(sampler));
  recipe.header = "variate/distributions/word_uniform.h";
  return recipe;
}

SamplerRecipe PackInverse(const auto& sampler, const DistributionSource& /*source*/) {
  return Pack(sampler);
}

template <typename Distribution>
absl::StatusOr<SamplerRecipe> Prepare(const Distribution& distribution, ArgumentReader& reader) {
  const DistributionSource& source = reader.source();
  reader.Refuse(distribution.Check());
  if (absl::Status status = reader.Finish(); !status.ok()) return status;
  if (!source.feed.inverts()) {
    return distribution.WithSampler([](const auto& sampler) { return Pack(sampler); });
  }
  if constexpr (requires { distribution.CheckInversion(); }) {
    reader.Refuse(distribution.CheckInversion());
    if (absl::Status status = reader.Finish(); !status.ok()) return status;
  }
  if constexpr (Invertible<Distribution>) {
    return distribution.WithInverseSampler(
        [&](const auto& sampler) { return PackInverse(sampler, source); });
  } else {
    return CannotInvert(source.name, source.feed);
  }
}

// One distribution in one dtype.
struct Form {
  Dtype dtype;
  std::function<absl::StatusOr<SamplerRecipe>(ArgumentReader&)> prepare;
};

// NumPy's rules for the bounds.
template <typename T>
absl::StatusOr<SamplerRecipe> PrepareIntegers(ArgumentReader& reader) {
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

template <typename Distribution>
Form FormOf(const auto& family) {
  using T = typename Distribution::Value;
  if constexpr (kSame<Distribution, Integers<T>>) {
    return {kDtypeOf<T>, PrepareIntegers<T>};
  } else {
    return {kDtypeOf<T>, [&family](ArgumentReader& reader) {
              const auto read = [&](const auto&... each) {
                return Distribution{reader.Real(each.name)...};
              };
              return Prepare(std::apply(read, family.parameters), reader);
            }};
  }
}

// The first form of each is its default.
const auto& Registry() {
  using Forms = std::map<std::string_view, std::vector<Form>>;
  static const absl::NoDestructor<Forms> kRegistry([] {
    Forms forms;
    ForEachForm([&](const auto& family, auto form) {
      forms[family.name].push_back(FormOf<typename decltype(form)::type>(family));
    });
    return forms;
  }());
  return *kRegistry;
}

}  // namespace

absl::StatusOr<SamplerRecipe> PrepareDistribution(const DistributionSource& source) {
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
      absl::StatusOr<SamplerRecipe> recipe = form.prepare(reader);
      if (recipe.ok() && recipe->header.empty()) {
        recipe->header = absl::StrCat("variate/distributions/", source.name, ".h");
      }
      return recipe;
    }
    allowed.push_back(NameOf(form.dtype));
  }
  return absl::InvalidArgumentError(absl::StrCat(source.name, ": dtype = ", NameOf(dtype),
                                                 " is not allowed: it must be ",
                                                 absl::StrJoin(allowed, " or ")));
}

}  // namespace variate
