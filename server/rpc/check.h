// One attempt to check a request.
#ifndef VARIATE_SERVER_RPC_CHECK_H_
#define VARIATE_SERVER_RPC_CHECK_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/rpc/runtime.h"
#include "variate/v1/address.pb.h"
#include "variate/v1/source.pb.h"

namespace variate::server {

struct Check {
  // What an attempt was given up for, since its thread must not wait.
  enum class Wait {
    kNone,
    kCompiler,      // The caller makes another attempt, with `may_compile`.
    kFirstAttempt,  // The same request id is being served; `again` will be called.
  };

  // The status ends the attempt, and is never sent.
  absl::Status Defer(Wait reason);

  // The engine to plan for. That of a stream is a guess until `stream_engine` is known.
  Engine EngineOf(const v1::Source& source, const v1::Origin& origin) const;

  Effort effort() const { return may_compile ? Effort::kAny : Effort::kBrief; }
  // Passes on what was prepared with `effort()`, and defers if that was not enough.
  template <typename T>
  absl::StatusOr<T> OrDefer(absl::StatusOr<T> prepared) {
    if (may_compile || !absl::IsDeadlineExceeded(prepared.status())) return prepared;
    return Defer(Wait::kCompiler);
  }

  // The claim to apply a write, or its first answer, or neither if there is no id. May defer.
  absl::StatusOr<WriteLedger::Turn> EnterLedger(const std::optional<RequestId>& id);

  Runtime& runtime;
  const std::string& tenant;
  // Whether this thread may spend seconds.
  bool may_compile = false;
  // Starts another attempt, on a worker. Any thread may call it.
  std::function<void()> again = nullptr;
  // Set once the store has told it.
  std::optional<Engine> stream_engine = {};
  Wait wait = Wait::kNone;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_CHECK_H_
