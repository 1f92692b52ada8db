// The edges of a histogram, and their form for kernels.
#ifndef VARIATE_KERNELS_JOB_HISTOGRAM_H_
#define VARIATE_KERNELS_JOB_HISTOGRAM_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "kernels/job/job.h"
#include "kernels/job/recipe.h"

namespace variate {

// The counts that each column's histogram keeps: its bins and three more. Zero without one.
uint32_t SlotsOf(const StatisticsSink& sink);

// For even bins, the same numbers as `numpy.linspace(low, high, count + 1)`.
std::vector<double> Edges(const StatisticsSink& sink);

// Checks the bins, and sets the binning and the thresholds of `recipe`.
absl::Status PrepareHistogram(const StatisticsSink& sink, Dtype dtype, SinkRecipe& recipe);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_HISTOGRAM_H_
