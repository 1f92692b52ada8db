#include "kernels/program/rewriter.h"

#include <algorithm>
#include <utility>

#include "kernels/program/walk.h"

namespace variate::program {
namespace {

// Unrolling turns small arrays into values, but a GPU's compiler takes its time over each copy.
constexpr double kMaxUnrolledPasses = 32;
constexpr double kMaxUnrolledLoop = 600;
constexpr double kMaxUnrolledProgram = 10'000;

}  // namespace

Rewriter::Rewriter(const Program& source, const PassCounts& passes, std::optional<Register> ignored)
    : source_(source), algebra_(program_), ignored_(ignored), passes_(passes), whole_(source.body) {
  program_.inputs = source.inputs;
  program_.faults = source.faults;
  state_.values.resize(source.registers.size());
  for (const Output& output : source.outputs) {
    if (output.shape.empty()) ++whole_.reads[output.holder];
  }
  unrolls_ = SizeOf(source.body) <= kMaxUnrolledProgram;
}

Program Rewriter::Rewrite() {
  Copy(source_.body);
  for (Output output : source_.outputs) {
    if (output.shape.empty()) {
      const Register value = ValueOf(output.holder);
      output.holder = algebra_.NewVariable(output.type);
      algebra_.Assign(output.holder, value);
    } else {
      output.holder = state_.arrays.at(output.holder).local;
    }
    program_.outputs.push_back(std::move(output));
  }
  algebra_.Finish();
  return std::move(program_);
}

void Rewriter::Copy(std::span<const Instruction> list) {
  for (const Instruction& each : list) Copy(each);
}

void Rewriter::Copy(const Instruction& each) {
  std::vector<Register> operands;
  operands.reserve(each.operands.size());
  for (const Register operand : each.operands) operands.push_back(ValueOf(operand));
  if (HasResult(each.kind)) {
    state_.values[each.result] = Compute(each, std::move(operands));
  } else if (each.kind == Kind::kClearLocal) {
    Clear(state_.arrays[each.index] = {NewLocal(source_.locals[each.index]), algebra_.depth(),
                                       algebra_.NewVariable(Type::kBool)});
  } else if (each.kind == Kind::kStoreLocal) {
    Memory& memory = state_.arrays.at(each.index);
    Store(memory, operands[0], operands[1]);
    Remember(memory, operands[0], operands[1]);
  } else if (each.kind == Kind::kRequire) {
    if (algebra_.ConstantOf(operands[0]) != 1) algebra_.Effect(each.kind, each.index, operands);
  } else if (each.kind == Kind::kIf && algebra_.ConstantOf(operands[0])) {
    Copy(algebra_.ConstantOf(operands[0]) == 1 ? each.body : each.otherwise);
  } else if (each.kind == Kind::kLoop && Unrolls(each)) {
    ++state_.loops;
    for (int pass = 0; pass < PassesOf(each); ++pass) {
      Copy(std::span(each.body).first(ExitOf(each)));
      Copy(std::span(each.body).subspan(ExitOf(each) + 1));
    }
    --state_.loops;
  } else {
    for (const auto& [variable, value] : Construct(each)) state_.values[variable] = value;
  }
}

Register Rewriter::Compute(const Instruction& each, std::vector<Register> operands) {
  const Type type = source_.registers[each.result];
  switch (each.kind) {
    case Kind::kAssign:
      return operands[0];
    case Kind::kOperation:
      return algebra_.Operate(static_cast<Op>(each.index), std::move(operands));
    case Kind::kCast:
      return algebra_.Cast(type, operands[0]);
    case Kind::kSelect:
      return algebra_.Select(operands[0], operands[1], operands[2]);
    case Kind::kDraw:
      return algebra_.Pin(each.kind, type, std::move(operands), each.index, each.bits);
    case Kind::kLoadInput: {
      // Only a load that needs no check may move.
      uint64_t size = 1;
      for (const auto& extent : source_.inputs[each.index].shape) size *= extent.value();
      const bool moves = algebra_.ConstantOf(operands[0]).value_or(size) < size;
      return algebra_.Share(type, {each.kind, operands, each.index}, moves ? 0 : algebra_.depth());
    }
    case Kind::kLoadLocal: {
      const Memory& memory = state_.arrays.at(each.index);
      if (memory.known.contains(operands[0])) return memory.known.at(operands[0]);
      if (memory.rest_is_zero && algebra_.ConstantOf(operands[0]))
        return algebra_.Constant(type, 0);
      return Load(each, memory, operands[0]);
    }
    default:
      return algebra_.Share(type, {each.kind, std::move(operands), each.index, each.bits});
  }
}

uint32_t Rewriter::NewLocal(Local local) {
  program_.locals.push_back(local);
  return program_.locals.size() - 1;
}

Register Rewriter::Load(const Instruction& load, const Memory& memory, Register position) {
  const auto [type, size] = source_.locals[load.index];
  const bool moves = algebra_.ConstantOf(position).value_or(size) < size;
  return algebra_.Share(type, {Kind::kLoadLocal, {position}, memory.local, memory.version},
                        moves ? algebra_.DefinitionOf(memory.version).depth : algebra_.depth());
}

void Rewriter::Store(const Memory& memory, Register position, Register value) {
  algebra_.Effect(Kind::kStoreLocal, memory.local, {position, value});
}

void Rewriter::Clear(const Memory& memory) { algebra_.Effect(Kind::kClearLocal, memory.local); }

void Rewriter::Remember(Memory& memory, Register position, Register value) {
  const bool is_fixed = algebra_.ConstantOf(position).has_value();
  std::erase_if(memory.known,
                [&](const auto& each) { return !is_fixed || !algebra_.ConstantOf(each.first); });
  memory.known[position] = value;
  memory.rest_is_zero &= is_fixed;
  memory.version = algebra_.NewVariable(Type::kBool);
}

void Rewriter::Forget(const Region& region) {
  for (auto& [index, memory] : state_.arrays) {
    if (!region.stored.contains(index)) continue;
    memory = {memory.local, memory.depth, algebra_.NewVariable(Type::kBool), {}, false};
  }
}

std::optional<double> Rewriter::PassesOf(const Instruction& loop) const {
  if (!passes_.contains(loop.index)) return std::nullopt;
  return passes_.at(loop.index) - 1;
}

double Rewriter::SizeOf(std::span<const Instruction> list) const {
  double size = 0;
  for (const Instruction& each : list) {
    const double nested = SizeOf(each.body) + SizeOf(each.otherwise);
    const double passes = each.kind == Kind::kLoop ? PassesOf(each).value_or(1) : 1;
    const bool unrolls = passes <= kMaxUnrolledPasses && passes * nested <= kMaxUnrolledLoop;
    size += 1 + (unrolls ? passes : 1) * nested;
  }
  return size;
}

bool Rewriter::Unrolls(const Instruction& loop) const {
  const std::optional<double> passes = PassesOf(loop);
  return passes && (*passes <= 1 || (unrolls_ && *passes <= kMaxUnrolledPasses &&
                                     *passes * SizeOf(loop.body) <= kMaxUnrolledLoop));
}

bool Rewriter::IsReadOutside(Register variable, const Region& region) const {
  const auto count = [&](const Region& of) {
    return of.reads.contains(variable) ? of.reads.at(variable) : 0;
  };
  // In a loop, the region itself may read it next.
  return variable != ignored_ &&
         (count(whole_) > count(region) || (state_.loops > 0 && state_.values[variable]));
}

Rewriter::Values Rewriter::Construct(const Instruction& construct) {
  const Region region({&construct, 1});
  const State before = state_;
  Values values = construct.kind == Kind::kIf ? Branch(construct, region) : Loop(construct);
  state_ = before;
  std::erase_if(values, [&](const auto& each) { return !IsReadOutside(each.first, region); });
  const bool stores = std::ranges::any_of(
      region.stored, [&](uint32_t index) { return state_.arrays.contains(index); });
  // All that it could still do is repeat checks that are made where the ignored variable is.
  if (ignored_ && region.assigned.contains(*ignored_) && values.empty() && !stores &&
      !IsRecorded(construct)) {
    algebra_.DropChecksOfLast();
  }
  Forget(region);
  return values;
}

Rewriter::Values Rewriter::Branch(const Instruction& branch, const Region& region) {
  const State before = state_;
  Algebra::Arm arms[2];
  for (int i = 0; i < 2; ++i) {
    algebra_.Open();
    Copy(i == 0 ? branch.body : branch.otherwise);
    for (const Register variable : region.assigned) {
      if (state_.values[variable]) arms[i].values[variable] = ValueOf(variable);
    }
    arms[i].body = algebra_.Close();
    state_ = before;
  }
  return algebra_.Branch(ValueOf(branch.operands[0]), std::move(arms[0]), std::move(arms[1]));
}

Rewriter::Values Rewriter::Loop(const Instruction& loop) {
  const State before = state_;
  const Pass pass = OpenLoop(loop);
  Copy(pass.body);
  Values increments;
  for (const Register sum : pass.sums) {
    if (sum != ignored_) increments[sum] = ValueOf(sum);
  }
  Values values = CloseLoop(loop, pass, increments);
  for (auto& [sum, value] : values)
    value = algebra_.Operate(Op::kAdd, {*before.values[sum], value});
  for (const auto& [variable, each] : pass.carried) values[variable] = algebra_.Read(each.variable);
  return values;
}

Rewriter::Pass Rewriter::OpenLoop(const Instruction& loop) {
  const Region region(loop.body);
  const size_t exit = ExitOf(loop);
  Pass pass;
  pass.label = algebra_.NewLabel(source_.label_lines[loop.index]);
  pass.body = std::span(loop.body).subspan(exit + 1);
  ++state_.loops;
  algebra_.Open();
  for (const Register variable : region.assigned) {
    std::optional<Register>& value = state_.values[variable];
    if (!value) continue;
    const Type type = source_.registers[variable];
    if (Has(kReals, type) && region.OnlySums(variable)) {
      pass.sums.push_back(variable);
      value = algebra_.Constant(type, 0);
    } else {
      pass.carried[variable] = {algebra_.NewVariable(type), *value};
      value = algebra_.Read(pass.carried[variable].variable);
    }
  }
  Forget(region);
  Copy(std::span(loop.body).first(exit));
  algebra_.LeaveUnless(ValueOf(loop.body[exit].operands[0]), pass.label);
  return pass;
}

Rewriter::Values Rewriter::CloseLoop(const Instruction& loop, const Pass& pass,
                                     const Values& increments) {
  --state_.loops;
  std::vector<Algebra::Carried> carried;
  carried.reserve(pass.carried.size());
  for (const auto& [variable, each] : pass.carried) {
    carried.push_back({each.variable, each.first, ValueOf(variable)});
  }
  return algebra_.CloseLoop(pass.label, carried, increments, PassesOf(loop));
}

}  // namespace variate::program
