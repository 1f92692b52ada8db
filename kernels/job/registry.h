// Finds a distribution by its name and checks its arguments.
#ifndef VARIATE_KERNELS_JOB_REGISTRY_H_
#define VARIATE_KERNELS_JOB_REGISTRY_H_

#include <variant>

#include "absl/status/statusor.h"
#include "kernels/job/job.h"
#include "kernels/job/recipe.h"

namespace variate {

using DistributionRecipe = std::variant<SamplerRecipe, VectorRecipe>;

// Unless it `builds`, only the status has a meaning, and an inversion's table is spared.
absl::StatusOr<DistributionRecipe> PrepareDistribution(const DistributionSource& source,
                                                       bool builds = true);

// Whether preparing it may take longer than `Effort::kBrief` allows.
bool BuildsLongTable(const DistributionSource& source);

// For `integers` from `lowest` to `highest`. `upper` names the parameter that gave the upper bound.
Refusal CheckIntegers(Dtype dtype, absl::int128 lowest, absl::int128 highest, const char* upper);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_REGISTRY_H_
