#include "kernels/program/simplify.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "kernels/program/walk.h"

namespace variate::program {
namespace {

using List = std::vector<Instruction>;

class JumpRemover {
 public:
  // Cuts what cannot be reached, and tells whether the list's end can.
  bool Trim(List& list) {
    for (auto next = list.begin(); next != list.end();) {
      if (GoesOn(*next++)) continue;
      list.erase(next, list.end());
      return false;
    }
    return true;
  }

  // Moves `list` to the end of `flat`, without the blocks that are never left.
  void Flatten(List& list, List& flat) {
    for (Instruction& instruction : list) {
      if (instruction.kind == Kind::kBlock && leaves_[instruction.index] == 0) {
        Flatten(instruction.body, flat);
        continue;
      }
      for (List* nested : {&instruction.body, &instruction.otherwise}) {
        List old = std::exchange(*nested, {});
        Flatten(old, *nested);
      }
      flat.push_back(std::move(instruction));
    }
  }

 private:
  bool GoesOn(Instruction& instruction) {
    if (!IsControl(instruction.kind)) return true;
    if (instruction.kind == Kind::kLeave) {
      ++leaves_[instruction.index];
      return false;
    }
    const bool body_ends = Trim(instruction.body);
    if (instruction.kind == Kind::kIf) return Trim(instruction.otherwise) || body_ends;
    const bool is_left = leaves_[instruction.index] > 0;
    if (instruction.kind == Kind::kLoop) return is_left;
    DropLastLeaves(instruction.body, instruction.index);
    return body_ends || is_left;
  }

  void DropLastLeaves(List& list, uint32_t label) {
    if (list.empty()) return;
    Instruction& last = list.back();
    if (last.kind == Kind::kLeave && last.index == label) {
      --leaves_[label];
      list.pop_back();
    } else if (last.kind != Kind::kLoop) {
      DropLastLeaves(last.body, label);
      DropLastLeaves(last.otherwise, label);
    }
  }

  std::map<uint32_t, int> leaves_;
};

// Numbers the instructions in the order of the text. All jumps but a loop's go forwards, so a copy
// is needless if no assignment to its variable lies between it and its last use, once a use inside
// a later loop counts as one at that loop's end.
class CopyAnalysis {
 public:
  explicit CopyAnalysis(const Program& program) : registers_(program.registers.size()) {
    Scan(program.body);
  }

  bool IsNeeded(const Instruction& copy) const {
    const Life& life = registers_[copy.result];
    const std::vector<size_t>& writes = registers_[copy.operands[0]].writes;
    const auto next = std::ranges::upper_bound(writes, life.writes[0]);
    const size_t end = std::max(life.last_use, life.last_loop ? loop_ends_[*life.last_loop] : 0);
    return next != writes.end() && *next < end;
  }

 private:
  struct Life {
    std::vector<size_t> writes;
    size_t loop_depth = 0;
    size_t last_use = 0;
    // The last outermost loop that has a use and not the definition.
    std::optional<size_t> last_loop;
  };

  void Scan(const List& list) {
    for (const Instruction& instruction : list) {
      ++now_;
      for (const Register operand : instruction.operands) {
        Life& life = registers_[operand];
        life.last_use = now_;
        if (open_loops_.size() > life.loop_depth) life.last_loop = open_loops_[life.loop_depth];
      }
      if (HasResult(instruction.kind)) {
        registers_[instruction.result].writes.push_back(now_);
        registers_[instruction.result].loop_depth = open_loops_.size();
      }
      if (instruction.kind == Kind::kLoop) {
        open_loops_.push_back(loop_ends_.size());
        loop_ends_.emplace_back();
      }
      Scan(instruction.body);
      Scan(instruction.otherwise);
      if (instruction.kind == Kind::kLoop) {
        loop_ends_[open_loops_.back()] = ++now_;
        open_loops_.pop_back();
      }
    }
  }

  std::vector<Life> registers_;
  std::vector<size_t> loop_ends_;
  std::vector<size_t> open_loops_;
  size_t now_ = 0;
};

// Goes backwards, so that what only dead instructions read dies too.
void Sweep(List& list, std::vector<int>& reads) {
  // Variables that are assigned further on, before any read or jump.
  std::set<Register> overwritten;
  auto kept = list.rbegin();
  for (auto next = list.rbegin(); next != list.rend(); ++next) {
    Instruction& instruction = *next;
    if (IsControl(instruction.kind)) {
      overwritten.clear();
      Sweep(instruction.otherwise, reads);
      Sweep(instruction.body, reads);
    }
    const bool is_dead =
        IsPure(instruction.kind)
            ? reads[instruction.result] == 0 || overwritten.contains(instruction.result)
            : instruction.kind == Kind::kIf && instruction.body.empty() &&
                  instruction.otherwise.empty();
    if (is_dead) {
      for (const Register operand : instruction.operands) --reads[operand];
      continue;
    }
    if (instruction.kind == Kind::kAssign) overwritten.insert(instruction.result);
    for (const Register operand : instruction.operands) overwritten.erase(operand);
    std::iter_swap(kept++, next);
  }
  list.erase(list.begin(), kept.base());
}

class Needs {
 public:
  explicit Needs(const Program& program)
      : registers_(program.registers.size()),
        locals_(program.locals.size()),
        labels_(program.label_lines.size()) {
    for (const Output& output : program.outputs) {
      Add(output.shape.empty() ? registers_ : locals_, output.holder);
    }
    while (std::exchange(grew_, false)) Mark(program.body);
  }

