#include "server/rpc/check.h"

#include "absl/status/status_macros.h"

namespace variate::server {

absl::Status Check::Defer(Wait reason) {
  wait = reason;
  return absl::AbortedError("the check is deferred");
}

absl::StatusOr<WriteLedger::Turn> Check::EnterLedger(const std::optional<RequestId>& id) {
  if (!id) return WriteLedger::Turn();
  ABSL_ASSIGN_OR_RETURN(WriteLedger::Turn turn,
                        runtime.writes.Enter(tenant, *id, {.on_turn = again}));
  if (turn.waits()) return Defer(Wait::kFirstAttempt);
  return turn;
}

}  // namespace variate::server
