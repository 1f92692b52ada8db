#include "kernels/cuda/sweep/sweep_batch.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>

namespace variate::cuda {
namespace {

constexpr size_t kMostBytes = size_t{16} << 20;

// A warp of ragged segments takes about so many values, while each multiprocessor still gets
// kWarpsPerMultiprocessor warps.
constexpr uint64_t kValuesPerWarp = 2048;
constexpr uint32_t kWarpsPerMultiprocessor = 64;

// Each work of a shared launch gets as many blocks as the largest.
constexpr uint32_t kMostSharingBlocks = 64;

uint32_t PartsOf(uint64_t size, uint64_t part) {
  return static_cast<uint32_t>((size + part - 1) / part);
}

uint32_t ResultsOf(const GridWork& work) {
  const Region& region = work.sweep.region;
  return (work.long_count > 0 ? work.long_count : region.segments) * region.columns;
}

}  // namespace

SweepBatch::SweepBatch(std::span<const ReadyStep> steps, const Places& places, int multiprocessors)
    : places_(places), multiprocessors_(multiprocessors) {
  size_t taken = 0;
  // The count of works stays far below the most that a grid's second axis takes.
  while (taken < steps.size() &&
         std::reduce(used_.begin(), used_.end(), taken * sizeof(GridWork)) < kMostBytes) {
    Add(steps[taken++]);
  }
  steps_ = steps.first(taken);
  Share();
}

void SweepBatch::Deliver(const std::byte* results) const {
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (results_[i].empty()) continue;
    const auto* words =
        reinterpret_cast<const uint64_t*>(results + (results_[i].data() - places_.rooms[kResults]));
    const size_t count = results_[i].size() / sizeof(uint64_t);
    steps_[i].step->found.assign(words, words + count);
  }
}

// All that goes into a room is made of eight-byte words.
std::byte* SweepBatch::Take(Room room, size_t bytes) {
  return places_.rooms[room] + std::exchange(used_[room], used_[room] + bytes);
}

const std::byte* SweepBatch::Send(std::span<const std::byte> bytes) {
  tables_.insert(tables_.end(), bytes.begin(), bytes.end());
  return Take(kTables, bytes.size());
}

void SweepBatch::Add(const ReadyStep& ready) {
  const SweepPlan& plan = *ready.plan;
  const Region& region = *ready.region;
  const Step& step = *ready.step;
  const SweepPlan::Extent extent = plan.ExtentOf(step, region);
  const size_t series_bytes = extent.words * sizeof(uint64_t);
  std::vector<uint64_t*> series = step.targets;
  results_.emplace_back(Take(kResults, 0), series.empty() ? extent.series * series_bytes : 0);
  while (series.size() < extent.series) {
    series.push_back(reinterpret_cast<uint64_t*>(Take(kResults, series_bytes)));
  }
  if (step.kind == Step::kHistogram || step.kind == Step::kWindows) {
    if (!step.targets.empty()) {
      counts_.emplace_back(reinterpret_cast<std::byte*>(series[0]), series_bytes);
    } else {
      clears_results_ = true;
    }
  }
  GridWork work = {};
  work.sweep = plan.WorkFor(region, step, ready.operands, Send(step.table), series);
  if (ready.kernels->thresholds) work.sweep.thresholds = ready.kernels->thresholds->bytes().data();
  work.failure = places_.failure;
  work.alarms = places_.alarms;
  if (plan.input().transform)
    std::ranges::copy(plan.input().transform->bindings().inputs, work.inputs);

  stage_ = 0;
  work.tiles = work.sweep.offsets ? 1 : std::max(PartsOf(work.sweep.length, kTileSize), 1u);
  if (work.sweep.offsets == nullptr) return AddKernels(ready, work, work.tiles * region.segments);
  AddRaggedKernels(ready, work);
}

void SweepBatch::AddRaggedKernels(const ReadyStep& ready, GridWork work) {
  const Region& region = *ready.region;
  const Segments& segments = *ready.plan->input().segments;
  const std::span<const Stretch> listed =
      segments.Stretches(region.first_segment, region.first_segment + region.segments);
  if (listed.empty()) return AddKernels(ready, work, region.segments);
  const uint32_t tiles = listed.back().first_tile - listed.front().first_tile +
                         PartsOf(listed.back().samples, kTileSize);
  // Few short segments would leave a launch of their own waiting for its loads.
  const bool together = region.segments <= tiles && ready.step->kind != Step::kQuantile &&
                        ready.step->kind != Step::kTailMean;
  if (!together) AddKernels(ready, work, region.segments);
  work.long_segments = segments.OnDevice(listed.front());
  work.long_count = listed.size();
  work.long_tiles = tiles;
  work.tiles_before = listed.front().first_tile;
  // While one merge serves all, a bound is as good as a search.
  work.tiles = PartsOf(segments.longest(), kTileSize);
  if (work.tiles > kMergedStates) {
    work.tiles = PartsOf(std::ranges::max(listed, {}, &Stretch::samples).samples, kTileSize);
  }
  AddKernels(ready, work, tiles + (together ? region.segments : 0));
}

