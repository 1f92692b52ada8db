// Lets many threads share a stream store and its commits.
#ifndef VARIATE_SERVER_STREAMS_STREAM_POOL_H_
#define VARIATE_SERVER_STREAMS_STREAM_POOL_H_

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "server/streams/stream_store.h"

namespace variate::server {

struct CommitReport {
  size_t messages = 0;
  std::chrono::nanoseconds duration{};
  absl::Status status;
};

// There is no timer: whatever queues during one commit goes into the next. The methods return at
// once. Callbacks run one at a time, on the thread that committed and before the next commit, so
// they must be brief.
class StreamPool {
 public:
  using OnAnswer = absl::AnyInvocable<void(Answer)>;
  using OnListed = absl::AnyInvocable<void(absl::StatusOr<std::vector<NamedStream>>)>;
  using OnCommit = std::function<void(const CommitReport&)>;

  struct CommitHere {
    void operator()(StreamPool* pool) const;
  };
  // The right to make the next commit. Messages queue while it is held, and its destructor commits
  // them on the calling thread.
  using Lead = std::unique_ptr<StreamPool, CommitHere>;

  StreamPool(std::unique_ptr<StreamStore> store, OnCommit on_commit);
  // Answers all that has queued.
  ~StreamPool();

  // Messages are applied in the order of these calls.
  void Apply(Message message, OnAnswer done);
  void List(ListQuery query, OnListed done);

  // Whether nothing is queued or being committed.
  bool idle();

  // Null unless the pool is idle and its store is local. It spares a lone caller the waking of two
  // threads, which takes about as long as the commit.
  Lead TryLead();

 private:
  struct Batch {
    std::vector<Message> messages;
    std::vector<OnAnswer> callbacks;
  };

  // These two need `mutex_`.
  bool HasWork() const { return !batch_.messages.empty() || !listings_.empty(); }
  bool IsIdle() const { return !busy_ && !HasWork(); }

  void Serve();
  // Does what has queued, with the lock released meanwhile. Requires `busy_`, and clears it.
  void TakeTurn(std::unique_lock<std::mutex>& lock);
  void Commit(Batch& batch);

  const std::unique_ptr<StreamStore> store_;
  const OnCommit on_commit_;

  std::mutex mutex_;
  std::condition_variable work_;
  Batch batch_;
  std::deque<std::pair<ListQuery, OnListed>> listings_;
  bool busy_ = false;  // Whoever sets it has the store.
  bool stopping_ = false;

  std::jthread thread_;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_STREAMS_STREAM_POOL_H_
