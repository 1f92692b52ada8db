#include "server/scheduler/download.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "server/scheduler/program_task.h"

namespace variate::server {

Download::Download(Scheduler& scheduler, BufferPool& buffers, std::string tenant,
                   std::shared_ptr<const Plan> plan, uint64_t count)
    : scheduler_(scheduler),
      buffers_(buffers),
      tenant_(std::move(tenant)),
      plan_(std::move(plan)),
      count_(count) {}

Download::~Download() {
  for (const auto& task : tasks_) task->Cancel();
}

absl::Status Download::Prepare() {
  const auto take = [&](size_t most_bytes, BufferPool::Need need) {
    const size_t sample_bytes = plan_->sample_bytes();
    const uint64_t count =
        std::min<uint64_t>(count_ - submitted_, std::max<size_t>(most_bytes / sample_bytes, 1));
    return buffers_.Take(tenant_, count * sample_bytes, need);
  };
  absl::StatusOr<Lease> buffer = take(kChunkBytes, BufferPool::Need::kSpare);
  if (!buffer.ok() && tasks_.empty()) buffer = take(kSmallChunkBytes, BufferPool::Need::kVital);
  ABSL_ASSIGN_OR_RETURN(prepared_, std::move(buffer));
  return absl::OkStatus();
}

void Download::Start(Address address, std::function<void()> notify, uint64_t first_row) {
  start_ = address;
  row_origin_ = address.offset - first_row;
  notify_ = [notify = std::move(notify)](const absl::Status&) { notify(); };
  SubmitChunk();
}

absl::StatusOr<std::optional<Download::Chunk>> Download::Next() {
  std::optional<Chunk> chunk;
  if (const auto outcome = tasks_.empty() ? std::nullopt : tasks_.front()->outcome()) {
    ABSL_RETURN_IF_ERROR(*outcome);
    chunk = {Advance(start_, delivered_), tasks_.front()->buffer()};
    delivered_ += chunk->values->size() / plan_->sample_bytes();
    tasks_.pop_front();
  }
  while (submitted_ < count_ && tasks_.size() < kChunksAhead && !probing()) {
    if (absl::Status status = Prepare(); !status.ok()) {
      if (!chunk && tasks_.empty()) return status;
      break;
    }
    SubmitChunk();
  }
  return chunk;
}

void Download::SubmitChunk() {
  const Slice range = {.plan = plan_.get(),
                       .address = Advance(start_, submitted_),
                       .count = prepared_->size() / plan_->sample_bytes(),
                       .values = prepared_->data()};
  submitted_ += range.count;
  tasks_.push_back(
      std::make_shared<FillTask>(FillTask::Work{{range}, std::move(prepared_), {plan_}}, notify_));
  scheduler_.Submit(
      tenant_, CostOf(*plan_, count_),
      TaskFor(*plan_, tasks_.back(), {.row_origin = row_origin_, .probes = probing()}));
}

}  // namespace variate::server
