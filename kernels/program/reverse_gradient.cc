#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/program/gradient.h"
#include "kernels/program/nature.h"
#include "kernels/program/rewriter.h"
#include "kernels/program/tape.h"

namespace variate::program {
namespace {

// Each is found by a further attempt.
constexpr size_t kMaxTapes = 8;

// Among a scope's adjoints, the key of what it adds to the output.
constexpr Register kTerms = ~Register{0};

// A *sweep* copies a list and then goes back over what that made. A branch or a loop is replayed
// there, as a sweep of its own. Only replays add to the output, so the first copy of a loop over
// the data is not needed, and one loop gives the value and the gradient.
class Reverser final : public Rewriter {
 public:
  // `taped` has the labels of the loops to record.
  Reverser(const Program& source, const PassCounts& passes, const std::set<uint32_t>& taped)
      : Rewriter(source, passes, source.outputs[0].holder),
        type_(source.outputs[0].type),
        taped_(taped),
        strides_(StridesOf(source)) {}

  Program Differentiate() {
    const auto size = static_cast<uint32_t>(*source_.inputs[0].shape[0]);
    gradient_ = NewLocal({type_, size});
    algebra_.Effect(Kind::kClearLocal, gradient_);
    const Register value = Sweep(source_.body, /*is_pass=*/false, [] {}).outer.at(kTerms);
    const Register output = algebra_.NewVariable(type_);
    algebra_.Assign(output, value);
    program_.outputs = {{"value", type_, {}, output}, {"gradient", type_, {size}, gradient_}};
    algebra_.Finish();
    return std::move(program_);
  }

 private:
  // Adjoints of the source's variables at the end of a construct.
  struct Seeds {
    Values adjoints = {};
    bool are_gated = false;
  };

  struct Scope {
    size_t depth = 0;
    // What to do on the way back, by the marks that order it among the values.
    std::map<Register, std::function<void()>> events = {};
    // Adjoints: of this scope's values, of those from outside, and of constructs' results.
    Values inner = {};
    Values outer = {};
    Values results = {};
  };

  // `seed` adds the adjoints of the list's results.
  Scope Sweep(std::span<const Instruction> list, bool is_pass, absl::FunctionRef<void()> seed) {
    Scope scope = {algebra_.depth()};
    Scope* const around = std::exchange(scope_, &scope);
    state_.values[*ignored_] = algebra_.Number(type_, 0);
    Copy(list);
    scope.outer[kTerms] = ValueOf(*ignored_);
    Push(ValueOf(*ignored_), algebra_.Number(type_, 1));
    if (is_pass) algebra_.ShareDivisions(ValueOf(*ignored_));
    seed();
    const State after = state_;
    while (!scope.inner.empty() || !scope.events.empty()) {
      if (scope.inner.empty() ||
          (!scope.events.empty() && scope.events.rbegin()->first > scope.inner.rbegin()->first)) {
        scope.events.extract(scope.events.rbegin()->first).mapped()();
      } else {
        const auto [value, adjoint] = *scope.inner.rbegin();
        scope.inner.erase(value);
        Propagate(value, adjoint);
      }
    }
    state_ = after;
    for (const auto& [value, loop] : carried_) {
      if (scope.results.contains(value)) throw NeedsTape{loop};
    }
    scope_ = around;
    return scope;
  }

  void Accumulate(Values& sums, Register key, Register term) {
    const auto [sum, is_new] = sums.try_emplace(key, term);
    if (!is_new) sum->second = algebra_.Operate(Op::kAdd, {sum->second, term});
  }

  // A *gated* adjoint is zero where nothing depends on the value, which then need not be finite.
  void Push(Register value, Register adjoint, bool is_gated = false) {
    if (!nature_.IsActive(value)) return;
    if (is_gated) gated_.insert(value);
    const bool is_inner = algebra_.DefinitionOf(value).depth == scope_->depth;
    Accumulate(is_inner ? scope_->inner : scope_->outer, value, adjoint);
  }

