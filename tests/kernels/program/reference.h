// What a random program means: one run at a time, in C++'s own arithmetic.
#ifndef VARIATE_TESTS_KERNELS_PROGRAM_REFERENCE_H_
#define VARIATE_TESTS_KERNELS_PROGRAM_REFERENCE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tests/kernels/program/model.h"
#include "variate/address.h"

namespace variate::program::model {

struct Outcome {
  // For each output, the `ToBits` of its elements in each run before the first that fails.
  std::vector<std::vector<uint64_t>> outputs;
  uint64_t good_runs = 0;
  std::optional<int> failing_line;
};

Outcome Evaluate(const Model& model, const Address& first, uint64_t count);

}  // namespace variate::program::model

#endif  // VARIATE_TESTS_KERNELS_PROGRAM_REFERENCE_H_
