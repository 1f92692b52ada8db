#include "kernels/program/data_work.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "kernels/program/builder.h"
#include "kernels/program/local_bytes.h"
#include "kernels/program/model.h"
#include "kernels/program/regions.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

// What may depend on the point, at any time in a run.
class Dependence {
 public:
  explicit Dependence(const Program& program) {
    for (const Output& output : program.outputs) {
      (output.shape.empty() ? registers_ : locals_).insert(output.holder);
    }
    for (size_t before = 0; std::exchange(before, size()) != size();) Mark(program.body, false);
  }

  bool OfRegister(Register value) const { return registers_.contains(value); }
  bool OfLocal(uint32_t local) const { return locals_.contains(local); }

  // It leaves aside the branches and loops around the instruction.
  bool Of(const Instruction& each) const {
    return std::ranges::any_of(each.operands, [&](Register r) { return OfRegister(r); }) ||
           (HasResult(each.kind) && OfRegister(each.result)) ||
           (each.kind == Kind::kLoadInput && each.index == 0) ||
           (NamesLocal(each.kind) && OfLocal(each.index)) ||
           (each.kind > Kind::kIf && labels_.contains(each.index));
  }

 private:
  size_t size() const { return registers_.size() + locals_.size() + labels_.size(); }

  void Mark(const Instructions& list, bool is_inside) {
    for (const Instruction& each : list) {
      const bool depends = is_inside || Of(each);
      if (depends && HasResult(each.kind)) {
        registers_.insert(each.result);
      } else if (depends && NamesLocal(each.kind)) {
        locals_.insert(each.index);
      } else if (depends && each.kind == Kind::kLeave) {
        labels_.insert(each.index);
      }
      Mark(each.body, depends);
      Mark(each.otherwise, depends);
    }
  }

  std::set<Register> registers_;
  std::set<uint32_t> locals_;
  std::set<uint32_t> labels_;
};

// A variable or an array that a top-level loop leaves as it stays, and its place in the table.
struct Result {
  size_t loop = 0;
  uint32_t first = 0;
};

class Parter {
 public:
  explicit Parter(const Program& program) : source_(program), depends_(program) {
    std::set<Register> assigned;
    std::set<uint32_t> stored;
    std::set<Register> read;
    for (size_t i = program.body.size(); i-- > 0;) {
      const Region region({&program.body[i], 1});
      const bool is_loop = program.body[i].kind == Kind::kLoop;
      for (const Register each : region.assigned) {
        const Type type = program.registers[each];
        if (assigned.insert(each).second && is_loop && read.contains(each) &&
            !depends_.OfRegister(each) && FitsDouble(type)) {
          variables_[each] = {i, size_++};
        }
      }
      for (const uint32_t each : region.stored) {
        const auto [type, size] = program.locals[each];
        if (stored.insert(each).second && is_loop && IsCleared(each, i) &&
            !depends_.OfLocal(each) && FitsDouble(type) &&
            LocalBytes(program) + (size_ + size) * sizeof(double) <= kMaxModelBytes / 2) {
          arrays_[each] = {i, std::exchange(size_, size_ + size)};
        }
      }
      for (const auto& [each, count] : region.reads) read.insert(each);
      const std::span statement(&program.body[i], 1);
      ForEachInstruction(statement, [&](const Instruction& each) {
        if (each.kind == Kind::kClearLocal) stored.insert(each.index);
      });
    }
  }

  Work Part(uint32_t rows) const { return {Rest(rows), Once()}; }

 private:
  static bool FitsDouble(Type type) { return type != Type::kInt64 && type != Type::kUint64; }

  // Whether the array is declared at the top level, before this place.
  bool IsCleared(uint32_t local, size_t before) const {
    return std::ranges::any_of(std::span(source_.body).first(before), [&](const Instruction& each) {
      return each.kind == Kind::kClearLocal && each.index == local;
    });
  }

