#include "server/rpc/reply_threads.h"

#include <grpc/event_engine/event_engine.h>
#include <grpc/grpc.h>

#include <utility>

namespace variate::server {

ReplyThreads::ReplyThreads() {
  grpc_init();
  engine_ = grpc_event_engine::experimental::GetDefaultEventEngine();
}

ReplyThreads::~ReplyThreads() {
  {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [this] { return pending_ == 0; });
  }
  engine_.reset();
  grpc_shutdown();
}

void ReplyThreads::Run(absl::AnyInvocable<void()> work) {
  {
    const std::scoped_lock lock(mutex_);
    ++pending_;
  }
  engine_->Run([this, work = std::move(work)]() mutable {
    std::exchange(work, nullptr)();
    const std::scoped_lock lock(mutex_);
    if (--pending_ == 0) idle_.notify_all();
  });
}

}  // namespace variate::server
