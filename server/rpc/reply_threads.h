// Moves work to gRPC's own threads.
#ifndef VARIATE_SERVER_RPC_REPLY_THREADS_H_
#define VARIATE_SERVER_RPC_REPLY_THREADS_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

#include "absl/functional/any_invocable.h"

namespace grpc_event_engine::experimental {
class EventEngine;
}  // namespace grpc_event_engine::experimental

namespace variate::server {

// gRPC serialises a message and writes to the socket on the thread that starts the write. The
// commit and launch threads, which all requests wait for, hand their replies over instead.
class ReplyThreads {
 public:
  ReplyThreads();
  // Waits until all work has run and has been destroyed.
  ~ReplyThreads();

  void Run(absl::AnyInvocable<void()> work);

 private:
  std::shared_ptr<grpc_event_engine::experimental::EventEngine> engine_;

  std::mutex mutex_;
  std::condition_variable idle_;
  uint64_t pending_ = 0;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_REPLY_THREADS_H_
