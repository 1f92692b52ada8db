#include "server/scheduler/parted_download.h"

#include <utility>

#include "absl/status/status_macros.h"
#include "server/scheduler/program_task.h"

namespace variate::server {

PartedDownload::PartedDownload(Scheduler& scheduler, BufferPool& buffers, std::string tenant,
                               std::shared_ptr<const Plan> plan, std::shared_ptr<const Plan> room,
                               uint64_t count)
    : scheduler_(scheduler),
      buffers_(buffers),
      tenant_(std::move(tenant)),
      plan_(std::move(plan)),
      room_(std::move(room)),
      count_(count) {}

PartedDownload::~PartedDownload() {
  if (making_) making_->Cancel();
}

absl::Status PartedDownload::Prepare() {
  parts_ = std::make_unique<Download>(scheduler_, buffers_, tenant_, room_, plan_->columns());
  return parts_->Prepare();
}

void PartedDownload::Start(Address address, std::function<void()> notify) {
  start_ = address;
  notify_ = std::move(notify);
  MakeSample();
}

void PartedDownload::MakeSample() {
  const Slice range = {.plan = plan_.get(), .address = Advance(start_, delivered_), .count = 1};
  std::byte* room = std::get<ArraySource>(room_->job().source).array.buffer->bytes().data();
  making_ = std::make_shared<FillTask>(FillTask::Work{{range}, nullptr, {plan_, room_}},
                                       [notify = notify_](const absl::Status&) { notify(); });
  scheduler_.Submit(tenant_, CostOf(*plan_, count_),
                    TaskFor(*plan_, making_, {range.address.offset, {room}}));
}

absl::StatusOr<std::optional<PartedDownload::Part>> PartedDownload::Next() {
  if (making_) {
    const std::optional<absl::Status> outcome = making_->outcome();
    if (!outcome) return std::nullopt;
    ABSL_RETURN_IF_ERROR(*outcome);
    making_ = nullptr;
    parts_->Start({}, notify_);
  }
  ABSL_ASSIGN_OR_RETURN(const std::optional<Download::Chunk> chunk, parts_->Next());
  if (!chunk) return std::nullopt;
  Part part = {Advance(start_, delivered_), chunk->address.offset * room_->sample_bytes(),
               chunk->values};
  if (parts_->delivered() == plan_->columns() && ++delivered_ < count_) {
    ABSL_RETURN_IF_ERROR(Prepare());
    MakeSample();
  }
  return part;
}

}  // namespace variate::server
