// The programs that were used last, by their text.
#ifndef VARIATE_SERVER_RPC_PROGRAM_CACHE_H_
#define VARIATE_SERVER_RPC_PROGRAM_CACHE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/job/job.h"
#include "server/rpc/lru_cache.h"

namespace variate::server {

struct CachedProgram {
  const std::shared_ptr<const program::Program> program;
  // The number of compilations at which the backend may have dropped it. Zero before its own.
  std::atomic<uint64_t> compiled_until = 0;
};

// Thread-safe.
class ProgramCache {
 public:
  // Half of what the GPU's backend keeps loaded. So a program stays there for this many further
  // compilations, even if all the others in this cache are used meanwhile.
  static constexpr size_t kPrograms = 128;

  // Checking a new text takes milliseconds. A refusal is not kept.
  absl::StatusOr<std::shared_ptr<CachedProgram>> Get(std::string_view text);

  // Whether the backend still has the program, so that preparing it is brief.
  bool IsCompiled(const CachedProgram& cached) const {
    return compilations_ < cached.compiled_until;
  }
  // Whether the program is compiled, and so short that planning it takes less than waking a worker.
  bool IsReady(std::string_view text);
  // Call it after each `Backend::Prepare` that succeeds.
  void NotePrepared(CachedProgram& cached);

 private:
  std::atomic<uint64_t> compilations_ = 0;
  LruCache<CachedProgram> programs_{kPrograms};
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_PROGRAM_CACHE_H_
