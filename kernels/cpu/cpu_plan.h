// A job on the CPU, and how one slice of it runs.
#ifndef VARIATE_KERNELS_CPU_CPU_PLAN_H_
#define VARIATE_KERNELS_CPU_CPU_PLAN_H_

#include <optional>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/program/layout.h"
#include "kernels/job/backend.h"
#include "kernels/job/recipe.h"
#include "kernels/job/xorwow_pool.h"

namespace variate::cpu {

class CpuPlan final : public Plan {
 public:
  CpuPlan(const Kernels& kernels, XorwowPool& xorwow, const Job& job, Recipe recipe);

  // On the calling thread.
  void Run(const Slice& slice) const;

 private:
  bool reduces() const { return recipe_.sinks.front().reduces; }

  // Samples from a sampler or an array: in `room`, or where they already are.
  const std::byte* Values(const Address& address, uint64_t count, std::byte* room) const;
  void RunProgram(const ProgramRecipe& recipe, const Slice& slice) const;
  void RunVectors(const VectorRecipe& recipe, const Slice& slice) const;

  // A reduction keeps a tree for each column. `columns` is as for `SendToColumns`.
  void StartReduction(const Slice& slice, std::vector<SummaryTree>& trees) const;
  void AddTile(const Slice& slice, uint64_t start, const std::byte* columns,
               std::vector<SummaryTree>& trees) const;

  const Kernels& kernels_;
  XorwowPool& xorwow_;
  const Recipe recipe_;
  std::optional<Layout> layout_;
};

}  // namespace variate::cpu

#endif  // VARIATE_KERNELS_CPU_CPU_PLAN_H_
