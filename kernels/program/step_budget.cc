#include "kernels/program/step_budget.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "kernels/program/walk.h"

namespace variate::program {
namespace {

using List = std::vector<Instruction>;

constexpr uint32_t kInputSteps = 20;
constexpr uint32_t kLocalSteps = 4;
constexpr uint32_t kLeastPassSteps = 8;

// Of both sides of each branch, and not of loops.
uint32_t OwnSteps(const Program& program, const List& list) {
  uint32_t steps = 0;
  for (const Instruction& instruction : list) {
    if (instruction.kind == Kind::kLoop) continue;
    steps += StepsOf(program, instruction) + OwnSteps(program, instruction.body) +
             OwnSteps(program, instruction.otherwise);
  }
  return steps;
}

uint32_t PassSteps(const Program& program, const Instruction& loop) {
  return std::max(OwnSteps(program, loop.body), kLeastPassSteps);
}

// Of the loops in `list`, of which one that is not counted makes `unknown` passes.
double LoopSteps(const Program& program, const List& list, const PassCounts& passes,
                 double unknown) {
  double steps = 0;
  for (const Instruction& instruction : list) {
    const double nested = LoopSteps(program, instruction.body, passes, unknown) +
                          LoopSteps(program, instruction.otherwise, passes, unknown);
    if (instruction.kind == Kind::kLoop) {
      const auto count = passes.find(instruction.index);
      steps += (count == passes.end() ? unknown : count->second) *
               (PassSteps(program, instruction) + nested);
    } else {
      steps += nested;
    }
  }
  return steps;
}

}  // namespace

uint32_t StepsOf(const Program& program, const Instruction& instruction) {
  switch (instruction.kind) {
    case Kind::kOperation:
      return kOperations[instruction.index].steps;
    case Kind::kDraw:
      return DrawForms()[instruction.index].steps;
    case Kind::kLoadInput:
      return kInputSteps;
    case Kind::kLoadLocal:
    case Kind::kStoreLocal:
      return kLocalSteps;
    case Kind::kClearLocal:
      return program.locals[instruction.index].size;
    default:
      return 1;
  }
}

double RunSteps(const Program& program, const PassCounts& passes, double unknown) {
  return OwnSteps(program, program.body) +
         std::min<double>(LoopSteps(program, program.body, passes, unknown), kMostStepBudget);
}

void EnforceStepBudget(Program& program, const PassCounts& passes) {
  constexpr double kEndless = std::numeric_limits<double>::infinity();
  if (LoopSteps(program, program.body, passes, kEndless) <= kLeastStepBudget) return;

  const Register budget = AddRegister(program, Type::kUint32);
  const Register zero = AddRegister(program, Type::kUint32);
  const Register spent = AddRegister(program, Type::kUint32);
  List start = {{.kind = Kind::kStepBudget, .result = budget},
                {.kind = Kind::kConstant, .result = zero},
                {.kind = Kind::kAssign, .result = spent, .operands = {zero}}};
  // Inner loops are changed first, since a change to a loop moves those in it.
  std::vector<Instruction*> loops;
  ForEachInstruction(program.body, [&](Instruction& instruction) {
    if (instruction.kind == Kind::kLoop) loops.push_back(&instruction);
  });
  for (auto next = loops.rbegin(); next != loops.rend(); ++next) {
    Instruction& loop = **next;
    const Register cost = AddRegister(program, Type::kUint32);
    const Register sum = AddRegister(program, Type::kUint32);
    const Register is_within = AddRegister(program, Type::kBool);
    const auto fault = static_cast<uint32_t>(program.faults.size());
    program.faults.push_back(
        {program.label_lines[loop.index],
         "the run took more than its budget of $0 steps; this loop may be endless",
         {Type::kUint32},
         std::nullopt});
    start.push_back({.kind = Kind::kConstant, .result = cost, .bits = PassSteps(program, loop)});
    loop.body.insert(
        loop.body.begin(),
        {{Kind::kOperation, sum, {spent, cost}, static_cast<uint32_t>(Op::kAdd)},
         {Kind::kAssign, spent, {sum}},
         {Kind::kOperation, is_within, {spent, budget}, static_cast<uint32_t>(Op::kLessOrEqual)},
         {.kind = Kind::kRequire, .operands = {is_within, budget}, .index = fault}});
  }
  program.body.insert(program.body.begin(), start.begin(), start.end());
}

}  // namespace variate::program
