// Finds a distribution by its name and checks its arguments.
#ifndef VARIATE_KERNELS_JOB_REGISTRY_H_
#define VARIATE_KERNELS_JOB_REGISTRY_H_

#include "absl/status/statusor.h"
#include "kernels/job/job.h"
#include "kernels/job/recipe.h"

namespace variate {

absl::StatusOr<SamplerRecipe> PrepareDistribution(const DistributionSource& source);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_REGISTRY_H_
