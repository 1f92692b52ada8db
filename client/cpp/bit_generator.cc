#include "variate/client/bit_generator.h"

#include <chrono>
#include <stdexcept>

#include "absl/status/status_macros.h"
#include "client/cpp/forks.h"

namespace variate::client {

absl::StatusOr<BitGenerator> BitGenerator::Open(Client& client, const Origin& origin,
                                                size_t block) {
  if (block == 0) return absl::InvalidArgumentError("block = 0: it must be at least 1");
  BitGenerator generator(client, block);
  ABSL_ASSIGN_OR_RETURN(generator.range_,
                        client.Draw(Distribution("bits"), origin, generator.words_));
  if (!origin.stream().has_replay_offset()) generator.stream_id_ = origin.stream().id();
  generator.ReadAhead();
  return generator;
}

BitGenerator::BitGenerator(Client& client, size_t block)
    : client_(client), forks_(CountForks()), words_(block), next_words_(block) {}

BitGenerator::~BitGenerator() {
  if (next_range_.valid() && forks_ == CountForks()) next_range_.wait();
}

BitGenerator::result_type BitGenerator::operator()() {
  if (forks_ != CountForks()) [[unlikely]] {
    throw std::runtime_error("a Variate generator cannot be used in the child of a fork");
  }
  if (used_ == words_.size()) [[unlikely]] {
    TakeNextBlock();
  }
  return words_[used_++];
}

VersionedAddress BitGenerator::last_address() const {
  VersionedAddress address = range_.address;
  address.offset += used_ - 1;
  return address;
}

void BitGenerator::ReadAhead() {
  VersionedAddress following = range_.address;
  following.offset += range_.count;
  next_range_ = client_.DrawAsync(
      Distribution("bits"), stream_id_.empty() ? FromAddress(following) : FromStream(stream_id_),
      next_words_);
}

void BitGenerator::TakeNextBlock() {
  if (!next_range_.valid()) ReadAhead();
  const bool has_ended = next_range_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  absl::StatusOr<Range> range = next_range_.get();
  // The outage may be long over.
  if (has_ended && absl::IsUnavailable(range.status())) {
    ReadAhead();
    range = next_range_.get();
  }
  if (!range.ok()) throw std::runtime_error(range.status().ToString());
  range_ = *range;
  words_.swap(next_words_);
  used_ = 0;
  ReadAhead();
}

}  // namespace variate::client
