// The memory that launches write values to and that replies are sent from.
#ifndef VARIATE_SERVER_SCHEDULER_BUFFER_POOL_H_
#define VARIATE_SERVER_SCHEDULER_BUFFER_POOL_H_

#include <condition_variable>
#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"

namespace variate::server {

// A buffer on loan. It goes back to its pool with the last copy of the pointer. It still holds its
// last borrower's values, so no byte may be sent that was not written.
using Lease = std::shared_ptr<const std::span<std::byte>>;

// Cuts the backend's host memory into powers of two, and never frees it while it lives: pinning is
// slow. A tenant may hold only a multiple of what is still free (the dynamic thresholds of
// Choudhury and Hahne, 1998), so its stalled readers always leave room for the others. Thread-safe.
class BufferPool {
 public:
  static constexpr size_t kMaxBufferBytes = size_t{2} << 20;

  enum class Need {
    kSpare,  // For speed alone: one tenant gets up to a third of the pool.
    kVital,  // To go on at all: up to four fifths.
  };

  BufferPool(Backend& backend, size_t capacity) : backend_(backend), capacity_(capacity) {}
  // Waits for the leases, which the transport can hold a little longer than their calls.
  ~BufferPool();

  // At most `kMaxBufferBytes`. Never waits for another lease: fails with RESOURCE_EXHAUSTED.
  absl::StatusOr<Lease> Take(std::string_view tenant, size_t bytes, Need need);

  bool HasSpare(std::string_view tenant);
  size_t leased_bytes();

 private:
  // One allocation, cut into pieces of one size.
  struct Slab {
    std::unique_ptr<Buffer> memory;
    std::vector<std::byte*> free;
  };
  using Slabs = std::list<Slab>;
  struct Loan;

  size_t& HeldBy(std::string_view tenant);
  bool Allows(size_t held, size_t bytes, Need need) const;
  absl::Status CutSlab(size_t piece_bytes, std::unique_lock<std::mutex>& lock);
  void Return(const Loan& loan);

  Backend& backend_;
  const size_t capacity_;

  std::mutex mutex_;
  std::condition_variable all_returned_;
  std::map<std::string, size_t, std::less<>> held_;
  size_t leased_ = 0;
  size_t allocated_ = 0;
  // Each slab is in one of these lists.
  Slabs unused_;
  std::map<size_t, Slabs> partly_used_;  // By the size of the pieces.
  Slabs full_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_SCHEDULER_BUFFER_POOL_H_
