#include "server/rpc/check.h"

#include "absl/status/status_macros.h"
#include "server/rpc/fields.h"

namespace variate::server {

absl::Status Check::Defer(Wait reason) {
  wait = reason;
  return absl::AbortedError("the check is deferred");
}

// Whatever another engine allows, the guess allows too. `ReadOrigin` refuses an unknown engine.
Engine Check::EngineOf(const v1::Source& source, const v1::Origin& origin) const {
  if (origin.has_stream()) {
    return stream_engine.value_or(source.has_dimensions() ? Engine::kScrambledSobol
                                                          : Engine::kPhilox);
  }
  return ReadEngine(origin.address().engine()).value_or(std::nullopt).value_or(Engine::kPhilox);
}

absl::StatusOr<WriteLedger::Turn> Check::EnterLedger(const std::optional<RequestId>& id) {
  if (!id) return WriteLedger::Turn();
  ABSL_ASSIGN_OR_RETURN(WriteLedger::Turn turn,
                        runtime.writes.Enter(tenant, *id, {.on_turn = again}));
  if (turn.waits()) return Defer(Wait::kFirstAttempt);
  return turn;
}

}  // namespace variate::server
