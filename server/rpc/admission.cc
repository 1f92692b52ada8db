#include "server/rpc/admission.h"

#include "absl/strings/str_cat.h"
#include "server/errors.h"

namespace variate::server {
namespace {

absl::Status TooMany(uint64_t limit) {
  return WithReason(absl::ResourceExhaustedError(absl::StrCat(
                        "the tenant has its limit of ", limit,
                        " unfinished requests: wait for some, or raise --max-queued-requests")),
                    "TOO_MANY_REQUESTS");
}

}  // namespace

void Admission::Release::operator()(Admission* admission) const {
  const std::scoped_lock lock(admission->mutex_);
  *tenant_weight -= weight;
  if (--admission->open_requests_ == 0) admission->idle_.notify_all();
}

absl::StatusOr<Admission::Ticket> Admission::Admit(const std::string& tenant, size_t bytes) {
  const uint64_t weight = 1 + bytes / kBytesPerRequest;
  const std::scoped_lock lock(mutex_);
  if (!closed_.ok()) return closed_;
  uint64_t& tenant_weight = weights_[tenant];
  if (tenant_weight >= limit_) return TooMany(limit_);
  tenant_weight += weight;
  ++open_requests_;
  return Ticket(this, {&tenant_weight, weight});
}

absl::Status Admission::Enlarge(Ticket& ticket, size_t bytes) {
  const uint64_t more = bytes / kBytesPerRequest;
  if (more == 0) return absl::OkStatus();
  auto& [tenant_weight, weight] = ticket.get_deleter();
  const std::scoped_lock lock(mutex_);
  if (*tenant_weight - weight >= limit_) return TooMany(limit_);
  weight += more;
  *tenant_weight += more;
  return absl::OkStatus();
}

void Admission::Close(const absl::Status& reason) {
  const std::scoped_lock lock(mutex_);
  closed_.Update(reason);
}

absl::Status Admission::status() {
  const std::scoped_lock lock(mutex_);
  return closed_;
}

void Admission::AwaitIdle(std::chrono::nanoseconds patience) {
  std::unique_lock lock(mutex_);
  idle_.wait_for(lock, patience, [this] { return open_requests_ == 0; });
}

uint64_t Admission::open_requests() {
  const std::scoped_lock lock(mutex_);
  return open_requests_;
}

}  // namespace variate::server
