// Where a draw starts, and where its values came from.
#ifndef VARIATE_CLIENT_RANGE_H_
#define VARIATE_CLIENT_RANGE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "variate/address.h"
#include "variate/client/field.h"
#include "variate/dtype.h"
#include "variate/v1/address.pb.h"

namespace variate::client {

// An address with the version of the samplers that it was issued under. A server of another version
// refuses it. The header library computes its values if the version is `kValuesVersion`.
struct VersionedAddress : Address {
  uint32_t values_version = kValuesVersion;

  friend bool operator==(const VersionedAddress&, const VersionedAddress&) = default;
};

// The samples that a call covered. With the source, it reproduces them.
struct Range {
  VersionedAddress address;
  uint64_t count = 0;
  // For a program, that of its first field.
  Dtype dtype = Dtype::kFloat64;
  // For a program or for vectors, what each sample is made of.
  std::vector<Field> fields = {};

  friend bool operator==(const Range&, const Range&) = default;
};

using Origin = v1::Origin;

// Origins that keep no state on the server.
Origin FromSeed(uint64_t seed, uint64_t offset = 0);
Origin FromAddress(const Address& address);
Origin FromAddress(const VersionedAddress& address);
// The server picks the seed, and the call's range reports it.
Origin FromNewSeed(Engine engine = Engine::kPhilox, uint32_t subsequence = 0);

// The stream's next range, which no other caller gets.
Origin FromStream(std::string id);
// The same, but the call fails with ABORTED unless the stream stands at `expected_offset`.
Origin FromStream(std::string id, uint64_t expected_offset);
// The stream's values from `offset` on. The stream does not move.
Origin Replay(std::string id, uint64_t offset);

// For the elements of an array, in row-major order.
inline Origin FromIndex(uint64_t index) { return FromSeed(0, index); }

}  // namespace variate::client

#endif  // VARIATE_CLIENT_RANGE_H_
