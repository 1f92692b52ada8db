#include "server/scheduler/buffer_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "server/errors.h"

namespace variate::server {
namespace {

constexpr size_t kSlabBytes = BufferPool::kMaxBufferBytes;
constexpr size_t kMinPieceBytes = size_t{16} << 10;

size_t PieceBytes(size_t bytes) { return std::bit_ceil(std::max(bytes, kMinPieceBytes)); }

absl::Status Exhausted(size_t capacity) {
  return WithReason(absl::ResourceExhaustedError(absl::StrCat(
                        "unread replies fill the tenant's share of the server's ", capacity,
                        " bytes of buffers: read or cancel them, or raise --max-buffer-bytes")),
                    "BUFFERS_FULL");
}

}  // namespace

struct BufferPool::Loan {
  ~Loan() { pool.Return(*this); }

  BufferPool& pool;
  size_t& held;
  Slabs::iterator slab;
  std::span<std::byte> bytes;
};

BufferPool::~BufferPool() {
  std::unique_lock lock(mutex_);
  all_returned_.wait(lock, [this] { return leased_ == 0; });
}

absl::StatusOr<Lease> BufferPool::Take(std::string_view tenant, size_t bytes, Need need) {
  const size_t piece_bytes = PieceBytes(bytes);
  std::unique_lock lock(mutex_);
  size_t& held = HeldBy(tenant);
  if (!Allows(held, piece_bytes, need)) return Exhausted(capacity_);
  Slabs& slabs = partly_used_[piece_bytes];
  if (slabs.empty()) {
    ABSL_RETURN_IF_ERROR(CutSlab(piece_bytes, lock));
  }
  const auto slab = slabs.begin();
  const auto loan = std::make_shared<Loan>(*this, held, slab, std::span(slab->free.back(), bytes));
  slab->free.pop_back();
  if (slab->free.empty()) full_.splice(full_.begin(), slabs, slab);
  held += piece_bytes;
  leased_ += piece_bytes;
  return Lease(loan, &loan->bytes);
}

bool BufferPool::HasSpare(std::string_view tenant) {
  const std::scoped_lock lock(mutex_);
  return Allows(HeldBy(tenant), kMaxBufferBytes, Need::kSpare);
}

size_t BufferPool::leased_bytes() {
  const std::scoped_lock lock(mutex_);
  return leased_;
}

size_t& BufferPool::HeldBy(std::string_view tenant) {
  const auto found = held_.find(tenant);
  return found != held_.end() ? found->second : held_[std::string(tenant)];
}

bool BufferPool::Allows(size_t held, size_t bytes, Need need) const {
  if (leased_ + bytes > capacity_) return false;
  const size_t left = capacity_ - leased_ - bytes;
  return held + bytes <= (need == Need::kSpare ? left / 2 : left * 4);
}

absl::Status BufferPool::CutSlab(size_t piece_bytes, std::unique_lock<std::mutex>& lock) {
  if (unused_.empty()) {
    if (allocated_ + kSlabBytes > capacity_) return Exhausted(capacity_);
    allocated_ += kSlabBytes;
    lock.unlock();
    absl::StatusOr<std::unique_ptr<Buffer>> memory = backend_.Allocate(kSlabBytes, Memory::kHost);
    lock.lock();
    if (!memory.ok()) {
      allocated_ -= kSlabBytes;
      return memory.status();
    }
    unused_.emplace_front(*std::move(memory));
  }
  Slab& slab = unused_.front();
  for (size_t end = kSlabBytes; end > 0; end -= piece_bytes) {
    slab.free.push_back(&slab.memory->bytes()[end - piece_bytes]);
  }
  Slabs& slabs = partly_used_[piece_bytes];
  slabs.splice(slabs.begin(), unused_, unused_.begin());
  return absl::OkStatus();
}

void BufferPool::Return(const Loan& loan) {
  const size_t piece_bytes = PieceBytes(loan.bytes.size());
  const std::scoped_lock lock(mutex_);
  Slabs& slabs = partly_used_[piece_bytes];
  std::vector<std::byte*>& free = loan.slab->free;
  if (free.empty()) slabs.splice(slabs.begin(), full_, loan.slab);
  free.push_back(loan.bytes.data());
  if (free.size() * piece_bytes == kSlabBytes) {
    free.clear();
    unused_.splice(unused_.begin(), slabs, loan.slab);
  }
  loan.held -= piece_bytes;
  leased_ -= piece_bytes;
  if (leased_ == 0) all_returned_.notify_all();
}

}  // namespace variate::server
