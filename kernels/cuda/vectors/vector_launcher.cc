#include "kernels/cuda/vectors/vector_launcher.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "kernels/cuda/vectors/vector_kernels.h"
#include "kernels/vectors/host_rows.h"

namespace variate::cuda {
namespace {

using vectors::Order;

constexpr size_t kRowsBytes = kMaxReducedVector * sizeof(double) * kTileSize;

// The items that the host finds before it sends them.
constexpr uint32_t kHostItems = 1 << 14;

// What a slice keeps between the passes that make the same samples.
struct Unfinished {
  uint32_t next_bucket = 0;
  uint32_t placed = 0;
  std::unique_ptr<vectors::HostRows> host;
  std::vector<uint64_t> items;
};

// Null unless the sampler deals its items into buckets.
const Order* LongOrder(const VectorRecipe& recipe) {
  const Order* order = std::get_if<Order>(&recipe.sampler->any);
  return order != nullptr && order->items > kBlockItems ? order : nullptr;
}

// Returns false after one band of a sample that has several. `through` is in pinned memory.
bool EnqueueLong(const Order& order, VectorPass pass, Unfinished& unfinished, uint32_t* through,
                 uint32_t dealt) {
  uint32_t& next_bucket = unfinished.next_bucket;
  const vectors::Buckets buckets = {DivideUp(order.items, kBucketItems)};
  if (buckets.count > kBlockItems) {
    const uint32_t even = DivideUp(buckets.count, DivideUp(buckets.count, kBlockItems));
    const uint32_t count = std::min(even, buckets.count - next_bucket);
    Enqueue(order, {buckets, next_bucket, count, unfinished.placed, through, dealt}, pass);
    next_bucket += count;
    return false;
  }
  for (uint32_t left = pass.count; left > 0; left -= pass.count) {
    pass.count = std::min(left, kBlockItems / buckets.count);
    Enqueue(order, {buckets, 0, buckets.count, 0, through, dealt}, pass);
    pass.address.offset += pass.count;
    pass.output = pass.output.From(uint64_t{pass.count} * order.size);
  }
  return true;
}

// Returns whether the samples are whole, after the stream's work.
bool EnqueueFromHost(const VectorRecipe& recipe, VectorPass pass, Unfinished& unfinished) {
  if (unfinished.host == nullptr) {
    unfinished.host = std::make_unique<vectors::HostRows>(*recipe.sampler, recipe.cost);
  }
  std::vector<uint64_t>& items = unfinished.items;
  items.resize(pass.count * recipe.field.numbers());
  if (!unfinished.host->Make(pass.address, pass.count, {items.data(), true},
                             std::chrono::steady_clock::now() + kProgramTime)) {
    return false;
  }
  for (std::span left(items); !left.empty();) {
    const size_t count = std::min(left.size(), kWorkspaceBytes / sizeof(uint64_t));
    cudaMemcpyAsync(pass.workspace, left.data(), count * sizeof(uint64_t), cudaMemcpyHostToDevice,
                    pass.stream);
    EnqueueItems(static_cast<const uint64_t*>(pass.workspace), count, pass);
    pass.output = pass.output.From(count);
    left = left.subspan(count);
  }
  return true;
}

// The samples of one pass, before its memory bounds them.
uint64_t SamplesFor(const VectorPlan& plan, const Plan& facts) {
  const uint64_t numbers = facts.columns();
  if (plan.on_host) return std::max<uint64_t>(kHostItems / numbers, 1);
  const Order* order = LongOrder(plan.recipe);
  if (order != nullptr && order->items > kBlockItems * kBucketItems) return 1;
  const std::chrono::duration<double, std::nano> time = kProgramTime;
  return std::clamp<uint64_t>(static_cast<uint64_t>(time.count() / facts.nanoseconds_per_sample()),
                              1, kMaxPassNumbers / numbers);
}

}  // namespace

absl::StatusOr<std::unique_ptr<VectorPlan>> VectorPlan::Make(const VectorRecipe& recipe,
                                                             Device& device) {
  const auto* subset = std::get_if<vectors::Subset>(&recipe.sampler->any);
  const auto* race = std::get_if<vectors::Race>(&recipe.sampler->any);
  auto plan = std::make_unique<VectorPlan>(recipe);
  plan->on_host = (subset != nullptr && subset->picks > kMaxSubsetPicks) ||
                  (race != nullptr && race->items > kBlockItems);
  if (plan->on_host) return plan;
  ABSL_ASSIGN_OR_RETURN(plan->table, device.Upload(*recipe.table));
  plan->recipe.sampler =
      std::make_shared<vectors::VectorSampler>(recipe.sampler->Over(plan->table->bytes().data()));
  plan->recipe.table = nullptr;
  return plan;
}

absl::StatusOr<uint64_t> VectorLauncher::Pass(const VectorPlan& plan, const Slice& slice,
                                              std::span<std::byte> scratch, uint64_t capacity) {
  cudaGetLastError();  // Forgets what earlier calls on this thread have reported.
  if (rows_ == nullptr) {
    dealt_ = PrepareToDeal();
    ABSL_RETURN_IF_ERROR(device_.Check(cudaGetLastError(), "prepare for vectors"));
    ABSL_ASSIGN_OR_RETURN(through_, device_.Allocate(sizeof(uint32_t), Memory::kHost));
    ABSL_ASSIGN_OR_RETURN(rows_, device_.Allocate(kRowsBytes, Memory::kDevice));
  }
  Progress& progress = *slice.progress;
  if (progress.vectors == nullptr) progress.vectors = std::make_shared<Unfinished>();
  Unfinished& unfinished = *static_cast<Unfinished*>(progress.vectors.get());
  const VectorRecipe& recipe = plan.recipe;
  const size_t bytes = slice.plan->sample_bytes();
  const Order* order = LongOrder(recipe);
  const bool reduces = slice.partial != nullptr;
  // Scattered stores would crawl on their way to the host. Those of long samples are in order.
  const bool copies =
      !reduces && progress.arrays.empty() && order == nullptr && bytes <= kRowsBytes;

  uint64_t count = SamplesFor(plan, *slice.plan);
  if (reduces) count = std::min(std::max<uint64_t>(count - count % kTileSize, kTileSize), capacity);
  if (reduces || copies) count = std::min<uint64_t>(count, std::bit_floor(kRowsBytes / bytes));
  const uint64_t left = slice.count - progress.done;
  count = std::min(reduces ? count : EvenPart(left, count, kWholeTileSamples), left);
  std::byte* const destination = reduces ? nullptr : FirstUnmade(slice);
  const VectorPass pass = {.address = Advance(slice.address, progress.done),
                           .count = static_cast<uint32_t>(count),
                           .output = {reduces || copies ? rows_->bytes().data() : destination,
                                      SizeOf(recipe.field.dtype) == 8, recipe.population},
                           .workspace = scratch.data(),
                           .stream = stream_,
                           .multiprocessors = multiprocessors_};

  auto* through = DataOf<uint32_t>(through_);
  bool whole = true;
  if (plan.on_host) {
    whole = EnqueueFromHost(recipe, pass, unfinished);
  } else if (order != nullptr) {
    whole = EnqueueLong(*order, pass, unfinished, through, dealt_);
  } else {
    std::visit([&](const auto& sampler) { Enqueue(sampler, pass); }, recipe.sampler->any);
  }
  if (whole && reduces) EnqueueColumns(slice.plan->columns(), scratch.data(), capacity, pass);
  if (whole && copies) {
    cudaMemcpyAsync(destination, pass.output.values, count * bytes, cudaMemcpyDefault, stream_);
  }
  absl::Status status = device_.Check(cudaGetLastError(), "launch");
  status.Update(device_.Check(cudaStreamSynchronize(stream_), "make vectors"));
  ABSL_RETURN_IF_ERROR(status);
  if (whole) return count;
  if (order == nullptr) return 0;
  unfinished.placed = *through;
  if (unfinished.placed < order->size) return 0;
  unfinished.next_bucket = unfinished.placed = 0;
  return count;
}

}  // namespace variate::cuda
