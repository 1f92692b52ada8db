// Checks what a reduction asks for, and puts it as kernels need it.
#ifndef VARIATE_KERNELS_JOB_SINKS_H_
#define VARIATE_KERNELS_JOB_SINKS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/job.h"
#include "kernels/job/recipe.h"

namespace variate {

// Whether a `Summary` and even bins give all that the sink asks for, so that it needs no sweeps.
bool CanFuse(const StatisticsSink& sink);

// One for each field.
absl::StatusOr<std::vector<SinkRecipe>> PrepareSinks(const StatisticsSink& sink,
                                                     std::span<const Field> fields);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_SINKS_H_