  void Propagate(Register value, Register adjoint) {
    const Algebra::Definition made = algebra_.DefinitionOf(value);
    const std::vector<Register>& operands = made.operands;
    const bool is_gated = gated_.contains(value);
    const Register zero = algebra_.Number(algebra_.TypeOf(value), 0);
    if (made.kind == Kind::kOperation) {
      for (size_t i = 0; i < operands.size(); ++i) {
        if (!nature_.IsActive(operands[i])) continue;
        const auto op = static_cast<Op>(made.index);
        const auto partial = PartialOf(algebra_, op, operands, value, i);
        if (!partial) continue;
        Push(operands[i],
             is_gated ? algebra_.GuardedProduct(adjoint, *partial)
                      : algebra_.Operate(Op::kMultiply, {adjoint, *partial}),
             is_gated || (LevelsOff(op, i) && nature_.MayBeInfinite(operands[i])));
      }
    } else if (made.kind == Kind::kCast) {
      Push(operands[0], algebra_.Cast(algebra_.TypeOf(operands[0]), adjoint), is_gated);
    } else if (made.kind == Kind::kSelect) {
      Push(operands[1], algebra_.Select(operands[0], adjoint, zero), true);
      Push(operands[2], algebra_.Select(operands[0], zero, adjoint), true);
    } else if (made.kind == Kind::kLoadInput) {
      AddTo(gradient_, algebra_.Cast(Type::kUint32, operands[0]), adjoint);
    } else if (made.kind == Kind::kLoadLocal) {
      AddTo(adjoint_arrays_.at(made.index), operands[0], adjoint);
    } else {
      Accumulate(scope_->results, value, adjoint);
    }
  }

  Register Element(uint32_t local, Register position) {
    return algebra_.Pin(Kind::kLoadLocal, program_.locals[local].type, {position}, local);
  }

  void AddTo(uint32_t local, Register position, Register term) {
    const Register sum = algebra_.Operate(Op::kAdd, {Element(local, position), term});
    algebra_.Effect(Kind::kStoreLocal, local, {position, sum});
  }

  // Nested constructs are gone over in their own replay.
  void Later(Register mark, std::function<void()> event) {
    if (algebra_.depth() == scope_->depth) scope_->events[mark] = std::move(event);
  }

  void Clear(const Memory& memory) override {
    Rewriter::Clear(memory);
    adjoint_arrays_[memory.local] = NewLocal(program_.locals[memory.local]);
    algebra_.Effect(Kind::kClearLocal, adjoint_arrays_[memory.local]);
  }

  // Replays see each array as it is at the end, or as the tapes of later loops have left it.
  Register Load(const Instruction& load, const Memory& memory, Register position) override {
    if (changing_.contains(memory.local)) throw NeedsTape{changing_.at(memory.local)};
    if (const Tape* tape = TapeOf(memory.local)) tape->BeforeLoad(memory.local);
    loaded_.insert(memory.local);
    return Rewriter::Load(load, memory, position);
  }

  void Store(const Memory& memory, Register position, Register value) override {
    const uint32_t local = memory.local;
    if (Tape* tape = TapeOf(local)) return StoreOnTape(*tape, memory, position, value);
    if (memory.depth >= scope_->depth) {
      if (changing_.contains(local) && loaded_.contains(local))
        throw NeedsTape{changing_.at(local)};
      if (loaded_.contains(local)) throw NeedsTape();
      Rewriter::Store(memory, position, value);
    }
    Later(algebra_.NewVariable(Type::kBool), [=, this] {
      if (!loaded_.contains(local) || !nature_.IsActive(value)) return;
      // Of several stores to an element, its adjoint belongs to the one whose value stayed.
      const Register zero = algebra_.Number(algebra_.TypeOf(value), 0);
      const Register stayed = algebra_.Operate(Op::kEqual, {Element(local, position), value});
      const Register adjoint = Element(adjoint_arrays_.at(local), position);
      Push(value, algebra_.Select(stayed, adjoint, zero), /*is_gated=*/true);
      algebra_.Effect(Kind::kStoreLocal, adjoint_arrays_.at(local),
                      {position, algebra_.Select(stayed, zero, adjoint)});
    });
  }

  Tape* TapeOf(uint32_t local) const {
    const auto found =
        std::ranges::find_if(tapes_, [&](const Tape* each) { return each->Keeps(local); });
    return found == tapes_.end() ? nullptr : *found;
  }

