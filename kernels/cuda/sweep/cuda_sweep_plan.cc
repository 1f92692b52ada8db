#include "kernels/cuda/sweep/cuda_sweep_plan.h"

#include <algorithm>
#include <bit>
#include <format>
#include <future>
#include <string_view>

#include "absl/status/status_macros.h"
#include "kernels/cuda/program/emit.h"
#include "kernels/cuda/program/program_work.h"
#include "kernels/cuda/sweep/grid_work.h"
#include "kernels/job/histogram.h"

namespace variate::cuda {
namespace {

// Rough times, to size slices by.
constexpr double kNanosecondsPerValueOnOneMultiprocessor = 0.2;
constexpr double kNanosecondsPerSweep = 2000;

constexpr uint32_t BitOf(Statistic statistic) { return 1u << static_cast<uint32_t>(statistic); }

bool Adds(SweepKernel kernel) {
  return kernel == kAddTiles || kernel == kAddTailTiles || kernel == kAddCrossTiles;
}

bool Merges(SweepKernel kernel) {
  return kernel == kMergeTiles || kernel == kMergeTailTiles || kernel == kMergeCrossTiles;
}

// Whether a segment may have several tiles, and be reduced in parts.
bool HasParts(const SweepPlan& plan) {
  const std::optional<Segments>& segments = plan.input().segments;
  return !segments || segments->longest() > kTileSize || plan.sink().covariance;
}

bool IsUsed(const SweepPlan& plan, SweepKernel kernel) {
  const std::vector<Statistic>& statistics = plan.sink().statistics;
  const bool ranks = std::ranges::any_of(statistics, IsByRank);
  const bool tails =
      std::ranges::any_of(statistics, [](Statistic s) { return s > Statistic::kQuantile; });
  const bool merges = kernel == kMergeTiles || kernel == kMergeTailTiles || kernel == kCountWindows;
  if (merges && !HasParts(plan)) return false;
  switch (kernel) {
    case kAddTiles:
    case kMergeTiles:
      return !plan.plain_statistics().empty();
    case kAddTailTiles:
    case kMergeTailTiles:
      return tails;
    case kAddCrossTiles:
    case kMergeCrossTiles:
      return plan.sink().covariance;
    case kSelectQuantiles:
      return ranks && plan.input().segments;
    case kCountBins:
      return SlotsOf(plan.sink()) > 0;
    default:
      return ranks;
  }
}

bool IsRagged(const SweepPlan& plan) {
  return plan.input().segments && plan.input().segments->offsets() != nullptr;
}

// Of a piece, as far as a kernel can count on it.
uint64_t LengthOf(const SweepPlan& plan) {
  return HasParts(plan) || IsRagged(plan) ? kTileSize : plan.input().segments->longest();
}

// The values that each lane reads of a *short* piece, which has up to four rows. Zero for others.
uint32_t LaneSlotsOf(const SweepPlan& plan) {
  const uint64_t length = LengthOf(plan);
  return length > 4 * kTileColumns ? 0 : (length + LanesFor(length) - 1) / LanesFor(length);
}

// A window names its column, as a pair does.
bool IsWide(const SweepPlan& plan, size_t field, SweepKernel kernel) {
  return plan.fields()[field].numbers() > 1 || kernel == kAddCrossTiles ||
         kernel == kCountWindows || Merges(kernel);
}

}  // namespace

Crew CrewOf(const SweepPlan& plan, size_t field, SweepKernel kernel) {
  // Of floats, so many fill a sector of the cache, and so many a line.
  constexpr uint32_t kSector = 8;
  constexpr uint32_t kLine = 32;
  // The rounds' values stay in registers.
  constexpr uint32_t kLaneValues = 32;
  constexpr uint32_t kMostRounds = 8;
  const uint32_t lanes = LanesFor(LengthOf(plan));
  const auto columns = static_cast<uint32_t>(std::bit_floor(plan.fields()[field].numbers()));
  if (Adds(kernel) && IsWide(plan, field, kernel) && !IsRagged(plan) &&
      kWarpThreads / lanes < kSector) {
    return {kBlockThreads, std::clamp(columns, kBlockThreads / lanes, kLine)};
  }
  Crew crew = {kWarpThreads, std::max(kWarpThreads / lanes, std::min(columns, kSector))};
  if (const uint32_t slots = LaneSlotsOf(plan); Adds(kernel) && slots > 0) {
    crew.rounds = std::min(std::bit_floor(kLaneValues / slots), kMostRounds);
  }
  return crew;
}

std::string SweepSource(const SweepPlan& plan, size_t field, SweepKernel kernel) {
  if (!IsUsed(plan, kernel)) return "";
  const SweepInput& input = plan.input();
  const bool crosses = kernel == kAddCrossTiles || kernel == kMergeCrossTiles;
  const bool merges = Merges(kernel);
  uint32_t needs = 0;
  uint32_t statistics = 0;
  if (kernel <= kMergeTiles) {
    for (const Statistic statistic : plan.plain_statistics()) {
      needs |= NeedsOf(statistic);
      // Only segments are finished on the device.
      if (input.segments) statistics |= BitOf(statistic);
    }
  } else if (kernel <= kMergeTailTiles) {
    needs = kNeedTail;
    statistics = BitOf(Statistic::kUpperTailMean);
  } else if (crosses) {
    needs = kNeedSum | kNeedSquares | kNeedCross;
  }
  const bool ragged = IsRagged(plan);
  const uint64_t length = LengthOf(plan);
  const uint32_t slots = LaneSlotsOf(plan);
  const Crew crew = CrewOf(plan, field, kernel);
  const bool transforms = input.transform && !merges;
  const auto type = [&](Dtype dtype) {
    return CppName(static_cast<program::Type>(crosses ? Dtype::kFloat64 : dtype));
  };
  const Dtype value = plan.fields()[field].dtype;
  const Dtype stored = transforms && input.values ? input.values->dtype() : value;
  // Left to itself, the compiler may save registers by waiting for each load of a plain sum.
  // Ragged segments wait for their offsets too, which more warps make up for.
  const bool streams = kernel == kAddTiles && needs == kNeedSum && SizeOf(stored) == 4;
  const std::string bounds =
      std::format("{}{}", kernel == kSelectQuantiles ? kSelectThreads : kBlockThreads,
                  !streams ? ""
                  : ragged ? ", 9"
                           : ", 8");
  const bool has_lone_form = !merges && IsCheap(needs);
  const EmittedRun run = transforms ? EmitRun(input.transform->program()) : EmittedRun();
  const auto [header, function] = kernel == kSelectQuantiles
                                      ? std::pair("select", "SelectQuantiles")
                                  : kernel == kCountBins    ? std::pair("count", "CountBins")
                                  : kernel == kCountWindows ? std::pair("count", "CountWindows")
                                  : merges                  ? std::pair("merge", "MergeTiles")
                                                            : std::pair("tiles", "AddTiles");
  return std::format(
      R"(#include "kernels/cuda/sweep/{}.cuh"
namespace variate::cuda {{
struct Form {{
using Stored = {};
using Value = {};
static constexpr uint32_t kNeeds = {}, kStatistics = {}, kLanes = {}, kSlots = {};
static constexpr uint32_t kCrew = {}, kAcross = {}, kRounds = {};
static constexpr bool kShort = {}, kFull = {};
static constexpr bool kWide = {}, kRagged = {}, kReads = {}, kTransforms = {}, kLone = false;
static constexpr auto kCoordinates = static_cast<Coordinates>({});
{}static __device__ __forceinline__ void Transform(TransformRun<Value>& work, int run) {{
{}}}
}};
struct LoneForm : Form {{
static constexpr bool kLone = true;
}};
extern "C" __global__ __launch_bounds__({}) void {}(const __grid_constant__ GridWork lone,
                                                        const GridWork* table) {{
  if constexpr ({}) {{
    if (table == nullptr) return {}<LoneForm>(lone);
  }}
  {}<Form>(table != nullptr ? table[blockIdx.y] : lone);
}}
}}
)",
      header, type(stored), type(value), needs, statistics, LanesFor(length), slots, crew.threads,
      crew.across, crew.rounds, slots > 0, slots > 0 && length == slots * LanesFor(length),
      IsWide(plan, field, kernel), ragged && !merges, merges || input.values != nullptr, transforms,
      static_cast<int>(transforms ? plan.coordinates() : Coordinates()), run.functions, run.body,
      bounds, kProgramKernel, has_lone_form, function, function);
}

