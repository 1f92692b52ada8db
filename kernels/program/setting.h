// What a text is compiled among. The default is that of a user's program.
#ifndef VARIATE_KERNELS_PROGRAM_SETTING_H_
#define VARIATE_KERNELS_PROGRAM_SETTING_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/program/ir.h"

namespace variate::program {

// What the compiler knows of one of a model's inputs or params.
struct Datum {
  // Empty for one number.
  std::vector<uint64_t> shape = {};
  double number = 0;
  // Of an array that cannot be converted to the declared type beforehand.
  std::optional<Type> stored = {};
};

using Data = std::map<std::string, Datum, std::less<>>;

struct Setting {
  // For a model. Its params become constants, and its inputs get fixed shapes.
  const Data* data = nullptr;
  // The text may call it once, as `model`: with a local array for its first input, and then a
  // variable or an array for each output. Its other inputs become the caller's, as `LinkedName`.
  const Program* linked = nullptr;
  bool counts_steps = true;
  uint64_t max_instructions = kMaxInstructions;
  uint64_t max_local_bytes = kMaxLocalBytes;
  uint64_t max_inputs = kMaxInputs;
  uint64_t max_outputs = kMaxOutputs;
};

// No declared name equals it.
inline std::string LinkedName(const std::string& input) { return "model." + input; }

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_SETTING_H_
