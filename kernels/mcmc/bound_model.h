// A model with its data on the device, and the programs that call it.
#ifndef VARIATE_KERNELS_MCMC_BOUND_MODEL_H_
#define VARIATE_KERNELS_MCMC_BOUND_MODEL_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/mcmc/runner.h"
#include "kernels/program/model.h"

namespace variate::mcmc {

struct ModelSource {
  struct Numbers {
    std::vector<uint64_t> shape = {};
    // As many as the shape says, unless they are `stored`.
    std::span<const double> values = {};
    std::optional<Array> stored = {};
  };

  std::string_view text;
  std::map<std::string, Numbers> data = {};
  std::map<std::string, double> parameters = {};
};

using Arrays = std::map<std::string, Array, std::less<>>;

class BoundModel {
 public:
  static absl::StatusOr<BoundModel> Bind(const ModelSource& source, program::Scale scale,
                                         Runner& runner);

  const program::Model& model() const { return model_; }
  Dtype dtype() const { return DtypeOf(model_.type()); }
  // Names the first datum that is NaN or infinite, or is empty. Stored arrays are not searched.
  const std::string& odd_datum() const { return odd_datum_; }

  // Compiles a text that calls `callee`, one of the model's programs, if there is one. In the text,
  // `real` is the type of the unknowns and `D` their number.
  absl::StatusOr<std::shared_ptr<const program::Program>> Link(
      std::string_view text, const program::Program* callee) const;

  // A source for such a program, with those of the data and of `inputs` that it reads.
  ProgramSource SourceOf(std::shared_ptr<const program::Program> program, Arrays inputs,
                         std::vector<std::string> outputs = {}) const;

 private:
  explicit BoundModel(program::Model model) : model_(std::move(model)) {}

  program::Model model_;
  Arrays data_;
  std::string odd_datum_;
  uint32_t step_budget_ = 0;
};

// Converts to the array's dtype, which must hold the values, and writes from the array's start.
absl::Status WriteNumbers(Runner& runner, std::span<const double> values, const Array& array);

// The runs' samples, whose fields have one dtype.
absl::StatusOr<std::vector<double>> ReadNumbers(Runner& runner, const Runs& runs);

}  // namespace variate::mcmc

#endif  // VARIATE_KERNELS_MCMC_BOUND_MODEL_H_
