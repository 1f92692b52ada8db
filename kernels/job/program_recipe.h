// Binds a program to its arguments and arrays, and words its faults.
#ifndef VARIATE_KERNELS_JOB_PROGRAM_RECIPE_H_
#define VARIATE_KERNELS_JOB_PROGRAM_RECIPE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/job/backend.h"
#include "kernels/job/bindings.h"
#include "kernels/program/ir.h"

namespace variate {

struct ProgramRecipe {
  // Whether a run's length depends on its data, up to the step budget.
  bool CountsSteps() const;

  // Sends the samples of a slice of values, from sample `first` on, where the slice wants them.
  void SendToSlice(const Slice& slice, uint64_t first, Bindings& bindings) const;

  // Sends samples to a column of `capacity` values for each number of each field, one column after
  // another. `first` samples are already there.
  void SendToColumns(std::byte* columns, uint64_t capacity, uint64_t first,
                     Bindings& bindings) const;

  std::string CauseOf(const FailedRun& failure) const;
  // `run` is the failed run's place in the slice.
  absl::Status Describe(const FailedRun& failure, const Slice& slice, uint64_t run) const;

  std::shared_ptr<const program::Program> program;
  // With no destinations.
  Bindings bindings = {};
  std::vector<Field> fields;
  // For each field, its place among the program's outputs.
  std::vector<uint32_t> outputs;
};

absl::StatusOr<ProgramRecipe> BindProgram(const ProgramSource& source);

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_PROGRAM_RECIPE_H_
