#include "kernels/program/counted_loops.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/numeric/int128.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

using List = std::vector<Instruction>;
using absl::int128;

// Both ends are included. A bool is 0 or 1, and the range of a real means nothing.
struct Range {
  int128 least;
  int128 most;

  bool IsPoint() const { return least == most; }
  bool Contains(const Range& other) const { return least <= other.least && other.most <= most; }
};

Range RangeOf(Type type) {
  return VisitType(type, []<typename T>(T) -> Range {
    if constexpr (Real<T>) {
      return {0, 1};
    } else {
      return {+std::numeric_limits<T>::min(), +std::numeric_limits<T>::max()};
    }
  });
}

int128 ValueOf(Type type, uint64_t bits) {
  if (type == Type::kUint64) return bits;
  return FromBits<int64_t>(EvaluateCast(Type::kInt64, type, bits));
}

// In unbounded integers. Absent where nothing is known.
std::optional<Range> Apply(Op op, const Range& a, const Range& b) {
  constexpr Range kTrue = {1, 1};
  // Products of these fit in 128 bits.
  const Range small = {0, std::numeric_limits<int64_t>::max()};
  const bool are_small = small.Contains(a) && small.Contains(b);
  if (op == Op::kAdd) return Range{a.least + b.least, a.most + b.most};
  if (op == Op::kSubtract) return Range{a.least - b.most, a.most - b.least};
  if (op == Op::kMultiply && are_small) return Range{a.least * b.least, a.most * b.most};
  if (op == Op::kDivide && are_small && b.least > 0)
    return Range{a.least / b.most, a.most / b.least};
  if (op == Op::kRemainder && a.least >= 0 && b.least > 0) return Range{0, b.most - 1};
  if (op == Op::kAnd && b.least >= 0) return Range{0, b.most};
  if (op == Op::kLess && a.most < b.least) return kTrue;
  if (op == Op::kNotEqual && (a.most < b.least || b.most < a.least)) return kTrue;
  return std::nullopt;
}

bool Assigns(const Instruction& instruction, Register variable) {
  return instruction.kind == Kind::kAssign && instruction.result == variable;
}

// How many of `first`, `first + step`, ... in a row pass the test `counter op bound`, or
// `bound op counter` if it is mirrored. Absent if all do.
std::optional<int128> CountPasses(int128 first, int128 step, Op op, bool is_mirrored,
                                  int128 bound) {
  if (op == Op::kNotEqual) {
    if (step == 0 || (bound - first) % step != 0 || (bound - first) / step < 0) return std::nullopt;
    return (bound - first) / step;
  }
  if (op != Op::kLess && op != Op::kLessOrEqual) return std::nullopt;
  const int128 distance =
      (is_mirrored ? first - bound : bound - first) + int{op == Op::kLessOrEqual};
  if (is_mirrored) step = -step;
  if (distance <= 0) return 0;
  if (step <= 0) return std::nullopt;
  return (distance + step - 1) / step;
}

class RangeAnalysis {
 public:
  explicit RangeAnalysis(const Program& program) : types_(program.registers) {
    ranges_.reserve(types_.size());
    for (const Type type : types_) ranges_.push_back(RangeOf(type));
  }

  struct Counter {
    Register variable;
    // Of the values that pass the test.
    Range range;
    // Absent unless it starts and ends at constants.
    std::optional<int128> passes;
    int128 step;
    const Instruction* exit;
  };

  // `counter`, if any, is that of the loop whose body the list is.
  void Visit(List& list, const std::optional<Counter>& counter = std::nullopt) {
    for (size_t i = 0; i < list.size(); ++i) {
      Instruction& instruction = list[i];
      if (instruction.kind == Kind::kLoop) {
        const std::optional<Counter> inner = FindCounter({list.data(), i}, instruction);
        if (inner && inner->passes) {
          passes[instruction.index] = static_cast<double>(*inner->passes + 1);
          strides[instruction.index] = {inner->variable, static_cast<int64_t>(inner->step)};
        }
        Visit(instruction.body, inner);
      } else if (IsControl(instruction.kind)) {
        Visit(instruction.body);
        Visit(instruction.otherwise);
      } else if (instruction.kind == Kind::kAssign) {
        // So a variable's range is known only from a counted loop's test to its step.
        ranges_[instruction.result] = RangeOf(types_[instruction.result]);
      } else if (const std::optional<Range> range = Infer(instruction)) {
        Range& known = ranges_[instruction.result];
        if (known.Contains(*range)) known = *range;
      }
      if (counter && &instruction == counter->exit) ranges_[counter->variable] = counter->range;
    }
    std::erase_if(list, [&](const Instruction& instruction) {
      return instruction.kind == Kind::kRequire && ranges_[instruction.operands[0]].least == 1;
    });
  }

  PassCounts passes;
  std::map<uint32_t, Stride> strides;

