#include "kernels/job/xorwow_pool.h"

#include <algorithm>
#include <utility>

#include "variate/engines/xorwow.h"

namespace variate {
namespace {

Address RowOf(Address address) {
  address.offset -= address.offset % kXorwowLanes;
  return address;
}

}  // namespace

XorwowPool::Taken XorwowPool::Take(const Address& address) {
  const std::scoped_lock lock(mutex_);
  auto entry = std::ranges::find(entries_, RowOf(address), &Entry::row);
  const bool continues = entry != entries_.end();
  if (!continues && entries_.size() < kCapacity) return {};
  if (!continues) --entry;
  Taken taken = {std::move(entry->buffer), continues};
  entries_.erase(entry);
  return taken;
}

void XorwowPool::Keep(const Address& next, std::unique_ptr<Buffer> buffer) {
  const std::scoped_lock lock(mutex_);
  entries_.push_front({RowOf(next), std::move(buffer)});
  if (entries_.size() > kCapacity) entries_.pop_back();
}

}  // namespace variate
