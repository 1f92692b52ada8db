// What the passes over instructions share.
#ifndef VARIATE_KERNELS_PROGRAM_WALK_H_
#define VARIATE_KERNELS_PROGRAM_WALK_H_

#include <utility>
#include <vector>

#include "kernels/program/ir.h"

namespace variate::program {

// In the order of the text: an instruction comes before those nested in it.
template <typename List, typename Visitor>
void ForEachInstruction(List& list, const Visitor& visit) {
  for (auto& instruction : list) {
    visit(instruction);
    ForEachInstruction(instruction.body, visit);
    ForEachInstruction(instruction.otherwise, visit);
  }
}

inline size_t CountInstructions(const std::vector<Instruction>& list) {
  size_t count = 0;
  ForEachInstruction(list, [&](const Instruction&) { ++count; });
  return count;
}

// `replace(instruction, list)` appends what takes the place of each. Nested ones go first.
template <typename Replace>
void ReplaceEach(std::vector<Instruction>& list, const Replace& replace) {
  for (Instruction& instruction : std::exchange(list, {})) {
    ReplaceEach(instruction.body, replace);
    ReplaceEach(instruction.otherwise, replace);
    replace(std::move(instruction), list);
  }
}

constexpr bool NamesLocal(Kind kind) {
  return kind == Kind::kLoadLocal || kind == Kind::kStoreLocal || kind == Kind::kClearLocal;
}

// Whether it does nothing but give its result.
constexpr bool IsPure(Kind kind) { return HasResult(kind) && kind != Kind::kDraw; }

constexpr bool IsControl(Kind kind) { return kind >= Kind::kIf; }

inline Register AddRegister(Program& program, Type type) {
  program.registers.push_back(type);
  return program.registers.size() - 1;
}

// Lowering keeps the value that a variable has now by a cast to the variable's own type, so that
// the copy obeys the rules for results.
inline bool IsCopy(const Program& program, const Instruction& instruction) {
  return instruction.kind == Kind::kCast &&
         program.registers[instruction.result] == program.registers[instruction.operands[0]];
}

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_WALK_H_
