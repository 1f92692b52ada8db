#include "kernels/job/registry.h"

#include <algorithm>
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
#include "kernels/job/pack.h"
#include "kernels/vectors/list_families.h"

namespace variate {
namespace {

// Where another library fixes the bits of an engine's uniform numbers, these are the same.
template <typename T>
SamplerRecipe PackInverse(const samplers::Uniform<T>& sampler, const DistributionSource& source) {
  if (source.feed.engine != (sizeof(T) == 4 ? Engine::kXorwow : Engine::kSobol))
    return Pack(sampler);
  return Pack(samplers::WordUniform<T>::Of(sampler), "word_uniform");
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
    if (!reader.builds()) return SamplerRecipe();
    return distribution.WithInverseSampler(
        [&](const auto& sampler) { return PackInverse(sampler, source); });
  } else {
    return CannotInvert(source.name, source.feed);
  }
}

// One distribution in one dtype.
struct Form {
  Dtype dtype;
  std::function<absl::StatusOr<DistributionRecipe>(ArgumentReader&)> prepare;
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
  reader.Refuse(CheckIntegers(kDtypeOf<T>, lowest, highest, upper));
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
    for (const vectors::ListFamily& family : vectors::kListFamilies) {
      for (const Dtype dtype : family.dtypes) forms[family.name].push_back({dtype, family.prepare});
    }
    return forms;
  }());
  return *kRegistry;
}

}  // namespace

bool BuildsLongTable(const DistributionSource& source) {
  // The length of an inversion's table shows only while it is built.
  bool inverts_by_table = false;
  ForEachForm([&](const auto& family, auto form) {
    if constexpr (requires { decltype(form)::type::kInvertsByTable; }) {
      inverts_by_table |= source.feed.inverts() && family.name == source.name;
    }
  });
  return inverts_by_table || std::ranges::any_of(source.lists, [](const auto& list) {
           return list.second->size() > kBriefListNumbers;
         });
}

Refusal CheckIntegers(Dtype dtype, absl::int128 lowest, absl::int128 highest, const char* upper) {
  if (highest < lowest) return {upper, "leave at least one value above the lower bound"};
  return VisitDtype(dtype, [&]<typename T>(T) -> Refusal {
    constexpr const char* kFit = "keep the values within the dtype's range";
    if constexpr (Integer<T>) {
      if (lowest < std::numeric_limits<T>::min()) return {"low", kFit};
      if (highest > std::numeric_limits<T>::max()) return {upper, kFit};
    }
    return {};
  });
}

absl::StatusOr<DistributionRecipe> PrepareDistribution(const DistributionSource& source,
                                                       bool builds) {
  std::vector<std::string_view> allowed;
  const auto found = Registry().find(source.name);
  if (found == Registry().end()) {
    for (const auto& [name, forms] : Registry()) allowed.push_back(name);
    return absl::InvalidArgumentError(absl::StrCat(
        "distribution ", source.name, " is unknown: it must be ", absl::StrJoin(allowed, ", ")));
  }
  std::vector<Form> forms = found->second;
  if (source.population) forms = {{source.population->dtype, forms.front().prepare}};
  const Dtype dtype = source.dtype.value_or(forms.front().dtype);
  for (const Form& form : forms) {
    if (form.dtype == dtype) {
      ArgumentReader reader(source, dtype, builds);
      absl::StatusOr<DistributionRecipe> recipe = form.prepare(reader);
      auto* sampler = recipe.ok() ? std::get_if<SamplerRecipe>(&*recipe) : nullptr;
      if (sampler != nullptr && sampler->header.empty()) {
        sampler->header = absl::StrCat("variate/distributions/", source.name, ".h");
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
