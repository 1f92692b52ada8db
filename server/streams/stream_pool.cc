#include "server/streams/stream_pool.h"

#include <optional>

namespace variate::server {

StreamPool::StreamPool(std::unique_ptr<StreamStore> store, OnCommit on_commit)
    : store_(std::move(store)), on_commit_(std::move(on_commit)), thread_([this] { Serve(); }) {}

StreamPool::~StreamPool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  work_.notify_one();
}

void StreamPool::Apply(Message message, OnAnswer done) {
  {
    const std::scoped_lock lock(mutex_);
    batch_.messages.push_back(std::move(message));
    batch_.callbacks.push_back(std::move(done));
  }
  work_.notify_one();
}

void StreamPool::List(ListQuery query, OnListed done) {
  {
    const std::scoped_lock lock(mutex_);
    listings_.emplace_back(std::move(query), std::move(done));
  }
  work_.notify_one();
}

void StreamPool::Serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    const auto has_work = [this] { return !batch_.messages.empty() || !listings_.empty(); };
    work_.wait(lock, [&] { return stopping_ || has_work(); });
    if (!has_work()) return;
    Batch batch = std::exchange(batch_, {});
    // One page between commits, so that listings never hold draws up for long.
    std::optional<std::pair<ListQuery, OnListed>> listing;
    if (!listings_.empty()) {
      listing = std::move(listings_.front());
      listings_.pop_front();
    }
    lock.unlock();
    if (!batch.messages.empty()) Commit(batch);
    if (listing) listing->second(store_->List(listing->first));
  }
}

void StreamPool::Commit(Batch& batch) {
  const auto start = std::chrono::steady_clock::now();
  absl::StatusOr<std::vector<Answer>> answers = store_->Apply(batch.messages);
  on_commit_({.messages = batch.messages.size(),
              .duration = std::chrono::steady_clock::now() - start,
              .status = answers.status()});
  for (size_t i = 0; i < batch.callbacks.size(); ++i) {
    batch.callbacks[i](answers.ok() ? std::move((*answers)[i]) : Answer(answers.status()));
  }
}

}  // namespace variate::server
