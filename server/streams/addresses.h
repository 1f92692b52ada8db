// Rules that hold for every address, whether or not a stream has it.
#ifndef VARIATE_SERVER_STREAMS_ADDRESSES_H_
#define VARIATE_SERVER_STREAMS_ADDRESSES_H_

#include <cstdint>

#include "absl/status/status.h"

namespace variate::server {

uint64_t SeedFromOs();

// Refuses a range that would wrap, with OUT_OF_RANGE.
absl::Status CheckRange(uint64_t offset, uint64_t count);

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_ADDRESSES_H_
