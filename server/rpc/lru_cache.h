// Keeps the values that were used last.
#ifndef VARIATE_SERVER_RPC_LRU_CACHE_H_
#define VARIATE_SERVER_RPC_LRU_CACHE_H_

#include <cstddef>
#include <iterator>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace variate::server {

// Thread-safe.
template <typename Value>
class LruCache {
 public:
  // The most that the values' weights may add up to.
  explicit LruCache(size_t capacity) : capacity_(capacity) {}

  // Null if there is none.
  std::shared_ptr<Value> Find(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  // Returns the key's value, which is an earlier one if another thread was faster.
  std::shared_ptr<Value> Insert(std::string key, std::shared_ptr<Value> value, size_t weight) {
    Entries evicted;  // Destroyed after the lock: freeing a table may wait for the device.
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) return found->second->value;
    weight_ += weight;
    entries_.push_front({std::move(key), value, weight});
    index_.emplace(entries_.front().key, entries_.begin());
    while (weight_ > capacity_) {
      evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
      index_.erase(evicted.front().key);
      weight_ -= evicted.front().weight;
    }
    return value;
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<Value> value;
    size_t weight;
  };
  using Entries = std::list<Entry>;

  const size_t capacity_;

  std::mutex mutex_;
  Entries entries_;  // The last used first.
  std::unordered_map<std::string_view, typename Entries::iterator> index_;
  size_t weight_ = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_LRU_CACHE_H_