  void StoreOnTape(Tape& tape, const Memory& memory, Register position, Register value) {
    const uint32_t local = memory.local;
    if (tape.is_rewound()) {
      return Later(algebra_.NewVariable(Type::kBool), [=, this] {
        if (!Has(kReals, algebra_.TypeOf(value))) return;
        Push(value, Element(adjoint_arrays_.at(local), position), /*is_gated=*/true);
        algebra_.Effect(Kind::kStoreLocal, adjoint_arrays_.at(local),
                        {position, algebra_.Number(algebra_.TypeOf(value), 0)});
      });
    }
    tape.BeforeStore(local, position);
    Rewriter::Store(memory, position, value);
    loaded_.insert(local);
  }

  bool IsRecorded(const Instruction& construct) const override {
    return construct.kind == Kind::kLoop && taped_.contains(construct.index);
  }

  Tape NewTape(const Instruction& loop, const Region& region) {
    if (!strides_.contains(loop.index) || !PassesOf(loop)) throw NeedsTape();
    Tape tape(program_, algebra_, PassesOf(loop).value());
    for (const Register variable : region.assigned) {
      const Type type = source_.registers[variable];
      if (state_.values[variable] && variable != strides_.at(loop.index).counter &&
          !(Has(kReals, type) && region.OnlySums(variable))) {
        tape.KeepVariable(variable, type);
      }
    }
    for (const auto& [index, memory] : state_.arrays) {
      if (!region.stored.contains(index)) continue;
      if (memory.depth != algebra_.depth()) throw NeedsTape();
      tape.KeepArray(memory.local);
    }
    return tape;
  }

  Pass OpenLoop(const Instruction& loop) override {
    Pass pass = Rewriter::OpenLoop(loop);
    if (!IsRecorded(loop)) return pass;
    Values variables;
    for (const auto& [variable, each] : pass.carried) variables[variable] = ValueOf(variable);
    tapes_.back()->Record(variables);
    return pass;
  }

  Values Construct(const Instruction& construct) override {
    const Register mark = algebra_.NewVariable(Type::kBool);
    const State before = state_;
    const std::map<uint32_t, uint32_t> changing = changing_;
    const Region region({&construct, 1});
    std::optional<Tape> tape;
    if (IsRecorded(construct)) tapes_.push_back(&tape.emplace(NewTape(construct, region)));
    for (const uint32_t index : region.stored) {
      if (construct.kind == Kind::kLoop && !tape && before.arrays.contains(index)) {
        changing_.try_emplace(before.arrays.at(index).local, construct.index);
      }
    }
    // A loop's sums are made after it from values that no replay would know.
    Values results = Rewriter::Construct(construct);
    for (auto& [variable, value] : results) value = algebra_.Read(value);
    changing_ = changing;
    if (tape) tapes_.pop_back();
    Later(mark, [=, this, &construct] {
      Seeds seeds;
      for (const auto& [variable, value] : results) {
        if (!scope_->results.contains(value)) continue;
        seeds.adjoints[variable] = scope_->results.at(value);
        seeds.are_gated |= gated_.contains(value);
      }
      state_ = before;
      const bool is_branch = construct.kind == Kind::kIf;
      const bool may_not_run = is_branch || PassesOf(construct).value_or(0) == 0;
      for (const auto& [value, adjoint] : is_branch ? ReplayBranch(construct, seeds)
                                          : tape    ? ReplayBackwards(construct, seeds, *tape)
                                                    : ReplayLoop(construct, seeds)) {
        value == kTerms ? Accumulate(scope_->outer, kTerms, adjoint)
                        : Push(value, adjoint, may_not_run);
      }
    });
    return results;
  }

  void Sow(const Seeds& seeds) {
    for (const auto& [variable, adjoint] : seeds.adjoints) {
      if (state_.values[variable]) Push(ValueOf(variable), adjoint, seeds.are_gated);
    }
  }

  Scope Replay(std::span<const Instruction> list, bool is_pass, const Seeds& seeds) {
    return Sweep(list, is_pass, [&] { Sow(seeds); });
  }

