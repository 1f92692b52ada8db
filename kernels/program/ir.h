// A checked program: all that a backend sees of a user's text.
#ifndef VARIATE_KERNELS_PROGRAM_IR_H_
#define VARIATE_KERNELS_PROGRAM_IR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/program/bounds.h"
#include "kernels/program/vocabulary.h"

namespace variate::program {

// Holds one value of one type for each run. A *variable* is written only by `kAssign`, as often as
// need be, and before it is read on any path. Any other register is the result of one instruction,
// and is read only later in that instruction's list, or in lists nested there.
using Register = uint32_t;

enum class Kind : uint8_t {
  // Each of these gives `result`.
  kConstant,    // `bits`: a 32-bit value in the low half, or a bool as 0 or 1.
  kParameter,   // `parameters[index]`.
  kStepBudget,  // uint32.
  kRow,         // int64: the run's number within its job.
  kOffset,      // uint64: the offset of the run's address.
  kExtent,      // int64: the size of `inputs[index]` along the axis `bits`.
  kOperation,   // `Op(index)` of the operands.
  kCast,        // `ops::Cast` of the operand.
  kBitCast,     // The bits of `ops::Canonical` of the operand, a number of the same width.
  kSelect,      // Operand 1 if the bool operand 0 holds, or else operand 2.
  kAssign,      // The operand, into a variable.
  kLoadInput,   // Of `inputs[index]`, at the int64 operand: a checked index in row-major order.
  kLoadLocal,   // Of `locals[index]`, at the uint32 operand: a checked index.
  // The next draw of `DrawForms()[index]`. The operands are the members of its distribution. If
  // `Check` refuses them, the run fails with `faults[bits]` and they are the details.
  kDraw,

  // These have no result.
  kStoreLocal,  // Operand 1 into `locals[index]`, at the uint32 operand 0: a checked index.
  kClearLocal,  // Zeroes `locals[index]`, which comes before any other use of it on any path.
  kRequire,     // Fails with `faults[index]` unless the bool operand 0 holds. Others are details.
  kIf,          // Runs `body` if the bool operand holds, or else `otherwise`.
  kBlock,       // Runs `body`. `index` is a label, used by no other block or loop.
  kLoop,        // Runs `body` again and again. `index` is a label.
  kLeave,       // Goes on after the enclosing block or loop with the label `index`.
};

constexpr bool HasResult(Kind kind) { return kind < Kind::kStoreLocal; }

// The `index` of a kBitCast whose bits are no NaN's, and are shifted at once or have just been.
inline constexpr uint32_t kShiftedBits = 1;

struct Instruction {
  Kind kind = Kind::kConstant;
  Register result = 0;
  std::vector<Register> operands = {};
  uint32_t index = 0;
  uint64_t bits = 0;
  std::vector<Instruction> body = {};
  std::vector<Instruction> otherwise = {};
};

// A way for a run to fail.
struct Fault {
  int line = 0;
  // For `absl::Substitute`: $0, $1 and so on stand for the details. For a draw it is empty, and the
  // distribution's own refusal is the message.
  std::string message;
  std::vector<Type> details;
  // For a draw, its place in `DrawForms()`.
  std::optional<uint32_t> draw;
};

struct Parameter {
  std::string name;
  Type type = Type::kFloat64;
  // As `Instruction::bits`. Absent if the caller must give a value.
  std::optional<uint64_t> fallback;
};

struct Input {
  std::string name;
  Type type = Type::kFloat64;  // A number.
  // An axis without a size takes any.
  std::vector<std::optional<uint64_t>> shape;
};

struct Local {
  Type type = Type::kFloat64;
  uint32_t size = 0;
};

// Read when a run reaches the end of the program's body.
struct Output {
  std::string name;
  Type type = Type::kFloat64;
  // Empty for a scalar.
  std::vector<uint32_t> shape;
  // A variable for a scalar, or else an index into `locals`.
  uint32_t holder = 0;
};

struct Program {
  std::vector<Parameter> parameters;
  std::vector<Input> inputs;
  std::vector<Output> outputs;  // At least one.
  std::vector<Type> registers;
  std::vector<Local> locals;
  std::vector<Fault> faults;
  std::vector<Instruction> body;
  // The line of each block and loop, by its label.
  std::vector<int> label_lines;
  // An estimate of one run's steps. A loop counts once unless its number of passes is fixed.
  double expected_steps = 1;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_IR_H_
