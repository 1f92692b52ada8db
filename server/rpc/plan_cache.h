// The plans that were used last, so that a recurring request is neither translated nor prepared.
#ifndef VARIATE_SERVER_RPC_PLAN_CACHE_H_
#define VARIATE_SERVER_RPC_PLAN_CACHE_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernels/job/backend.h"
#include "server/rpc/lru_cache.h"

namespace variate::server {

// Thread-safe.
class PlanCache {
 public:
  static constexpr size_t kDefaultBytes = size_t{512} << 20;
  // Counted for each plan beside its tables, which bounds their number too.
  static constexpr size_t kEntryBytes = size_t{16} << 10;

  explicit PlanCache(Backend& backend, size_t capacity_bytes = kDefaultBytes)
      : backend_(backend), plans_(capacity_bytes) {}

  // `key` stands for the job that `translate` gives. A refusal is not kept. Tables may need `kAny`.
  absl::StatusOr<std::shared_ptr<const Plan>> Get(
      std::string key, absl::FunctionRef<absl::StatusOr<Job>()> translate,
      Effort effort = Effort::kAny);

 private:
  Backend& backend_;
  LruCache<const Plan> plans_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_PLAN_CACHE_H_
