#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "kernels/job/pack.h"
#include "kernels/vectors/list_families.h"
#include "variate/distributions/inverse_table.h"

namespace variate::vectors {
namespace {

// An item's key takes one of a sample's words, and a pick up to two.
constexpr int64_t kMaxOrdered = kRunWords;
constexpr int64_t kMaxPicks = kRunWords / 2;

// Picking again and again makes a subset if it takes fewer picks than a quarter of the items. These
// bounds keep it far from the end of a sample's words.
constexpr double kMostSubsetPicks = 1 << 25;
constexpr double kLeastFreeShare = 0x1p-10;

constexpr double kPickCost = 3;
constexpr double kKeyCost = 16;

int64_t MostItems(const ArgumentReader& reader) {
  const bool narrow = reader.population() == nullptr && reader.dtype() == Dtype::kInt32;
  return narrow ? int64_t{1} << 31 : std::numeric_limits<int64_t>::max();
}

Picker EvenPicker(int64_t items) {
  return Integers<int64_t>{0, items - 1}.WithSampler([](const auto& sampler) -> Picker {
    if constexpr (sizeof(sampler.size) == 4) {
      return {.kind = Picker::Kind::kNarrow, .narrow = sampler};
    } else {
      return {.kind = Picker::Kind::kWide, .wide = sampler};
    }
  });
}

template <typename T>
SamplerRecipe IndexOf(int64_t items, std::span<const double> weights, bool inverts) {
  if (weights.empty()) {
    return Integers<T>{0, static_cast<T>(items - 1)}.WithSampler(
        [](const auto& sampler) { return Pack(sampler, "integers"); });
  }
  if (inverts) {
    std::vector<uint32_t> cells;
    return Pack(samplers::InverseTable<T>::Build(weights, 0, cells), "inverse_table");
  }
  return Categorical<T>{weights}.WithTable([](const auto& sampler, std::vector<uint32_t>& cells) {
    return Pack(sampler, "categorical", std::move(cells));
  });
}

SamplerRecipe IndexOf(const ArgumentReader& reader, int64_t items,
                      std::span<const double> weights) {
  const bool inverts = reader.source().feed.inverts();
  return reader.dtype() == Dtype::kInt32 ? IndexOf<int32_t>(items, weights, inverts)
                                         : IndexOf<int64_t>(items, weights, inverts);
}

// The least share of the weight that is left when all but one item of a subset have been taken.
double FreeShare(int64_t items, std::span<const double> weights, int64_t size) {
  if (weights.empty()) return 1 - static_cast<double>(size - 1) / static_cast<double>(items);
  std::vector<double> sorted(weights.begin(), weights.end());
  std::nth_element(sorted.begin(), sorted.begin() + size - 1, sorted.end(), std::greater());
  const double edge = sorted[size - 1];
  const double largest = std::ranges::max(weights);
  // In the given order: that of `sorted` differs between libraries, and so would the rounding.
  double taken = 0;
  double all = 0;
  int64_t above = 0;
  for (const double weight : weights) {
    all += weight / largest;
    if (weight > edge) taken += weight / largest;
    above += weight > edge ? 1 : 0;
  }
  return 1 - (taken + static_cast<double>(size - 1 - above) * (edge / largest)) / all;
}

VectorRecipe RaceOf(Dtype dtype, std::span<const double> weights, uint32_t size) {
  const double top = Log(std::ranges::max(weights));
  std::vector<double> logarithms(weights.size());
  double range = 0;
  for (size_t i = 0; i < weights.size(); ++i) {
    logarithms[i] = Log(weights[i]) - top;
    if (weights[i] > 0) range = std::max(range, -logarithms[i]);
  }
  const Race race = {nullptr, static_cast<uint32_t>(weights.size()), size,
                     0x1p32 / (Race::kLatest - Race::kEarliest + range)};
  return RecipeFor(race, dtype, 2 * kKeyCost * race.items, logarithms);
}

VectorRecipe OrderOf(Dtype dtype, int64_t items, int64_t size) {
  const Order order = {static_cast<uint32_t>(items), static_cast<uint32_t>(size)};
  return RecipeFor(order, dtype, kKeyCost * order.items);
}

VectorRecipe From(const ArgumentReader& reader, VectorRecipe recipe) {
  if (const Array* array = reader.population()) recipe.population = array->buffer->bytes().data();
  return recipe;
}

}  // namespace

std::span<const double> ReadWeights(ArgumentReader& reader, std::string_view name, size_t most) {
  const std::span<const double> weights = reader.List(name, most);
  const auto bad = std::ranges::find_if_not(
      weights, [](double weight) { return weight >= 0 && std::isfinite(weight); });
  if (bad != weights.end()) {
    reader.RefuseElement(name, bad - weights.begin(), "be a finite number, at least 0");
  }
  if (std::ranges::count(weights, 0.0) == std::ssize(weights)) {
    reader.Refuse(name, "have one above 0");
  }
  return weights;
}

Picker WeightedPicker(std::span<const double> weights, std::vector<uint32_t>& cells) {
  return {.kind = Picker::Kind::kWeighted,
          .weighted = decltype(Picker::weighted)::Build(weights, cells)};
}

Prepared PrepareCategorical(ArgumentReader& reader) {
  const std::span<const double> weights = ReadWeights(reader, "p", kMaxCategories);
  ABSL_RETURN_IF_ERROR(reader.Finish());
  return IndexOf(reader, std::ssize(weights), weights);
}

Prepared PrepareChoice(ArgumentReader& reader) {
  const int64_t items = reader.Items("a", MostItems(reader));
  const bool is_vector = reader.Has("size");
  const int64_t size = is_vector ? reader.Whole("size", 1, kMaxPicks) : 1;
  const bool replaces = reader.Flag("replace") || size == 1;
  std::span<const double> weights;
  if (reader.Has("p")) {
    weights = ReadWeights(reader, "p", kMaxCategories);
    if (std::ssize(weights) != items) {
      reader.Refuse("p", absl::StrCat("have one for each of the ", items, " items"));
    }
  }
  if (const int64_t possible = items - std::ranges::count(weights, 0.0);
      !replaces && size > possible) {
    reader.Refuse("size", absl::StrCat("be at most the ", possible,
                                       " items that can be taken without replacement"));
  }
  ABSL_RETURN_IF_ERROR(reader.Finish());
  const Dtype dtype = reader.dtype();
  if (!is_vector && reader.population() == nullptr) return IndexOf(reader, items, weights);

  const auto count = static_cast<uint32_t>(size);
  const double free = replaces ? 1 : FreeShare(items, weights, size);
  const double picks = count / free;
  if (!replaces && (free < kLeastFreeShare ||
                    picks > std::min(static_cast<double>(items) / 4, kMostSubsetPicks))) {
    if (!weights.empty()) return From(reader, RaceOf(dtype, weights, count));
    if (items <= kMaxOrdered) return From(reader, OrderOf(dtype, items, size));
    reader.Refuse("size", "be at most 2^24 for a population of more than 2^28");
    return reader.Finish();
  }
  std::vector<uint32_t> cells;
  const Picker picker = weights.empty() ? EvenPicker(items) : WeightedPicker(weights, cells);
  if (!replaces) {
    const Subset subset = {picker, count, static_cast<uint32_t>(picks)};
    return From(reader, RecipeFor(subset, dtype, kKeyCost * std::max(picks, 32.0), cells));
  }
  if (is_vector) {
    return From(reader, RecipeFor(Picks{picker, count}, dtype, kPickCost * count, cells));
  }
  VectorRecipe recipe = RecipeFor(LonePick{picker}, dtype, 2 * kPickCost, cells);
  recipe.field.shape.clear();
  return From(reader, std::move(recipe));
}

Prepared PreparePermutation(ArgumentReader& reader) {
  const int64_t items = reader.Items("x", kMaxOrdered);
  ABSL_RETURN_IF_ERROR(reader.Finish());
  return From(reader, OrderOf(reader.dtype(), items, items));
}

}  // namespace variate::vectors