  // A branch counts as needed while anything is left in it.
  bool Has(const Instruction& each) const {
    if (HasResult(each.kind)) return registers_[each.result];
    if (NamesLocal(each.kind)) return locals_[each.index];
    if (each.kind == Kind::kIf) return !each.body.empty() || !each.otherwise.empty();
    return each.kind == Kind::kRequire || labels_[each.index];
  }

 private:
  void Add(std::vector<bool>& set, uint32_t index) {
    grew_ |= !set[index];
    set[index] = true;
  }

  // Whether anything in the list is needed.
  bool Mark(const List& list) {
    bool any = false;
    for (auto each = list.rbegin(); each != list.rend(); ++each) {
      const bool in_body = Mark(each->body);
      const bool nested = Mark(each->otherwise) || in_body;
      if (nested && each->kind != Kind::kIf) Add(labels_, each->index);
      if (each->kind == Kind::kIf ? !nested : !Has(*each)) continue;
      any = true;
      for (const Register operand : each->operands) Add(registers_, operand);
      if (each->kind == Kind::kLoadLocal) Add(locals_, each->index);
    }
    return any;
  }

  std::vector<bool> registers_;
  std::vector<bool> locals_;
  std::vector<bool> labels_;
  bool grew_ = false;
};

// Keeps the items that are asked for, in the order of asking.
template <typename Item>
class Compactor {
 public:
  explicit Compactor(std::vector<Item>& items)
      : kept_(items), all_(std::exchange(items, {})), places_(all_.size()) {}

  uint32_t Keep(uint32_t index) {
    if (!places_[index]) {
      places_[index] = kept_.size();
      kept_.push_back(std::move(all_[index]));
    }
    return *places_[index];
  }

 private:
  std::vector<Item>& kept_;
  std::vector<Item> all_;
  std::vector<std::optional<uint32_t>> places_;
};

}  // namespace

void RemoveNeedlessJumps(Program& program) {
  List old = std::exchange(program.body, {});
  JumpRemover remover;
  remover.Trim(old);
  remover.Flatten(old, program.body);
}

void RemoveNeedlessCopies(Program& program) {
  const CopyAnalysis analysis(program);
  std::vector<Register> source(program.registers.size());
  std::iota(source.begin(), source.end(), 0);
  ForEachInstruction(program.body, [&](Instruction& instruction) {
    for (Register& operand : instruction.operands) operand = source[operand];
    if (!IsCopy(program, instruction)) return;
    if (!analysis.IsNeeded(instruction)) source[instruction.result] = instruction.operands[0];
    instruction.kind = Kind::kAssign;
  });
}

void RemoveUnusedValues(Program& program) {
  std::vector<int> reads(program.registers.size());
  for (const Output& output : program.outputs) {
    if (output.shape.empty()) ++reads[output.holder];
  }
  ForEachInstruction(program.body, [&](const Instruction& instruction) {
    for (const Register operand : instruction.operands) ++reads[operand];
  });
  Sweep(program.body, reads);
}

void KeepOnlyNeeded(Program& program) {
  const Needs needs(program);
  ReplaceEach(program.body, [&](Instruction each, List& list) {
    if (needs.Has(each)) list.push_back(std::move(each));
  });
}

void Renumber(Program& program) {
  Compactor registers(program.registers);
  Compactor faults(program.faults);
  Compactor locals(program.locals);
  ForEachInstruction(program.body, [&](Instruction& instruction) {
    for (Register& operand : instruction.operands) operand = registers.Keep(operand);
    if (HasResult(instruction.kind)) instruction.result = registers.Keep(instruction.result);
    if (NamesLocal(instruction.kind)) instruction.index = locals.Keep(instruction.index);
    if (instruction.kind == Kind::kRequire) instruction.index = faults.Keep(instruction.index);
    if (instruction.kind == Kind::kDraw) instruction.bits = faults.Keep(instruction.bits);
  });
  for (Output& output : program.outputs) {
    output.holder =
        output.shape.empty() ? registers.Keep(output.holder) : locals.Keep(output.holder);
  }
}

}  // namespace variate::program