absl::StatusOr<std::shared_ptr<const Plan>> CudaSweepPlan::Make(const Job& job, int multiprocessors,
                                                                Device& device, KernelCache& cache,
                                                                Effort effort) {
  ABSL_ASSIGN_OR_RETURN(Checked checked,
                        Check(job, {kNanosecondsPerValueOnOneMultiprocessor / multiprocessors,
                                    kNanosecondsPerByteToHost, kNanosecondsPerSweep}));
  auto plan = std::make_shared<CudaSweepPlan>(std::move(checked));
  for (size_t field = 0; field < plan->fields().size(); ++field) {
    FieldKernels& of_field = plan->of_fields_.emplace_back();
    // Each compiler is a process of its own.
    std::future<absl::StatusOr<ProgramKernel>> kernels[kSweepKernels];
    for (int i = 0; i < kSweepKernels; ++i) {
      std::string source = SweepSource(*plan, field, static_cast<SweepKernel>(i));
      if (source.empty()) continue;
      kernels[i] = std::async(effort == Effort::kAny ? std::launch::async : std::launch::deferred,
                              &KernelCache::Get, &cache, std::move(source), effort);
    }
    for (int i = 0; i < kSweepKernels; ++i) {
      if (!kernels[i].valid()) continue;
      ABSL_ASSIGN_OR_RETURN(of_field.kernels[i], kernels[i].get());
    }
    if (const std::vector<std::byte>& thresholds = plan->sinks()[field].thresholds;
        !thresholds.empty()) {
      ABSL_ASSIGN_OR_RETURN(of_field.thresholds, device.Upload(thresholds));
    }
  }
  return plan;
}

}  // namespace variate::cuda
