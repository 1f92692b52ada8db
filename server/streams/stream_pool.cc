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
  std::unique_lock lock(mutex_);
  const bool was_idle = IsIdle();
  batch_.messages.push_back(std::move(message));
  batch_.callbacks.push_back(std::move(done));
  lock.unlock();
  if (was_idle) work_.notify_one();
}

void StreamPool::List(ListQuery query, OnListed done) {
  {
    const std::scoped_lock lock(mutex_);
    listings_.emplace_back(std::move(query), std::move(done));
  }
  work_.notify_one();
}

bool StreamPool::idle() {
  const std::scoped_lock lock(mutex_);
  return IsIdle();
}

StreamPool::Lead StreamPool::TryLead() {
  const std::scoped_lock lock(mutex_);
  if (!IsIdle() || store_->is_remote()) return nullptr;
  busy_ = true;
  return Lead(this);
}

void StreamPool::CommitHere::operator()(StreamPool* pool) const {
  std::unique_lock lock(pool->mutex_);
  pool->TakeTurn(lock);
  if (pool->HasWork() || pool->stopping_) pool->work_.notify_one();
}

void StreamPool::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    work_.wait(lock, [this] { return !busy_ && (stopping_ || HasWork()); });
    if (!HasWork()) return;
    busy_ = true;
    TakeTurn(lock);
  }
}

void StreamPool::TakeTurn(std::unique_lock<std::mutex>& lock) {
  {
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
  lock.lock();
  busy_ = false;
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
