#include "kernels/cpu/program/layout.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "kernels/program/walk.h"

namespace variate::cpu {
namespace {

using program::Instruction;
using program::Kind;
using program::Register;
using List = std::vector<Instruction>;

constexpr uint32_t kNever = ~0u;

// From the first instruction that names a register to the last, in the order of the text.
struct Life {
  uint32_t first = kNever;
  uint32_t last = 0;
};

class Analysis {
 public:
  explicit Analysis(const program::Program& program)
      : lives(program.registers.size()),
        writes_(program.registers.size()),
        fixed_(program.registers.size()) {
    ForEachInstruction(program.body, [&](const Instruction& each) {
      if (HasResult(each.kind)) ++writes_[each.result];
    });
    body = Hoist(program.body);
    Trace(body);
    for (const program::Output& output : program.outputs) {
      if (output.shape.empty()) lives[output.holder].last = kNever;
    }
    for (const Instruction& each : prologue) lives[each.result] = {0, kNever};
    // A value that enters or leaves a loop must outlast its other passes. Inner loops come first.
    for (const Life& loop : loops_) {
      for (Life& life : lives) {
        const bool meets = life.first <= loop.last && life.last >= loop.first;
        if (!meets || (life.first >= loop.first && life.last <= loop.last)) continue;
        life = {std::min(life.first, loop.first), std::max(life.last, loop.last)};
      }
    }
  }

  List prologue;
  List body;
  std::vector<Life> lives;
  uint32_t labels = 0;

 private:
  bool IsFixed(const Instruction& each) const {
    switch (each.kind) {
      case Kind::kConstant:
      case Kind::kParameter:
      case Kind::kStepBudget:
      case Kind::kExtent:
      case Kind::kOperation:
      case Kind::kCast:
      case Kind::kBitCast:
      case Kind::kSelect:
      case Kind::kAssign:
        return writes_[each.result] == 1 &&
               std::ranges::all_of(each.operands, [&](Register r) { return fixed_[r]; });
      default:
        return false;
    }
  }

  List Hoist(const List& list) {
    List rest;
    for (const Instruction& each : list) {
      if (IsFixed(each)) {
        fixed_[each.result] = true;
        prologue.push_back(each);
      } else {
        rest.push_back({each.kind, each.result, each.operands, each.index, each.bits,
                        Hoist(each.body), Hoist(each.otherwise)});
      }
    }
    return rest;
  }

  void Trace(const List& list) {
    for (const Instruction& each : list) {
      const uint32_t here = ++position_;
      const auto touch = [&](Register r) { lives[r] = {std::min(lives[r].first, here), here}; };
      std::ranges::for_each(each.operands, touch);
      if (HasResult(each.kind)) touch(each.result);
      Trace(each.body);
      Trace(each.otherwise);
      if (each.kind == Kind::kLoop) loops_.push_back({here, position_});
      if (each.kind == Kind::kLoop || each.kind == Kind::kBlock) {
        labels = std::max(labels, each.index + 1);
      }
    }
  }

  std::vector<uint32_t> writes_;
  std::vector<bool> fixed_;
  std::vector<Life> loops_;
  uint32_t position_ = 0;
};

}  // namespace

Layout::Layout(const program::Program& program) : registers(program.registers.size()) {
  Analysis analysis(program);
  prologue = std::move(analysis.prologue);
  body = std::move(analysis.body);
  labels = analysis.labels;
  const std::vector<Life>& lives = analysis.lives;

  std::vector<Register> order(lives.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Register r) { return lives[r].first; });
  // For each width, the places in use by the instruction after which they are free.
  std::multimap<uint32_t, uint32_t> places[2];
  for (const Register r : order) {
    if (lives[r].first == kNever) break;
    const uint32_t width = UnitsOf(program.registers[r]);
    auto& by_end = places[width - 1];
    const auto in_use = by_end.lower_bound(lives[r].first);
    if (in_use == by_end.begin()) {
      registers[r] = std::exchange(units, units + width);
    } else {
      registers[r] = by_end.extract(std::prev(in_use)).mapped();
    }
    by_end.emplace(lives[r].last, registers[r]);
  }
  for (const program::Local& local : program.locals) {
    locals.push_back(std::exchange(units, units + local.size * UnitsOf(local.type)));
  }
}

}  // namespace variate::cpu
