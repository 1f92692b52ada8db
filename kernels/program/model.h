// From a model's text to the programs that MCMC needs. docs/mcmc.md defines the language.
#ifndef VARIATE_KERNELS_PROGRAM_MODEL_H_
#define VARIATE_KERNELS_PROGRAM_MODEL_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/program/counted_loops.h"
#include "kernels/program/data_work.h"
#include "kernels/program/setting.h"

namespace variate::program {

// Of a model with its gradient and all of a sampler's arrays.
inline constexpr uint64_t kMaxModelBytes = 48 << 10;
inline constexpr uint64_t kMaxModelInputs = 20;

// What the numbers of a point mean.
enum class Scale {
  kNatural,        // The unknowns' own values.
  kUnconstrained,  // Any reals, which transforms take into the bounds. Jacobians are included.
};

// The first input of each of its programs is a point, and the others are the data. They have no
// parameters, count no steps, and are meant for `Setting::linked`.
class Model {
 public:
  // Errors are those of `Compile`.
  static absl::StatusOr<Model> Compile(std::string_view source, const Data& data, Scale scale);

  // That of the unknowns.
  Type type() const { return source_.inputs[0].type; }
  uint32_t dimensions() const { return *source_.inputs[0].shape[0]; }
  const std::vector<std::string>& parameters() const { return parameters_; }
  // The data that it reads, with the types that their arrays must have.
  std::vector<Input> inputs() const { return {source_.inputs.begin() + 1, source_.inputs.end()}; }
  size_t unknowns() const { return unknowns_; }
  // For each number of a point, whether its unknown has bounds.
  const std::vector<bool>& bounded() const { return bounded_; }
  // Whether `expected_steps` bounds the time of its programs.
  bool counts_all_loops() const { return counts_all_loops_; }

  // Its output is the log density.
  Work Density() const;
  // Its outputs are the log density and the gradient, or their mean over the rows below `shards`
  // is. Not every model's work can be divided so.
  Work Gradient(uint32_t shards = 1) const;
  // Its outputs are the `unknowns()`, and then the model's outputs.
  Program Quantities() const;

 private:
  Model() = default;

  Program WithOnlyDensity() const;
  Program OptimizedDensity() const;

  Program source_;
  PassCounts passes_;
  std::vector<std::string> parameters_;
  size_t unknowns_ = 0;
  std::vector<bool> bounded_;
  bool counts_all_loops_ = true;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_MODEL_H_
