#include "kernels/cuda/launcher.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "kernels/cuda/cuda_plan.h"

namespace variate::cuda {
namespace {

constexpr uint32_t kRoundSlices = 4096;
constexpr uint32_t kRoundSummaries = kMaxSliceSamples / (kBlockWarps * kTileSize) + kRoundSlices;
constexpr uint32_t kRoundSlots = kMaxHistogramSlots;

// Spans shrink until each multiprocessor gets this many blocks, so that all finish together.
constexpr uint64_t kBlocksPerMultiprocessor = 32;

const CudaPlan& PlanOf(const Slice& slice) { return *static_cast<const CudaPlan*>(slice.plan); }

uint32_t BlocksFor(uint64_t places, uint32_t per_block) {
  return places <= per_block ? 1 : static_cast<uint32_t>(places - 1) / per_block + 1;
}

uint32_t SummariesOf(const Slice& slice) {
  return PlanOf(slice).record().reduces
             ? BlocksFor(slice.count, TilesPerBlock(slice.count) * kTileSize)
             : 0;
}

// The tree of `SummaryTree`, in place, for equal subtrees that are all at hand.
Summary MergeInPairs(std::span<Summary> summaries) {
  for (size_t distance = 1; distance < summaries.size(); distance *= 2) {
    for (size_t left = 0; left + distance < summaries.size(); left += 2 * distance) {
      summaries[left] = Merge(summaries[left], summaries[left + distance]);
    }
  }
  return summaries.front();
}

// The slices of one kernel within a round.
struct Group {
  const void* kernel;
  uint32_t first = 0;
  uint32_t slices = 0;
  uint32_t blocks = 0;
};

}  // namespace

// Plans are laid from the middle backwards and slices forwards, so one copy takes those in use.
struct Launcher::Records {
  PlanRecord plans[kRoundSlices];
  SliceRecord slices[kRoundSlices];
};

struct Launcher::HostMemory {
  Records records;
  Summary summaries[kRoundSummaries];
  uint32_t counts[kRoundSlots];
};

struct Launcher::DeviceMemory {
  Records records;
  uint32_t counts[kRoundSlots];
};

absl::StatusOr<std::unique_ptr<Launcher>> Launcher::Make(Device& device, int multiprocessors,
                                                         SpanBounds spans) {
  absl::StatusOr<Stream> stream = device.NewStream();
  if (!stream.ok()) return stream.status();
  auto host = device.Allocate(sizeof(HostMemory), Memory::kHost);
  if (!host.ok()) return host.status();
  auto on_device = device.Allocate(sizeof(DeviceMemory), Memory::kDevice);
  if (!on_device.ok()) return on_device.status();
  std::unique_ptr<Launcher> launcher(new Launcher(device, multiprocessors, spans));
  launcher->stream_ = *std::move(stream);
  launcher->host_ = *std::move(host);
  launcher->on_device_ = *std::move(on_device);
  return launcher;
}

Launcher::~Launcher() = default;

Launcher::HostMemory& Launcher::host() const {
  return *reinterpret_cast<HostMemory*>(host_->bytes().data());
}

Launcher::DeviceMemory* Launcher::on_device() const {
  return reinterpret_cast<DeviceMemory*>(on_device_->bytes().data());
}

absl::Status Launcher::Launch(std::span<const Slice> slices) {
  absl::Status status = device_.Enter();
  while (status.ok() && !slices.empty()) {
    const Round round = NextRound(slices);
    status = Run(round);
    if (status.ok()) Collect(round);
    slices = slices.subspan(round.slices.size());
  }
  return status;
}

Launcher::Round Launcher::NextRound(std::span<const Slice> slices) {
  Round round;
  runs_.clear();
  slices = slices.first(std::min<size_t>(slices.size(), kRoundSlices));
  size_t taken = 0;
  while (taken < slices.size()) {
    const size_t first = taken++;
    const PlanRecord& plan = PlanOf(slices[first]).record();
    if (plan.reduces) {
      const uint32_t summaries = round.summaries + SummariesOf(slices[first]);
      if (summaries > kRoundSummaries || round.slots + plan.binning.slots > kRoundSlots) {
        slices = slices.first(first);
        break;
      }
      round.summaries = summaries;
      round.slots += plan.binning.slots;
    } else {
      round.values += slices[first].count;
      for (; taken < slices.size() && slices[taken].plan == slices[first].plan; ++taken) {
        round.values += slices[taken].count;
      }
    }
    runs_.push_back(slices.subspan(first, taken - first));
  }
  round.slices = slices;
  return round;
}

uint32_t Launcher::SpanFor(uint64_t values) const {
  const uint64_t even = values / (kBlocksPerMultiprocessor * multiprocessors_ * kBlockWarps);
  return std::clamp<uint64_t>(std::bit_floor(even), spans_.least, spans_.most);
}

absl::Status Launcher::Run(const Round& round) {
  absl::InlinedVector<Group, 8> groups;
  const auto group_of = [&](const CudaPlan& plan) -> Group& {
    for (Group& group : groups) {
      if (group.kernel == plan.kernel()) return group;
    }
    return groups.emplace_back(plan.kernel());
  };
  for (const auto& run : runs_) group_of(PlanOf(run.front())).slices += run.size();
  uint32_t largest_group = 0;
  uint32_t placed = 0;
  for (Group& group : groups) {
    largest_group = std::max(largest_group, group.slices);
    group.first = placed;
    placed += std::exchange(group.slices, 0);
  }

  Records& records = host().records;
  const uint32_t span = SpanFor(round.values);
  Summary* summaries = host().summaries;
  uint32_t slots = 0;
  uint32_t first_plan = kRoundSlices;
  plan_numbers_.clear();
  for (const std::span<const Slice> run : runs_) {
    const CudaPlan& plan = PlanOf(run.front());
    const bool reduces = plan.record().reduces;
    const uint32_t plan_number = plan_numbers_.try_emplace(&plan, first_plan - 1).first->second;
    if (plan_number < first_plan) records.plans[--first_plan] = plan.record();
    Group group = group_of(plan);
    SliceRecord* const first_record = &records.slices[group.first + group.slices];
    for (const Slice& slice : run) {
      records.slices[group.first + group.slices++] = {
          .seed = slice.address.seed,
          .offset = slice.address.offset,
          .output = reduces ? static_cast<void*>(summaries) : slice.values,
          .subsequence = slice.address.subsequence,
          .count = static_cast<uint32_t>(slice.count),
          .first_block = group.blocks,
          .plan = plan_number,
          .first_slot = slots};
      group.blocks += reduces ? SummariesOf(slice)
                              : BlocksFor(slice.address.offset % kAlignedSamples + slice.count,
                                          kBlockWarps * span);
    }
    group_of(plan) = group;
    if (plan.reads_array()) {
      first_record->elements = plan.FirstElement(run.front());
      first_record->offset = 0;
    }
    summaries += SummariesOf(run.front());
    slots += plan.record().binning.slots;
  }

  cudaStream_t stream = stream_.get();
  absl::Status status;
  const auto enqueue = [&](cudaError_t error) { status.Update(device_.Check(error, "launch")); };
  if (largest_group > 1) {
    void* to = &on_device()->records.plans[first_plan];
    void* from = &records.plans[first_plan];
    uint32_t words =
        ((kRoundSlices - first_plan) * sizeof(PlanRecord) + placed * sizeof(SliceRecord)) /
        sizeof(uint64_t);
    void* arguments[] = {static_cast<void*>(&to), static_cast<void*>(&from), &words};
    enqueue(cudaLaunchKernel(CopyKernel(), (words - 1) / kBlockThreads + 1, kBlockThreads,
                             arguments, 0, stream));
  }
  const size_t count_bytes = round.slots * sizeof(uint32_t);
  if (count_bytes > 0) enqueue(cudaMemsetAsync(on_device()->counts, 0, count_bytes, stream));
  for (const Group& group : groups) {
    if (!status.ok()) break;
    const SliceRecord& first = records.slices[group.first];
    Work work = {.slices = &on_device()->records.slices[group.first],
                 .plans = on_device()->records.plans,
                 .slice_count = group.slices,
                 .span = span,

                 .counts = on_device()->counts,
                 .only_slice = first,
                 .only_plan = records.plans[first.plan]};
    void* arguments[] = {&work};
    enqueue(cudaLaunchKernel(group.kernel, group.blocks, kBlockThreads, arguments, 0, stream));
  }
  if (count_bytes > 0) {
    enqueue(cudaMemcpyAsync(host().counts, on_device()->counts, count_bytes, cudaMemcpyDeviceToHost,
                            stream));
  }
  // Also after an error: kernels that did start write to memory that the caller is about to reuse.
  enqueue(cudaStreamSynchronize(stream));
  return status;
}

void Launcher::Collect(const Round& round) {
  if (round.summaries == 0) return;
  Summary* summaries = host().summaries;
  const uint32_t* counts = host().counts;
  for (const Slice& slice : round.slices) {
    const PlanRecord& plan = PlanOf(slice).record();
    if (!plan.reduces) continue;
    slice.partial->summaries = {MergeInPairs({summaries, SummariesOf(slice)})};
    slice.partial->counts.assign(counts, counts + plan.binning.slots);
    summaries += SummariesOf(slice);
    counts += plan.binning.slots;
  }
}

}  // namespace variate::cuda
