// The programs that were used last, by their text.
#ifndef VARIATE_SERVER_RPC_PROGRAM_CACHE_H_
#define VARIATE_SERVER_RPC_PROGRAM_CACHE_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/job/job.h"
#include "server/rpc/lru_cache.h"

namespace variate::server {

struct CachedProgram {
  const std::shared_ptr<const program::Program> program;
  // Whether the backend has compiled it, so that preparing it again is brief.
  std::atomic<bool> compiled = false;
};

// Thread-safe.
class ProgramCache {
 public:
  // Half of what the GPU's backend keeps loaded, so that it still has all that counts as compiled.
  static constexpr size_t kPrograms = 128;

  // Checking a new text takes milliseconds. A refusal is not kept.
  absl::StatusOr<std::shared_ptr<CachedProgram>> Get(std::string_view text);

 private:
  LruCache<CachedProgram> programs_{kPrograms};
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_PROGRAM_CACHE_H_
