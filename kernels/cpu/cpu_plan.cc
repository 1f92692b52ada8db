#include "kernels/cpu/cpu_plan.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <memory>
#include <utility>

#include "kernels/cpu/engines.h"
#include "kernels/cpu/program/interpreter.h"
#include "kernels/vectors/host_rows.h"

namespace variate::cpu {
namespace {

// Rough times on one core, to size slices by.
constexpr double kNanosecondsPerCost = 0.7;
constexpr double kNanosecondsPerScalarCost = 2;
constexpr double kNanosecondsPerStep = 0.03;
constexpr int kHistogramCost = 2;

Plan::Facts FactsOf(const Job& job, const Recipe& recipe) {
  Plan::Facts facts = recipe.FactsFor(job);
  const auto* sampler = std::get_if<SamplerRecipe>(&recipe.source);
  facts.nanoseconds_per_sample =
      kNanosecondsPerCost * ((sampler ? sampler->cost * sampler->feed.dimensions.value_or(1) : 1) +
                             (recipe.sinks[0].binning.slots > 0 ? kHistogramCost : 0));
  if (const auto* program = std::get_if<ProgramRecipe>(&recipe.source)) {
    facts.nanoseconds_per_sample += kNanosecondsPerStep * program->program->expected_steps;
  }
  if (const auto* vectors = std::get_if<VectorRecipe>(&recipe.source)) {
    facts.nanoseconds_per_sample += kNanosecondsPerScalarCost * vectors->cost;
  }
  return facts;
}

int TileSize(const Slice& slice, uint64_t start) {
  return static_cast<int>(std::min<uint64_t>(kTileSize, slice.count - start));
}

}  // namespace

CpuPlan::CpuPlan(const Kernels& kernels, XorwowPool& xorwow, const Job& job, Recipe recipe)
    : Plan(FactsOf(job, recipe)), kernels_(kernels), xorwow_(xorwow), recipe_(std::move(recipe)) {
  if (const auto* program = std::get_if<ProgramRecipe>(&recipe_.source)) {
    layout_.emplace(*program->program);
  }
}

void CpuPlan::Run(const Slice& slice) const {
  if (const auto* program = std::get_if<ProgramRecipe>(&recipe_.source)) {
    return RunProgram(*program, slice);
  }
  if (const auto* vectors = std::get_if<VectorRecipe>(&recipe_.source)) {
    return RunVectors(*vectors, slice);
  }
  if (!reduces()) {
    const std::byte* values = Values(slice.address, slice.count, slice.values);
    if (values != slice.values) std::copy_n(values, slice.count * sample_bytes(), slice.values);
    return;
  }
  std::vector<SummaryTree> trees;
  StartReduction(slice, trees);
  alignas(64) std::byte tile[kTileSize * sizeof(double)];
  for (uint64_t start = 0; start < slice.count; start += kTileSize) {
    AddTile(slice, start, Values(Advance(slice.address, start), TileSize(slice, start), tile),
            trees);
  }
}

const std::byte* CpuPlan::Values(const Address& address, uint64_t count, std::byte* room) const {
  if (const auto* source = std::get_if<ArraySource>(&recipe_.source)) {
    return source->array.buffer->bytes().data() + address.offset * sample_bytes();
  }
  const auto& source = std::get<SamplerRecipe>(recipe_.source);
  if (source.feed.engine == Engine::kPhilox) {
    kernels_.fill[source.kernel](source.sampler, source.cells.data(), address, count, nullptr,
                                 room);
  } else if (source.feed.engine == Engine::kXorwow) {
    FillFromXorwow(kernels_, source, xorwow_, address, count, room);
  } else {
    FillFromSobol(kernels_, source, address, count, room);
  }
  return room;
}

void CpuPlan::RunProgram(const ProgramRecipe& recipe, const Slice& slice) const {
  const auto deadline = std::chrono::steady_clock::now() + kProgramTime;
  Progress& progress = *slice.progress;
  if (reduces() && progress.done == 0) {
    StartReduction(slice, progress.trees);
    progress.tile.resize(kTileSize * sample_bytes());
  }
  Bindings bindings = recipe.bindings;
  Interpreter interpreter(kernels_, *recipe.program, *layout_, bindings);
  do {
    const uint64_t first = progress.done;
    const int count = static_cast<int>(
        std::min<uint64_t>(std::max(kRuns >> progress.narrowings, 1), slice.count - first));
    if (reduces()) {
      recipe.SendToColumns(progress.tile.data(), kTileSize, first % kTileSize, bindings);
    } else {
      recipe.SendToSlice(slice, first, bindings);
    }
    if (const auto failure =
            interpreter.Run(Advance(slice.address, first), progress.first_row + first, count)) {
      progress.fault = recipe.Describe(failure->cause, slice, first + failure->run);
      return;
    }
    if (interpreter.gave_up()) {
      progress.narrowings += 4;
      return;
    }
    progress.done += count;
    // Only the runs up to the next whole block are taken a few at a time.
    if (progress.done % kRuns == 0) progress.narrowings = 0;
    if (reduces() && (progress.done % kTileSize == 0 || progress.done == slice.count)) {
      AddTile(slice, first - first % kTileSize, progress.tile.data(), progress.trees);
    }
  } while (progress.done < slice.count && std::chrono::steady_clock::now() < deadline);
}

void CpuPlan::RunVectors(const VectorRecipe& recipe, const Slice& slice) const {
  // A reduction makes a few samples at a time, behind its tile of columns.
  constexpr uint64_t kRows = 16;
  const auto deadline = std::chrono::steady_clock::now() + kProgramTime;
  Progress& progress = *slice.progress;
  if (progress.vectors == nullptr) {
    progress.vectors = std::make_shared<vectors::HostRows>(*recipe.sampler, recipe.cost);
    if (reduces()) {
      StartReduction(slice, progress.trees);
      progress.tile.resize((kTileSize + kRows) * sample_bytes());
    }
  }
  auto& maker = *static_cast<vectors::HostRows*>(progress.vectors.get());
  const size_t size = SizeOf(dtype());
  do {
    const uint64_t first = progress.done;
    const uint64_t count = std::min(reduces() ? kRows : slice.count, slice.count - first);
    std::byte* rows = reduces() ? &progress.tile[kTileSize * sample_bytes()] : FirstUnmade(slice);
    if (!maker.Make(Advance(slice.address, first), count, {rows, size == 8, recipe.population},
                    deadline)) {
      return;
    }
    progress.done += count;
    if (!reduces()) return;
    for (size_t column = 0; column < columns(); ++column) {
      std::byte* to = &progress.tile[(column * kTileSize + first % kTileSize) * size];
      for (size_t row = 0; row < count; ++row) {
        std::memcpy(to + row * size, rows + (row * columns() + column) * size, size);
      }
    }
    if (progress.done % kTileSize == 0 || progress.done == slice.count) {
      AddTile(slice, first - first % kTileSize, progress.tile.data(), progress.trees);
    }
  } while (progress.done < slice.count && std::chrono::steady_clock::now() < deadline);
}

void CpuPlan::StartReduction(const Slice& slice, std::vector<SummaryTree>& trees) const {
  trees.resize(columns());
  slice.partial->counts.assign(columns() * recipe_.sinks[0].binning.slots, 0);
}

void CpuPlan::AddTile(const Slice& slice, uint64_t start, const std::byte* columns,
                      std::vector<SummaryTree>& trees) const {
  const int count = TileSize(slice, start);
  size_t column = 0;
  for (size_t field = 0; field < fields().size(); ++field) {
    const SinkRecipe& sink = recipe_.sinks[field];
    const Dtype dtype = fields()[field].dtype;
    const size_t kernel = static_cast<size_t>(dtype) - 1;
    for (size_t i = 0; i < fields()[field].numbers(); ++i, ++column) {
      trees[column].Add(start, kernels_.summarise[kernel](columns, count, sink.wanted));
      if (sink.binning.slots > 0) {
        kernels_.count[kernel](columns, count, sink.binning, sink.thresholds.data(),
                               &slice.partial->counts[column * sink.binning.slots]);
      }
      if (column + 1 < trees.size()) columns += kTileSize * SizeOf(dtype);
    }
  }
  if (start + count == slice.count) slice.partial->summaries = RootsOf(trees);
}

}  // namespace variate::cpu
