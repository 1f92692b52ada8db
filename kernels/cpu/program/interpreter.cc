#include "kernels/cpu/program/interpreter.h"

#include <cstring>
#include <limits>
#include <utility>

namespace variate::cpu {
namespace {

using program::Kind;
using program::Register;

// Calls `use` with the width of the type's values in bytes, as a constant.
void WithWidth(program::Type type, auto use) {
  if (UnitsOf(type) == 1) {
    use(std::integral_constant<size_t, 4>());
  } else {
    use(std::integral_constant<size_t, 8>());
  }
}

// Rows hold values of many types in turn, so they are reached as bytes.
void Copy(void* to, size_t to_index, const void* from, size_t from_index, auto width) {
  std::memcpy(static_cast<std::byte*>(to) + to_index * width,
              static_cast<const std::byte*>(from) + from_index * width, width);
}

template <typename T>
T Read(const void* row, int run) {
  T value;
  Copy(&value, 0, row, run, sizeof(T));
  return value;
}

// Whether the group that starts at the run `first` has one value.
template <typename T>
bool IsEvenGroup(const void* row, int first) {
  const T* values = static_cast<const T*>(row) + first;
  return std::memcmp(values, values + 1, (kGroupRuns - 1) * sizeof(T)) == 0;
}

}  // namespace

Interpreter::Interpreter(const Kernels& kernels, const program::Program& program,
                         const Layout& layout, const Bindings& bindings)
    : compute_(*kernels.compute_steps),
      draws_(*kernels.draw_steps),
      program_(program),
      layout_(layout),
      bindings_(bindings),
      memory_(layout.units),
      left_(layout.labels) {
  Execute(layout.prologue);
}

std::optional<Interpreter::Failure> Interpreter::Run(const Address& address, uint64_t row,
                                                     int count) {
  words_.address = address;
  words_.sobol_directions = bindings_.sobol_directions;
  std::memset(words_.taken, 0, sizeof(words_.taken));
  row_ = row;
  active_ = alive_ = RunSet::Below(count);
  failure_.reset();
  // Each instruction in a loop costs a step or more, and one run's other instructions are far
  // fewer.
  patience_ = count > 1 ? 2 * int64_t{bindings_.step_budget} : std::numeric_limits<int64_t>::max();
  gave_up_ = false;
  Execute(layout_.body);
  if (gave_up_) return std::nullopt;
  for (size_t i = 0; i < program_.outputs.size() && !failure_; ++i) {
    if (bindings_.outputs[i].start != nullptr) {
      Write(program_.outputs[i], bindings_.outputs[i], count);
    }
  }
  return failure_;
}

void* Interpreter::RowOf(uint32_t local, uint32_t index) {
  return &memory_[layout_.locals[local] + index * UnitsOf(program_.locals[local].type)];
}

uint64_t Interpreter::BitsOf(Register r, int run) {
  return UnitsOf(program_.registers[r]) == 1 ? Read<uint32_t>(RowOf(r), run)
                                             : Read<uint64_t>(RowOf(r), run);
}

void Interpreter::Execute(const std::vector<Instruction>& list) {
  for (const Instruction& instruction : list) {
    if (active_.empty()) return;
    --patience_;
    Execute(instruction);
  }
}

void Interpreter::Execute(const Instruction& instruction) {
  const auto& [kind, result, operands, index, bits, body, otherwise] = instruction;
  const void* rows[1 + program::kMaxFaultDetails] = {};
  for (size_t i = 0; i < operands.size(); ++i) rows[i] = RowOf(operands[i]);
  switch (kind) {
    case Kind::kConstant:
      return Spread(result, bits);
    case Kind::kParameter:
      return Spread(result, bindings_.parameters[index]);
    case Kind::kStepBudget:
      return Spread(result, bindings_.step_budget);
    case Kind::kRow:
      return Spread(result, row_, 1);
    case Kind::kOffset:
      return Spread(result, words_.address.offset, 1);
    case Kind::kExtent:
      return Spread(result, bindings_.inputs[index].extents[bits]);
    case Kind::kOperation:
      return compute_.operate[index][TypeOf(operands[0])](RowOf(result), rows, active_);
    case Kind::kCast:
      return compute_.cast[TypeOf(result)][TypeOf(operands[0])](RowOf(result), rows, active_);
    case Kind::kBitCast:
      return compute_.move[TypeOf(operands[0])].canonical(RowOf(result), rows, active_);
    case Kind::kSelect:
      return compute_.move[TypeOf(result)].select(RowOf(result), rows, active_);
    case Kind::kAssign:
      return compute_.move[TypeOf(result)].assign(RowOf(result), rows, active_);
    case Kind::kLoadInput:
      return LoadInput(instruction);
    case Kind::kDraw:
      return Fail((bindings_.inverts ? draws_.invert : draws_.draw)[index](RowOf(result), rows,
                                                                           active_, words_),
                  bits, operands);
    case Kind::kLoadLocal:
    case Kind::kStoreLocal:
      return MoveLocal(instruction);
    case Kind::kClearLocal: {
      // The runs that are not active here have no use for the array.
      const program::Local& local = program_.locals[index];
      std::memset(RowOf(index, 0), 0, local.size * UnitsOf(local.type) * sizeof(Unit));
      return;
    }
    case Kind::kRequire:
      return Fail((active_ - compute_.holds(rows[0], active_)).first(), index,
                  std::span(operands).subspan(1));
    case Kind::kIf:
      return Branch(instruction);
    case Kind::kBlock:
    case Kind::kLoop:
      return Enter(instruction);
    case Kind::kLeave:
      left_[index] = left_[index] | std::exchange(active_, {});
      return;
  }
}

void Interpreter::Spread(Register result, uint64_t bits, uint64_t step) {
  WithWidth(program_.registers[result], [&, row = RowOf(result)](auto width) {
    for (int run = 0; run < kRuns; ++run) {
      const auto value = static_cast<Either<width == 4, uint32_t, uint64_t>>(bits + run * step);
      Copy(row, run, &value, 0, width);
    }
  });
}

void Interpreter::LoadInput(const Instruction& load) {
  void* row = RowOf(load.result);
  const void* indices = RowOf(load.operands[0]);
  const void* values = bindings_.inputs[load.index].values;
  WithWidth(program_.registers[load.result], [&](auto width) {
    // In a loop over data, the runs of a group read one element.
    RunSet rest = active_;
    for (int group = 0, first = 0; group < kGroups; ++group, first += kGroupRuns) {
      if (rest.group[group] == 0 || !IsEvenGroup<uint64_t>(indices, first)) continue;
      rest.group[group] = 0;
      Either<width == 4, uint32_t, uint64_t> value;
      Copy(&value, 0, values, Read<uint64_t>(indices, first), width);
#pragma GCC unroll 32
      for (int i = 0; i < kGroupRuns; ++i) Copy(row, first + i, &value, 0, width);
    }
    rest.ForEach([=](int run) { Copy(row, run, values, Read<uint64_t>(indices, run), width); });
  });
}

void Interpreter::MoveLocal(const Instruction& move) {
  const bool loads = move.kind == Kind::kLoadLocal;
  const program::Type type = program_.locals[move.index].type;
  void* row = RowOf(loads ? move.result : move.operands[1]);
  const void* indices = RowOf(move.operands[0]);
  if (compute_.is_even(indices, active_)) {
    void* element = RowOf(move.index, Read<uint32_t>(indices, active_.first()));
    const void* from = loads ? element : row;
    return compute_.move[static_cast<int>(type)].assign(loads ? row : element, &from, active_);
  }
  WithWidth(type, [&, array = RowOf(move.index, 0)](auto width) {
    RunSet rest = active_;
    for (int group = 0, first = 0; group < kGroups; ++group, first += kGroupRuns) {
      if (rest.group[group] != ~0u || !IsEvenGroup<uint32_t>(indices, first)) continue;
      rest.group[group] = 0;
      const size_t place = Read<uint32_t>(indices, first) * kGroups + group;
      const std::integral_constant<size_t, kGroupRuns * width> bytes;
      loads ? Copy(row, group, array, place, bytes) : Copy(array, place, row, group, bytes);
    }
    rest.ForEach([=](int run) {
      const size_t place = Read<uint32_t>(indices, run) * kRuns + run;
      loads ? Copy(row, run, array, place, width) : Copy(array, place, row, run, width);
    });
  });
}

void Interpreter::Branch(const Instruction& branch) {
  const RunSet taken = compute_.holds(RowOf(branch.operands[0]), active_);
  const RunSet others = std::exchange(active_, taken) - taken;
  Execute(branch.body);
  const RunSet through = std::exchange(active_, others & alive_);
  Execute(branch.otherwise);
  active_ = (active_ | through) & alive_;
}

void Interpreter::Enter(const Instruction& block) {
  left_[block.index] = {};
  do {
    Execute(block.body);
    if (patience_ < 0) {
      gave_up_ = true;
      active_ = alive_ = {};
    }
  } while (block.kind == Kind::kLoop && !active_.empty());
  active_ = (active_ | left_[block.index]) & alive_;
}

// Later runs no longer matter, but an earlier one may still fail.
void Interpreter::Fail(int run, uint32_t fault, std::span<const Register> details) {
  if (run == kRuns) return;
  failure_ = {run, {.fault = fault, .details = {}}};
  for (size_t i = 0; i < details.size(); ++i) failure_->cause.details[i] = BitsOf(details[i], run);
  alive_ = RunSet::Below(run);
  active_ = active_ & alive_;
}

void Interpreter::Write(const program::Output& output, const Destination& to, int count) {
  const bool scalar = output.shape.empty();
  const uint32_t numbers = scalar ? 1 : program_.locals[output.holder].size;
  for (uint32_t i = 0; i < numbers; ++i) {
    void* row = scalar ? RowOf(output.holder) : RowOf(output.holder, i);
    compute_.move[static_cast<int>(output.type)].canonical(row, &row, alive_);
    unsigned char* start = to.start + size_t{i} * to.number_bytes;
    WithWidth(output.type, [&, run_bytes = size_t{to.run_bytes}](auto width) {
      if (run_bytes == width) {
        std::memcpy(start, row, count * width);
        return;
      }
      for (int run = 0; run < count; ++run) Copy(start + run * run_bytes, 0, row, run, width);
    });
  }
}

}  // namespace variate::cpu
