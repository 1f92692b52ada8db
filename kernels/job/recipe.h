// The part of preparing a job that all backends share.
#ifndef VARIATE_KERNELS_JOB_RECIPE_H_
#define VARIATE_KERNELS_JOB_RECIPE_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <typeinfo>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/job.h"
#include "kernels/job/packed_sampler.h"
#include "kernels/job/program_recipe.h"
#include "kernels/vectors/vector_recipe.h"
#include "variate/dtype.h"
#include "variate/reducers/binning.h"
#include "variate/reducers/column.h"

namespace variate {

struct SamplerRecipe {
  Dtype dtype = Dtype::kFloat64;
  // The sampler's place in `samplers::All`.
  int kernel = 0;
  const std::type_info* type = nullptr;
  // Declares the type, as in "variate/distributions/gamma.h".
  std::string header;
  int cost = 1;
  PackedSampler sampler = {};
  std::vector<uint32_t> cells;
  Feed feed = {};
};

struct SinkRecipe {
  bool reduces = false;
  Wanted wanted;
  Binning binning;
  // An array of the source's dtype, for `Binning::Slot`.
  std::vector<std::byte> thresholds;
};

// A checked job, as kernels need it.
struct Recipe {
  // All but the times.
  Plan::Facts FactsFor(const Job& job) const;

  std::variant<SamplerRecipe, ProgramRecipe, ArraySource, VectorRecipe> source;
  std::vector<Field> fields;
  // One for each field.
  std::vector<SinkRecipe> sinks;
};

absl::StatusOr<Recipe> MakeRecipe(const Job& job);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_RECIPE_H_
