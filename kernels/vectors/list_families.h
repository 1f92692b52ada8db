// Checks the distributions that take lists or populations, and builds their tables.
#ifndef VARIATE_KERNELS_VECTORS_LIST_FAMILIES_H_
#define VARIATE_KERNELS_VECTORS_LIST_FAMILIES_H_

#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/argument_reader.h"
#include "kernels/job/feed.h"
#include "kernels/job/registry.h"
#include "kernels/vectors/vector_sampler.h"

namespace variate::vectors {

using Prepared = absl::StatusOr<DistributionRecipe>;

// In row_families.cc.
Prepared PrepareDirichlet(ArgumentReader& reader);
Prepared PrepareMultinomial(ArgumentReader& reader);
Prepared PrepareMultivariateHypergeometric(ArgumentReader& reader);
Prepared PrepareMultivariateNormal(ArgumentReader& reader);

// In item_families.cc.
Prepared PrepareCategorical(ArgumentReader& reader);
Prepared PrepareChoice(ArgumentReader& reader);
Prepared PreparePermutation(ArgumentReader& reader);

template <auto kPrepare>
Prepared OnPhilox(ArgumentReader& reader) {
  const DistributionSource& source = reader.source();
  if (source.feed.inverts()) return CannotInvert(source.name, source.feed);
  return kPrepare(reader);
}

struct ListFamily {
  std::string_view name;
  // The first is the default.
  Dtype dtypes[2];
  Prepared (*prepare)(ArgumentReader&);
};

inline constexpr ListFamily kListFamilies[] = {
    {"categorical", {Dtype::kInt64, Dtype::kInt32}, PrepareCategorical},
    {"choice", {Dtype::kInt64, Dtype::kInt32}, OnPhilox<PrepareChoice>},
    {"permutation", {Dtype::kInt64, Dtype::kInt32}, OnPhilox<PreparePermutation>},
    {"dirichlet", {Dtype::kFloat64, Dtype::kFloat32}, OnPhilox<PrepareDirichlet>},
    {"multinomial", {Dtype::kInt64, Dtype::kInt32}, OnPhilox<PrepareMultinomial>},
    {"multivariate_hypergeometric",
     {Dtype::kInt64, Dtype::kInt32},
     OnPhilox<PrepareMultivariateHypergeometric>},
    {"multivariate_normal",
     {Dtype::kFloat64, Dtype::kFloat32},
     OnPhilox<PrepareMultivariateNormal>},
};

// From 1 to `most` finite numbers, none below 0 and one above.
std::span<const double> ReadWeights(ArgumentReader& reader, std::string_view name, size_t most);

Picker WeightedPicker(std::span<const double> weights, std::vector<uint32_t>& cells);

template <typename Entry = std::byte>
VectorRecipe RecipeFor(const auto& sampler, Dtype dtype, double cost,
                       const std::vector<Entry>& table = {}) {
  const auto bytes = std::as_bytes(std::span(table));
  const auto copy = std::make_shared<std::vector<std::byte>>(bytes.begin(), bytes.end());
  return {.sampler = std::make_shared<VectorSampler>(VectorSampler{sampler}.Over(copy->data())),
          .field = {"", dtype, {sampler.size}},
          .cost = cost,
          .table = copy};
}

}  // namespace variate::vectors

#endif  // VARIATE_KERNELS_VECTORS_LIST_FAMILIES_H_
