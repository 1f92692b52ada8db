// Which sources an engine can feed.
#ifndef VARIATE_KERNELS_JOB_FEED_H_
#define VARIATE_KERNELS_JOB_FEED_H_

#include <string_view>

#include "absl/status/status.h"
#include "kernels/job/job.h"

namespace variate {

// INVALID_ARGUMENT, with the list of the distributions that invert.
absl::Status CannotInvert(std::string_view name, const Feed& feed);

// Whether `dimensions` suits the engine.
absl::Status CheckDimensions(const Feed& feed);

// Whether the feed can serve all the program's draws.
absl::Status CheckFeed(const program::Program& program, const Feed& feed);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_FEED_H_
