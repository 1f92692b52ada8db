#include "kernels/cuda/cuda_plan.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/job/recipe.h"

namespace variate::cuda {
namespace {

// Rough times, to size slices by.
constexpr double kNanosecondsPerCostOnOneMultiprocessor = 0.2;
constexpr double kNanosecondsPerByteToHost = 0.02;
constexpr int kSharedHistogramCost = 1;
constexpr int kGlobalHistogramCost = 24;

double NanosecondsPerSample(const Recipe& recipe, int multiprocessors) {
  int cost = recipe.source.cost;
  if (const uint32_t slots = recipe.sink.binning.slots; slots > 0) {
    cost += slots <= kSharedSlots ? kSharedHistogramCost : kGlobalHistogramCost;
  }
  const size_t bytes = recipe.sink.reduces ? 0 : SizeOf(recipe.source.dtype);
  return std::max(kNanosecondsPerCostOnOneMultiprocessor * cost / multiprocessors,
                  kNanosecondsPerByteToHost * static_cast<double>(bytes));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Plan>> CudaPlan::Make(const Job& job, int multiprocessors,
                                                           Device& device, cudaStream_t uploads) {
  absl::StatusOr<Recipe> recipe = MakeRecipe(job);
  if (!recipe.ok()) return recipe.status();
  const auto& [source, sink] = *recipe;
  auto plan = std::make_shared<CudaPlan>(
      Facts{.job = job,
            .dtype = source.dtype,
            .nanoseconds_per_sample = NanosecondsPerSample(*recipe, multiprocessors),
            .table_bytes = recipe->table_bytes()});
  plan->kernel_ = source.kernel;
  plan->record_ = {.sampler = source.sampler,
                   .cells = nullptr,
                   .thresholds = nullptr,
                   .binning = sink.binning,
                   .wanted = sink.wanted,
                   .reduces = sink.reduces};
  if (plan->table_bytes() == 0) return plan;

  // The thresholds go first, since they need the wider alignment.
  std::vector<std::byte> tables = sink.thresholds;
  const auto cells = std::as_bytes(std::span(source.cells));
  tables.insert(tables.end(), cells.begin(), cells.end());
  absl::StatusOr<std::unique_ptr<Buffer>> uploaded = device.Upload(tables, uploads);
  if (!uploaded.ok()) return uploaded.status();
  plan->tables_ = *std::move(uploaded);
  const std::byte* start = plan->tables_->bytes().data();
  plan->record_.thresholds = start;
  plan->record_.cells = reinterpret_cast<const uint32_t*>(start + sink.thresholds.size());
  return plan;
}

}  // namespace variate::cuda
