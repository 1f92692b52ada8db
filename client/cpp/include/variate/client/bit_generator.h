// A standard random bit generator on the server's words.
#ifndef VARIATE_CLIENT_BIT_GENERATOR_H_
#define VARIATE_CLIENT_BIT_GENERATOR_H_

#include <cstddef>
#include <cstdint>
#include <future>
#include <limits>
#include <vector>

#include "absl/status/statusor.h"
#include "variate/client/client.h"

namespace variate::client {

// A `std::uniform_random_bit_generator` that returns the uint64 values of `bits`, and fetches the
// next block while one is used. On a stream each block is a range of its own, so the stream runs up
// to two blocks ahead of the words that were used. Like the standard engines it is for one thread.
class BitGenerator {
 public:
  using result_type = uint64_t;

  static constexpr size_t kDefaultBlock = 32768;

  // Fetches the first `block` words. `client` must outlive the generator.
  static absl::StatusOr<BitGenerator> Open(Client& client, const Origin& origin,
                                           size_t block = kDefaultBlock);

  BitGenerator(BitGenerator&&) = default;
  BitGenerator& operator=(BitGenerator&&) = delete;
  ~BitGenerator();

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

  // The concept leaves no way to return an error, so this throws `std::runtime_error` when a block
  // cannot be had, as `std::random_device` does, and in the child of a fork, where it would repeat
  // the parent's words. A later call tries again.
  result_type operator()();

  // The address of the word that was returned last. At least one must have been.
  VersionedAddress last_address() const;

 private:
  BitGenerator(Client& client, size_t block);

  // Starts to fetch the block after `range_`.
  void ReadAhead();
  void TakeNextBlock();

  Client& client_;
  uint64_t forks_;
  // Empty if the blocks follow each other by address.
  std::string stream_id_;
  Range range_;
  std::vector<uint64_t> words_;
  size_t used_ = 0;
  std::vector<uint64_t> next_words_;
  std::future<absl::StatusOr<Range>> next_range_;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_BIT_GENERATOR_H_
