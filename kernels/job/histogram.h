// The edges of a histogram, and their form for kernels.
#ifndef VARIATE_KERNELS_JOB_HISTOGRAM_H_
#define VARIATE_KERNELS_JOB_HISTOGRAM_H_

#include <vector>

#include "absl/status/status.h"
#include "kernels/job/job.h"
#include "kernels/job/recipe.h"

namespace variate {

// The same numbers as `numpy.linspace(low, high, count + 1)`.
std::vector<double> Edges(const EvenBins& bins);

// Checks the bins, and sets the sink's binning and thresholds.
absl::Status PrepareHistogram(const EvenBins& bins, Dtype dtype, SinkRecipe& sink);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_HISTOGRAM_H_