void SweepBatch::AddKernels(const ReadyStep& ready, GridWork work, uint32_t tiles) {
  const FieldKernels& kernels = *ready.kernels;
  const Step::Kind kind = ready.step->kind;
  switch (kind) {
    case Step::kStatistics:
    case Step::kStates:
      return AddAndMerge(ready, kAddTiles, kMergeTiles, work, tiles);
    case Step::kCrossStates:
      return AddAndMerge(ready, kAddCrossTiles, kMergeCrossTiles, work, tiles);
    case Step::kHistogram:
    case Step::kWindows:
      work.pieces = tiles * work.sweep.region.columns;
      work.pieces_per_crew = 1;
      return Append(kernels[kind == Step::kWindows ? kCountWindows : kCountBins], work);
    case Step::kQuantile:
    case Step::kTailMean:
      Deal(work, ResultsOf(work), CrewOf(*ready.plan, ready.step->field, kSelectQuantiles));
      if (work.tiles > 1) {
        work.pieces_per_crew = 1;
        Append(kernels[kSelectQuantiles], work, 1, kSelectThreads);
      } else {
        Append(kernels[kSelectQuantiles], work);
      }
      if (kind == Step::kQuantile) return;
      [[fallthrough]];
    case Step::kTailStates:
      return AddAndMerge(ready, kAddTailTiles, kMergeTailTiles, work, tiles);
  }
}

void SweepBatch::AddAndMerge(const ReadyStep& ready, SweepKernel add, SweepKernel merge,
                             GridWork work, uint32_t tiles) {
  const Crew crew = CrewOf(*ready.plan, ready.step->field, add);
  Deal(work, tiles * work.sweep.region.columns, crew);
  if (work.tiles > 1)
    work.tile_states = reinterpret_cast<State*>(Take(kTileStates, work.pieces * sizeof(State)));
  Append((*ready.kernels)[add], work, kBlockThreads / crew.threads);
  for (work.merged = 1; work.merged < work.tiles; work.merged *= kMergedStates) {
    const uint32_t states = std::min(PartsOf(work.tiles, work.merged), kMergedStates);
    work.pieces = ResultsOf(work) * PartsOf(work.tiles, work.merged * kMergedStates);
    work.pieces_per_crew = kWarpThreads / std::bit_ceil(PartsOf(states, kLaneStates));
    Append((*ready.kernels)[merge], work);
  }
}

void SweepBatch::Deal(GridWork& work, uint32_t pieces, Crew crew) const {
  work.pieces = pieces;
  work.pieces_per_crew = crew.across * crew.rounds;
  if (work.sweep.offsets == nullptr) return;
  const uint64_t mean = work.tiles > 1 ? kTileSize : std::max<uint64_t>(work.sweep.length, 1);
  const uint64_t plenty = pieces / (kWarpsPerMultiprocessor * multiprocessors_) + 1;
  work.pieces_per_crew = std::clamp<uint64_t>(
      std::bit_floor(std::min(kValuesPerWarp / mean, plenty)), crew.across, kWarpThreads);
}

void SweepBatch::Append(const void* kernel, const GridWork& work, uint32_t crews,
                        uint32_t threads) {
  if (stage_ == stages_.size()) stages_.emplace_back();
  stages_[stage_++].push_back(
      {.kernel = kernel,
       .threads = threads,
       .blocks = PartsOf(work.pieces, uint64_t{work.pieces_per_crew} * crews),
       .lone = work});
}

void SweepBatch::Share() {
  if (clears_results_) counts_.emplace_back(places_.rooms[kResults], used_[kResults]);
  for (const std::vector<KernelLaunch>& stage : stages_) {
    std::map<std::pair<const void*, uint32_t>, std::vector<const KernelLaunch*>> groups;
    for (const KernelLaunch& launch : stage) {
      if (launch.blocks > kMostSharingBlocks) {
        launches_.push_back(launch);
      } else {
        groups[{launch.kernel, launch.threads}].push_back(&launch);
      }
    }
    for (const auto& [key, group] : groups) {
      KernelLaunch& shared = launches_.emplace_back(*group.front());
      if (group.size() == 1) continue;
      shared.works = group.size();
      shared.table = reinterpret_cast<const GridWork*>(Take(kTables, 0));
      for (const KernelLaunch* each : group) {
        shared.blocks = std::max(shared.blocks, each->blocks);
        Send(std::as_bytes(std::span(&each->lone, 1)));
      }
    }
  }
}

}  // namespace variate::cuda
