// An expression that replaces each value before it is reduced.
#ifndef VARIATE_KERNELS_REDUCE_TRANSFORM_H_
#define VARIATE_KERNELS_REDUCE_TRANSFORM_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernels/job/program_recipe.h"

namespace variate {

// A program with one output, no draws or loops, and the parameters of `TransformParameter`.
class Transform {
 public:
  using Arrays = decltype(ProgramSource::inputs);

  // `values` is the type of `x`, which is not defined without it. An error points into
  // `expression`.
  static absl::StatusOr<Transform> Of(std::string_view expression, std::optional<Dtype> values,
                                      Arrays arrays);
  // Each value times the element of `factors` at its index, widened first.
  static absl::StatusOr<Transform> Times(Dtype values, Array factors);

  const program::Program& program() const { return *recipe_.program; }
  // With the inputs, and no destination.
  const Bindings& bindings() const { return recipe_.bindings; }
  Dtype dtype() const { return recipe_.fields.front().dtype; }

  // OUT_OF_RANGE.
  absl::Status Describe(const FailedRun& failure, uint64_t index) const;

 private:
  static absl::StatusOr<Transform> Bind(std::shared_ptr<const program::Program> program,
                                        Arrays arrays);

  Arrays arrays_;
  ProgramRecipe recipe_;
};

}  // namespace variate

#endif  // VARIATE_KERNELS_REDUCE_TRANSFORM_H_
