// Rules that hold for every address, whether or not a stream has it.
#ifndef VARIATE_SERVER_STREAMS_ADDRESSES_H_
#define VARIATE_SERVER_STREAMS_ADDRESSES_H_

#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "variate/address.h"

namespace variate::server {

uint64_t SeedFromOs();

// Refuses a range that would wrap, with OUT_OF_RANGE.
absl::Status CheckRange(const Address& first, uint64_t count);

// The start of a sequence. Without a seed it takes one from the OS, if the engine has any.
absl::StatusOr<Address> StartOf(Engine engine, std::optional<uint64_t> seed, uint32_t subsequence);

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_ADDRESSES_H_
