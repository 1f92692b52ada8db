#include "kernels/program/regions.h"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include "kernels/program/walk.h"

namespace variate::program {
namespace {

using List = std::vector<Instruction>;

// It bounds the nesting that one block's jumps add, and so the stack.
constexpr int kMaxJumps = 32;

int CountLeaves(std::span<const Instruction> list, uint32_t label) {
  int count = 0;
  ForEachInstruction(list, [&](const Instruction& each) {
    count += each.kind == Kind::kLeave && each.index == label ? 1 : 0;
  });
  return count;
}

// Moves what follows a branch that leaves the block into its other arm.
void AbsorbLeaves(List& list, uint32_t label) {
  const auto leaves = [&](const List& arm) {
    return !arm.empty() && arm.back().kind == Kind::kLeave && arm.back().index == label;
  };
  if (leaves(list)) list.pop_back();
  const auto branch = std::ranges::find_if(
      list, [&](const Instruction& each) { return CountLeaves({&each, 1}, label) > 0; });
  if (branch == list.end() || branch->kind != Kind::kIf) return;
  if (branch + 1 != list.end()) {
    if (!leaves(branch->body) && !leaves(branch->otherwise)) return;
    List& other = leaves(branch->body) ? branch->otherwise : branch->body;
    std::move(branch + 1, list.end(), std::back_inserter(other));
    list.erase(branch + 1, list.end());
  }
  AbsorbLeaves(list.back().body, label);
  AbsorbLeaves(list.back().otherwise, label);
}

bool TestsFirst(const Instruction& loop) {
  if (ExitOf(loop) == loop.body.size() || CountLeaves(loop.body, loop.index) != 1) return false;
  const Instruction& exit = loop.body[ExitOf(loop)];
  return exit.kind == Kind::kIf && exit.body.empty() && exit.otherwise.size() == 1 &&
         CountLeaves(exit.otherwise, loop.index) == 1 && exit.otherwise[0].kind == Kind::kLeave;
}

}  // namespace

size_t ExitOf(const Instruction& loop) {
  const auto has_effect = [](const Instruction& each) {
    return each.kind == Kind::kAssign || (!IsPure(each.kind) && each.kind != Kind::kRequire);
  };
  return std::ranges::find_if(loop.body, has_effect) - loop.body.begin();
}

std::optional<Program> WithoutJumps(Program program) {
  bool is_regular = true;
  ReplaceEach(program.body, [&](Instruction each, List& list) {
    if (each.kind == Kind::kLoop) is_regular &= TestsFirst(each);
    if (each.kind != Kind::kBlock) return list.push_back(std::move(each));
    if (CountLeaves(each.body, each.index) <= kMaxJumps) AbsorbLeaves(each.body, each.index);
    is_regular &= CountLeaves(each.body, each.index) == 0;
    std::ranges::move(each.body, std::back_inserter(list));
  });
  if (!is_regular) return std::nullopt;
  return program;
}

Region::Region(std::span<const Instruction> list) {
  ForEachInstruction(list, [&](const Instruction& each) {
    for (const Register operand : each.operands) ++reads[operand];
    if (each.kind == Kind::kOperation) operations_[each.result] = &each;
    if (each.kind == Kind::kStoreLocal) stored.insert(each.index);
    if (each.kind != Kind::kAssign) return;
    assigned.insert(each.result);
    assignments_.emplace(each.result, each.operands[0]);
  });
}

bool Region::OnlySums(Register variable) const {
  const auto [first, last] = assignments_.equal_range(variable);
  if (!reads.contains(variable) || reads.at(variable) != std::distance(first, last)) return false;
  return std::all_of(first, last, [&](const auto& assignment) {
    // Sums lean left, as in s = s + a + b.
    for (Register value = assignment.second; operations_.contains(value) && reads.at(value) == 1;) {
      const Instruction& sum = *operations_.at(value);
      const auto op = static_cast<Op>(sum.index);
      if (op == Op::kFma || op == Op::kAdd) {
        if (sum.operands.back() == variable) return true;
      }
      if (op != Op::kAdd && op != Op::kSubtract) return false;
      value = sum.operands[0];
      if (value == variable) return true;
    }
    return false;
  });
}

}  // namespace variate::program
