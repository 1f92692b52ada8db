// One attempt to check a request.
#ifndef VARIATE_SERVER_RPC_CHECK_H_
#define VARIATE_SERVER_RPC_CHECK_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "server/rpc/runtime.h"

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

  // The claim to apply a write, or its first answer, or neither if there is no id. May defer.
  absl::StatusOr<WriteLedger::Turn> EnterLedger(const std::optional<RequestId>& id);

  Runtime& runtime;
  const std::string& tenant;
  // Whether this thread may spend seconds.
  bool may_compile = false;
  // Starts another attempt, on a worker. Any thread may call it.
  std::function<void()> again = nullptr;
  Wait wait = Wait::kNone;
};

}  // namespace variate::server

#endif  // VARIATE_SERVER_RPC_CHECK_H_
