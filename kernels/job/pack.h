// Turns a sampler into the recipe that backends run.
#ifndef VARIATE_KERNELS_JOB_PACK_H_
#define VARIATE_KERNELS_JOB_PACK_H_

#include <cstdint>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/job/recipe.h"
#include "kernels/job/samplers.h"

namespace variate {

// `header` declares the sampler, unless its distribution's does. `cells` default to the sampler's.
template <typename Sampler>
SamplerRecipe Pack(const Sampler& sampler, const char* header = nullptr,
                   std::vector<uint32_t> cells = {}) {
  SamplerRecipe recipe;
  recipe.dtype = kDtypeOf<typename Sampler::Value>;
  recipe.kernel = samplers::All::IndexOf<Sampler>();
  recipe.type = &typeid(Sampler);
  if (header != nullptr) recipe.header = absl::StrCat("variate/distributions/", header, ".h");
  recipe.cost = Sampler::kCost;
  std::memcpy(recipe.sampler.words, &sampler, sizeof(sampler));
  if constexpr (HasCells<Sampler>) {
    if (cells.empty()) cells.assign(sampler.cells, sampler.cells + sampler.cell_count());
  }
  recipe.cells = std::move(cells);
  return recipe;
}

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_PACK_H_
