#include "variate/client/range.h"

#include <utility>

#include "client/cpp/wire.h"

namespace variate::client {

Origin FromSeed(uint64_t seed, uint64_t offset) {
  return FromAddress(Address{.seed = seed, .offset = offset});
}

Origin FromAddress(const Address& address) {
  Origin origin = FromAddress(VersionedAddress{address});
  origin.mutable_address()->clear_values_version();
  return origin;
}

Origin FromAddress(const VersionedAddress& address) {
  Origin origin;
  *origin.mutable_address() = ToMessage(address);
  return origin;
}

Origin FromNewSeed(Engine engine, uint32_t subsequence) {
  Origin origin = FromAddress(Address{.engine = engine, .subsequence = subsequence});
  origin.mutable_address()->clear_seed();
  return origin;
}

Origin FromStream(std::string id) {
  Origin origin;
  origin.mutable_stream()->set_id(std::move(id));
  return origin;
}

Origin FromStream(std::string id, uint64_t expected_offset) {
  Origin origin = FromStream(std::move(id));
  origin.mutable_stream()->set_expected_offset(expected_offset);
  return origin;
}

Origin Replay(std::string id, uint64_t offset) {
  Origin origin = FromStream(std::move(id));
  origin.mutable_stream()->set_replay_offset(offset);
  return origin;
}

}  // namespace variate::client