 private:
  std::optional<Range> Infer(const Instruction& instruction) const {
    const std::vector<Register>& operands = instruction.operands;
    if (!HasResult(instruction.kind) || Has(kReals, types_[instruction.result]) ||
        (!operands.empty() && Has(kReals, types_[operands[0]]))) {
      return std::nullopt;
    }
    if (instruction.kind == Kind::kConstant) {
      const int128 value = ValueOf(types_[instruction.result], instruction.bits);
      return Range{value, value};
    }
    if (instruction.kind == Kind::kCast) return ranges_[operands[0]];
    if (instruction.kind != Kind::kOperation || operands.size() != 2) return std::nullopt;
    return Apply(static_cast<Op>(instruction.index), ranges_[operands[0]], ranges_[operands[1]]);
  }

  std::optional<int128> ConstantOf(Register value) const {
    if (!ranges_[value].IsPoint()) return std::nullopt;
    return ranges_[value].least;
  }

  std::optional<Range> FindStart(std::span<const Instruction> before, Register variable) const {
    for (auto last = before.rbegin(); last != before.rend() && !IsControl(last->kind); ++last) {
      if (Assigns(*last, variable)) return ranges_[last->operands[0]];
    }
    return std::nullopt;
  }

  std::optional<int128> FindStep(const List& body, Register variable) const {
    const auto assigns = [&](const Instruction& other) { return Assigns(other, variable); };
    int writes = 0;
    ForEachInstruction(body, [&](const Instruction& other) { writes += assigns(other); });
    const auto write = std::ranges::find_if(body, assigns);
    if (writes != 1 || write == body.end()) return std::nullopt;
    const auto sum = std::find_if(body.begin(), write, [&](const Instruction& other) {
      return other.kind == Kind::kOperation && other.result == write->operands[0];
    });
    if (sum == write || sum->operands[0] != variable) return std::nullopt;
    const auto op = static_cast<Op>(sum->index);
    if (op != Op::kAdd && op != Op::kSubtract) return std::nullopt;
    const std::optional<int128> amount = ConstantOf(sum->operands[1]);
    if (!amount) return std::nullopt;
    return op == Op::kAdd ? *amount : -*amount;
  }

  ABSL_ATTRIBUTE_NOINLINE std::optional<Counter> FindCounter(std::span<const Instruction> before,
                                                             const Instruction& loop) const {
    const List& body = loop.body;
    const size_t casts = !body.empty() && body[0].kind == Kind::kCast ? 1 : 0;
    if (body.size() < casts + 2) return std::nullopt;
    const Instruction& test = body[casts];
    const Instruction& exit = body[casts + 1];
    if (test.kind != Kind::kOperation || test.operands.size() != 2 || exit.kind != Kind::kIf ||
        exit.operands[0] != test.result || !exit.body.empty() || exit.otherwise.size() != 1 ||
        exit.otherwise[0].kind != Kind::kLeave) {
      return std::nullopt;
    }
    const bool is_mirrored = ConstantOf(test.operands[0]).has_value();
    const Register compared = test.operands[is_mirrored];
    const Register variable =
        casts > 0 && body[0].result == compared ? body[0].operands[0] : compared;
    if (!Has(kIntegers, types_[compared]) || !Has(kIntegers, types_[variable])) return std::nullopt;

    const Range& bounds = ranges_[test.operands[!is_mirrored]];
    const std::optional<Range> starts = FindStart(before, variable);
    const std::optional<int128> step = FindStep(body, variable);
    if (!starts || !step) return std::nullopt;
    const auto holds = [&](const Range& range) {
      return RangeOf(types_[variable]).Contains(range) && RangeOf(types_[compared]).Contains(range);
    };
    const auto op = static_cast<Op>(test.index);
    if (!starts->IsPoint() || !bounds.IsPoint()) {
      // As in a loop over a triangle.
      const Range range = {starts->least, bounds.most - int{op == Op::kLess}};
      if (is_mirrored || *step <= 0 || (op != Op::kLess && op != Op::kLessOrEqual) ||
          range.most < range.least ||
          !holds({range.least, std::max(range.most + *step, starts->most)})) {
        return std::nullopt;
      }
      return Counter{variable, range, std::nullopt, *step, &exit};
    }
    const int128 first = starts->least;
    const std::optional<int128> count = CountPasses(first, *step, op, is_mirrored, bounds.least);
    if (!count) return std::nullopt;
    const auto up_to = [&](int128 steps) {
      const int128 last = first + steps * *step;
      return Range{std::min(first, last), std::max(first, last)};
    };
    if (!holds(up_to(*count))) return std::nullopt;
    return Counter{variable, up_to(std::max<int128>(*count - 1, 0)), count, *step, &exit};
  }

  const std::vector<Type>& types_;
  std::vector<Range> ranges_;
};

}  // namespace

PassCounts ExploitCountedLoops(Program& program) {
  RangeAnalysis analysis(program);
  analysis.Visit(program.body);
  return std::move(analysis.passes);
}

std::map<uint32_t, Stride> StridesOf(Program program) {
  RangeAnalysis analysis(program);
  analysis.Visit(program.body);
  return std::move(analysis.strides);
}

}  // namespace variate::program
