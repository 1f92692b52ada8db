// Applies a write to arrays once, however often its request id arrives.
#ifndef VARIATE_SERVER_ARRAYS_WRITE_LEDGER_H_
#define VARIATE_SERVER_ARRAYS_WRITE_LEDGER_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "server/arrays/array_info.h"
#include "server/streams/operation.h"
#include "server/streams/stream_store.h"

namespace variate::server {

struct WriteAnswer {
  std::vector<ArrayInfo> arrays = {};
  // Of a fill's first sample.
  Address address = {};
  // Of a reduction's source.
  Dtype dtype = Dtype::kFloat64;
  std::map<std::string, uint64_t> versions = {};
  // Of an upload's values, which its request id's fingerprint cannot cover.
  uint32_t checksum = 0;
};

// It lives in memory, as the arrays do. Only a write that was applied is remembered, so the repeat
// of one that failed runs anew. Thread-safe.
class WriteLedger {
 private:
  using Key = std::pair<std::string, uint64_t>;
  struct Book;

 public:
  // For each tenant.
  struct Bounds {
    size_t answer_bytes = size_t{16} << 20;
    // Clients of which it is known up to which sequence number answers have been dropped.
    size_t clients = 100'000;
  };

  // The right to apply a write. Unless it is used, it passes to a repeat when it is destroyed.
  class Claim {
   public:
    Claim(WriteLedger& ledger, Book& book, Key key)
        : ledger_(ledger), book_(book), key_(std::move(key)) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    void Record(WriteAnswer answer) { answer_ = std::move(answer); }

   private:
    WriteLedger& ledger_;
    Book& book_;
    const Key key_;
    std::optional<WriteAnswer> answer_;
  };

  // Both are called on any thread, which may hold any lock but the ledger's.
  struct Callbacks {
    // For a repeat that has to wait: it is time to enter again.
    std::function<void()> on_turn = [] {};
    // For the holder of the claim: a repeat is waiting.
    std::function<void()> on_repeat = [] {};
  };

  // With neither, another attempt holds the claim.
  struct Turn {
    bool waits() const { return !claim && !answer; }

    std::unique_ptr<Claim> claim = nullptr;
    std::optional<WriteAnswer> answer = {};
  };

  // Of the policy it takes the retry window and the clock.
  WriteLedger(StorePolicy policy, Bounds bounds) : policy_(std::move(policy)), bounds_(bounds) {}

  // Refuses an id that is too old, or was used for other content.
  absl::StatusOr<Turn> Enter(const std::string& tenant, const RequestId& id, Callbacks callbacks);

 private:
  struct Entry {
    uint64_t fingerprint = 0;
    std::function<void()> on_repeat;
    std::vector<std::function<void()>> waiting = {};
    std::optional<WriteAnswer> answer = {};
    std::chrono::system_clock::time_point answered = {};
  };
  using Entries = std::map<Key, Entry>;
  using Floors = std::map<std::string, uint64_t>;

  struct Book {
    Entries entries;
    std::deque<Entries::iterator> answered;  // The oldest first.
    size_t bytes = 0;
    Floors floors;
    std::deque<Floors::iterator> floors_by_age;
  };

  void Close(Book& book, const Key& key, std::optional<WriteAnswer> answer);
  // Needs `mutex_`.
  void DropOldAnswers(Book& book) const;

  const StorePolicy policy_;
  const Bounds bounds_;

  std::mutex mutex_;
  std::map<std::string, Book> books_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_ARRAYS_WRITE_LEDGER_H_