  Program Once() const {
    Program program = source_;
    ReplaceEach(program.body, [&](Instruction each, Instructions& list) {
      if (!depends_.Of(each)) list.push_back(std::move(each));
    });
    const auto table = static_cast<uint32_t>(program.locals.size());
    program.locals.push_back({Type::kFloat64, std::max(size_, 1u)});
    program.outputs = {{"table", Type::kFloat64, {program.locals[table].size}, table}};
    Builder builder(program);
    builder.Append(program.body);
    builder.EmitEffect(Kind::kClearLocal, table);
    const auto place = [&](uint32_t at) { return builder.Constant(Type::kUint32, at); };
    const auto keep = [&](Register at, Register value) {
      builder.EmitEffect(Kind::kStoreLocal, table, {at, builder.Cast(Type::kFloat64, value)});
    };
    for (const auto& [variable, result] : variables_) keep(place(result.first), variable);
    for (const auto& [local, result] : arrays_) {
      const auto label = static_cast<uint32_t>(program.label_lines.size());
      program.label_lines.push_back(1);
      const Register i = builder.NewVariable(Type::kUint32);
      builder.Assign(i, place(0));
      builder.Open();
      builder.If(builder.Operate(Op::kLess, {i, place(program.locals[local].size)}), {},
                 {{.kind = Kind::kLeave, .index = label}});
      keep(builder.Operate(Op::kAdd, {i, place(result.first)}),
           builder.Emit(Kind::kLoadLocal, program.locals[local].type, {i}, local));
      builder.Assign(i, builder.Operate(Op::kAdd, {i, place(1)}));
      builder.Enclose(Kind::kLoop, label);
    }
    builder.Finish();
    return program;
  }

  Program Rest(uint32_t rows) const {
    Program program = source_;
    const auto table = static_cast<uint32_t>(program.inputs.size());
    program.inputs.push_back({"__table", Type::kFloat64, {rows, std::max(size_, 1u)}});
    Builder builder(program);
    const auto number = [&](uint64_t value) { return builder.Constant(Type::kInt64, value); };
    const Register row = rows > 1 ? builder.Leaf(Kind::kRow, Type::kInt64) : number(0);
    const Register start = builder.Operate(Op::kMultiply, {row, number(size_)});
    const auto load = [&](Type type, uint32_t first, Register position) {
      const Register place =
          builder.Operate(Op::kAdd, {builder.Operate(Op::kAdd, {start, number(first)}), position});
      return builder.Cast(type, builder.Emit(Kind::kLoadInput, Type::kFloat64, {place}, table));
    };
    std::map<Register, Register> loaded;
    const auto copy = [&](const auto& self, Instruction each, size_t top, bool depends) -> void {
      depends |= depends_.Of(each);
      for (Register& operand : each.operands) {
        if (loaded.contains(operand)) operand = loaded.at(operand);
      }
      if (each.kind == Kind::kRequire && !depends) return;
      if (each.kind == Kind::kLoadLocal && arrays_.contains(each.index) &&
          arrays_.at(each.index).loop < top) {
        loaded[each.result] = load(builder.TypeOf(each.result), arrays_.at(each.index).first,
                                   builder.Cast(Type::kInt64, each.operands[0]));
        return;
      }
      for (Instructions* nested : {&each.body, &each.otherwise}) {
        builder.Open();
        for (const Instruction& inner : *nested) self(self, inner, top, depends);
        *nested = builder.Close();
      }
      builder.Append({std::move(each)});
    };
    for (size_t i = 0; i < source_.body.size(); ++i) {
      copy(copy, source_.body[i], i, false);
      for (const auto& [variable, result] : variables_) {
        if (result.loop != i) continue;
        loaded[variable] = load(builder.TypeOf(variable), result.first, number(0));
      }
    }
    builder.Finish();
    return program;
  }

  const Program& source_;
  const Dependence depends_;
  std::map<Register, Result> variables_;
  std::map<uint32_t, Result> arrays_;
  uint32_t size_ = 0;
};

}  // namespace

Work TakeDataWork(const Program& program, uint32_t rows) { return Parter(program).Part(rows); }

}  // namespace variate::program