  Values ReplayBranch(const Instruction& branch, const Seeds& seeds) {
    const State before = state_;
    Algebra::Arm arms[2];
    for (int i = 0; i < 2; ++i) {
      algebra_.Open();
      arms[i].values =
          Replay(i == 0 ? branch.body : branch.otherwise, /*is_pass=*/false, seeds).outer;
      arms[i].body = algebra_.Close();
      state_ = before;
    }
    return algebra_.Branch(ValueOf(branch.operands[0]), std::move(arms[0]), std::move(arms[1]));
  }

  Values ReplayLoop(const Instruction& loop, const Seeds& seeds) {
    Sow(seeds);
    const Pass pass = OpenLoop(loop);
    for (const auto& [variable, each] : pass.carried) {
      if (seeds.adjoints.contains(variable)) throw NeedsTape{loop.index};
      carried_[ValueOf(variable)] = loop.index;
    }
    return CloseLoop(loop, pass, Replay(pass.body, /*is_pass=*/true, seeds).outer);
  }

  // The loop's own counter still counts the passes, but each pass sees the state of its mirror
  // image.
  Values ReplayBackwards(const Instruction& loop, Seeds seeds, Tape tape) {
    const State before = state_;
    // The variables that hold the adjoints of those on the tape.
    Values holders;
    for (const auto& [variable, column] : tape.columns()) {
      const Type type = source_.registers[variable];
      if (!Has(kReals, type)) continue;
      const auto last = seeds.adjoints.extract(variable);
      algebra_.Assign(holders[variable] = algebra_.NewVariable(type),
                      last ? last.mapped() : algebra_.Number(type, 0));
    }
    Sow(seeds);
    // No later pass need use what one has left.
    seeds.are_gated = true;

    tapes_.push_back(&tape);
    const Pass pass = Rewriter::OpenLoop(loop);
    const Values start = tape.Rewind();
    for (const auto& [variable, value] : start) state_.values[variable] = value;
    const auto [counter, stride] = strides_.at(loop.index);
    const Type type = source_.registers[counter];
    const Register step = algebra_.Cast(type, algebra_.Constant(Type::kInt64, stride));
    const Register next = algebra_.Operate(Op::kAdd, {ValueOf(counter), step});
    const Register way = algebra_.Operate(Op::kMultiply, {algebra_.Cast(type, tape.pass()), step});
    state_.values[counter] = algebra_.Operate(Op::kAdd, {*before.values[counter], way});
    for (const auto& [variable, holder] : holders) seeds.adjoints[variable] = algebra_.Read(holder);
    Copy(std::span(loop.body).first(ExitOf(loop)));
    Scope found = Replay(pass.body, /*is_pass=*/true, seeds);
    for (const auto& [variable, holder] : holders) {
      const auto adjoint = found.results.extract(start.at(variable));
      algebra_.Assign(holder,
                      adjoint ? adjoint.mapped() : algebra_.Number(algebra_.TypeOf(holder), 0));
    }
    state_.values[counter] = next;
    tapes_.pop_back();
    Values sums = CloseLoop(loop, pass, found.outer);
    for (const auto& [variable, holder] : holders) {
      Push(*before.values[variable], algebra_.Read(holder), /*is_gated=*/true);
    }
    return sums;
  }

  const Type type_;
  const std::set<uint32_t>& taped_;
  const std::map<uint32_t, Stride> strides_;
  // Of the loops around the present place.
  std::vector<Tape*> tapes_;
  uint32_t gradient_ = 0;
  Scope* scope_ = nullptr;
  Nature nature_{algebra_};
  std::set<Register> gated_;
  // What passes of replayed loops take from the pass before, and the loops' labels.
  std::map<Register, uint32_t> carried_;
  std::map<uint32_t, uint32_t> adjoint_arrays_;
  std::set<uint32_t> loaded_;
  // The arrays from outside that the loops around the present place store to without a tape, and
  // the outermost such loop's label.
  std::map<uint32_t, uint32_t> changing_;
};

}  // namespace

std::optional<Program> ReverseGradient(const Program& source, const PassCounts& passes) {
  for (std::set<uint32_t> taped; taped.size() <= kMaxTapes;) {
    try {
      return Reverser(source, passes, taped).Differentiate();
    } catch (const NeedsTape& need) {
      if (!need.loop || !taped.insert(*need.loop).second) break;
    }
  }
  return std::nullopt;
}

}  // namespace variate::program
