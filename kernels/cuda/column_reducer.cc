#include "kernels/cuda/column_reducer.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/status_macros.h"
#include "kernels/cuda/cuda_plan.h"

namespace variate::cuda {

absl::Status ReduceColumns(Launcher& launcher, const Slice& slice, std::byte* columns,
                           uint64_t capacity, uint64_t count) {
  const auto& plan = static_cast<const CudaPlan&>(*slice.plan);
  Progress& progress = *slice.progress;
  const size_t slots = plan.field_plans().front()->record().binning.slots;
  std::vector<uint64_t>& counts = slice.partial->counts;
  if (progress.done == 0) {
    progress.trees.resize(plan.columns());
    counts.assign(plan.columns() * slots, 0);
  }
  // For each subtree, a slice of each column.
  std::vector<Slice> pieces;
  for (uint64_t start = 0; start < count; start += pieces.back().count) {
    const uint64_t size =
        progress.done + count == slice.count
            ? SubtreeSize(progress.done + start, count - start, count)
            : SubtreeSize(progress.done + start, std::bit_floor(count - start), count);
    std::byte* column = columns;
    for (size_t field = 0; field < plan.fields().size(); ++field) {
      const CudaPlan* of_field = plan.field_plans()[field].get();
      for (size_t i = 0; i < plan.fields()[field].numbers(); ++i) {
        pieces.push_back({of_field, {.offset = start}, size, column});
        column += capacity * of_field->sample_bytes();
      }
    }
  }
  std::vector<Partial> partials(pieces.size());
  for (size_t i = 0; i < pieces.size(); ++i) pieces[i].partial = &partials[i];
  ABSL_RETURN_IF_ERROR(launcher.Launch(pieces));
  for (size_t i = 0; i < pieces.size(); ++i) {
    const size_t column = i % plan.columns();
    progress.trees[column].Add(progress.done + pieces[i].address.offset, partials[i].summaries[0]);
    const auto own = std::span(counts).subspan(column * slots, slots);
    std::ranges::transform(partials[i].counts, own, own.begin(), std::plus());
  }
  if (progress.done + count == slice.count) slice.partial->summaries = RootsOf(progress.trees);
  return absl::OkStatus();
}

}  // namespace variate::cuda
