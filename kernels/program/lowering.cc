#include "kernels/program/lowering.h"

#include <map>
#include <utility>

#include "kernels/program/builder.h"
#include "kernels/program/builtins.h"
#include "kernels/program/link.h"
#include "kernels/program/step_budget.h"
#include "kernels/program/storage.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

// An arm of a choice that takes no more steps is computed whether it is chosen or not.
constexpr uint32_t kMaxSpeculatedSteps = 12;

// What a node without a value gives.
constexpr Register kNoValue = 0;

// The methods that `Lower` calls are out of line, so that a level of nesting costs the stack of one
// of them and not of all.
class Lowering {
 public:
  Lowering(Program& program, const Setting& setting)
      : program_(program),
        builder_(program_),
        storage_(program_, builder_, setting.max_local_bytes) {}

  void LowerProgram(const TypedTree& tree) {
    // These come first, since a `return` may come before an output's declaration.
    for (const Symbol& symbol : tree.symbols) DeclareInterface(symbol);
    Inline(tree.main);
    builder_.Finish();
  }

 private:
  // Where the jumps of the innermost loop and function go.
  struct Exits {
    uint32_t loop = 0;
    uint32_t pass = 0;
    uint32_t function = 0;
    Register result = kNoValue;
  };

  void DeclareInterface(const Symbol& symbol) {
    if (symbol.kind == Symbol::kParameter) {
      places_[&symbol] = {Place::kValue,
                          builder_.Leaf(Kind::kParameter, symbol.type, program_.parameters.size())};
      program_.parameters.push_back({std::string(symbol.name), symbol.type, symbol.value});
    } else if (symbol.kind == Symbol::kInput) {
      places_[&symbol] = {Place::kInput, static_cast<uint32_t>(program_.inputs.size()), &symbol};
      program_.inputs.push_back({std::string(symbol.name), symbol.type, symbol.shape});
    } else if (symbol.kind == Symbol::kOutput) {
      const Place place = NewZero(symbol);
      places_[&symbol] = place;
      program_.outputs.push_back({std::string(symbol.name), symbol.type, {}, place.holder});
      for (const auto& size : symbol.shape) program_.outputs.back().shape.push_back(*size);
    }
  }

  Place NewZero(const Symbol& symbol) {
    return symbol.shape.empty() ? storage_.NewScalar(symbol, builder_.Constant(symbol.type, 0))
                                : storage_.NewArray(symbol);
  }

  // In a prelude, that of the call which led there.
  int LineOf(const Node& node) const {
    return node.at.line == kInPrelude.line ? call_line_ : node.at.line;
  }

  uint32_t NewLabel(const Node& node) {
    program_.label_lines.push_back(LineOf(node));
    return program_.label_lines.size() - 1;
  }

  Register Lower(const Node& node) {
    switch (node.kind) {
      case Node::kConstant:
        return builder_.Constant(*node.type, node.bits);
      case Node::kRow:
        return builder_.Leaf(Kind::kRow, *node.type);
      case Node::kOffset:
        return builder_.Leaf(Kind::kOffset, *node.type);
      case Node::kPlace:
        return storage_.Load(Locate(node));
      case Node::kOldValue:
        return old_value_;
      case Node::kExtent:
        return storage_.Extent(Locate(*node.children[0]), node.bits);
      case Node::kCast:
        return builder_.Cast(*node.type, Lower(*node.children[0]));
      case Node::kOperation:
      case Node::kMirrored:
      case Node::kBitCast:
      case Node::kDraw:
      case Node::kAssert:
        return Apply(node, LowerChildren(node));
      case Node::kChoice:
        return Choose(node);
      case Node::kAssign:
      case Node::kUpdate:
      case Node::kPostfix:
        return Assign(node);
      case Node::kCall:
        return Call(node);
      case Node::kElement:
        return Lower(*node.children[0]);
      case Node::kSequence:
        for (const Node* child : node.children) Lower(*child);
        break;
      case Node::kDeclare:
        Declare(node);
        break;
      case Node::kIf:
        If(node);
        break;
      case Node::kWhile:
      case Node::kDoWhile:
        Loop(node);
        break;
      case Node::kBreak:
        Leave(exits_.loop);
        break;
      case Node::kContinue:
        Leave(exits_.pass);
        break;
      case Node::kReturn:
        if (!node.children.empty()) builder_.Assign(exits_.result, Lower(*node.children[0]));
        Leave(exits_.function);
        break;
    }
    return kNoValue;
  }

  ABSL_ATTRIBUTE_NOINLINE std::vector<Register> LowerChildren(const Node& node) {
    std::vector<Register> values;
    values.reserve(node.children.size());
    for (const Node* child : node.children) values.push_back(Lower(*child));
    return values;
  }

  ABSL_ATTRIBUTE_NOINLINE Place Locate(const Node& node) {
    Place place = places_.at(node.symbol);
    for (const Node* index : node.children) storage_.Index(place, Lower(*index), LineOf(node));
    return place;
  }

  ABSL_ATTRIBUTE_NOINLINE Register Apply(const Node& node, std::vector<Register> operands) {
    if (node.kind == Node::kDraw) return Draw(node, std::move(operands));
    if (node.kind == Node::kBitCast) {
      return builder_.Emit(Kind::kBitCast, *node.type, std::move(operands));
    }
    if (node.kind == Node::kAssert) {
      builder_.Require(operands[0], LineOf(node), "the assertion does not hold");
      return kNoValue;
    }
    if (node.kind == Node::kMirrored) std::swap(operands[0], operands[1]);
    const auto op = static_cast<Op>(node.bits);
    if (Has(kIntegers, *node.type) && (op == Op::kDivide || op == Op::kRemainder)) {
      const Register zero = builder_.Constant(*node.type, 0);
      builder_.Require(builder_.Operate(Op::kNotEqual, {operands[1], zero}), LineOf(node),
                       "integer division by zero");
    }
    return builder_.Operate(op, std::move(operands));
  }

  Register Draw(const Node& node, std::vector<Register> operands) {
    const DrawForm& form = DrawForms()[node.bits];
    if (ExcludesHigh(form)) {
      builder_.Require(builder_.Operate(Op::kLess, operands), LineOf(node),
                       "integers: high is $1, but it must be above low, $0", operands);
      operands[1] =
          builder_.Operate(Op::kSubtract, {operands[1], builder_.Constant(form.parameter_type, 1)});
    }
    const uint32_t fault = builder_.AddFault(LineOf(node), "", operands);
    program_.faults[fault].draw = node.bits;
    return builder_.Emit(Kind::kDraw, form.result, std::move(operands), node.bits, fault);
  }

  bool IsCheapAndHarmless(const Instructions& arm) const {
    uint32_t steps = 0;
    for (const Instruction& instruction : arm) {
      // A load is safe only in the runs that have passed its check.
      if (!IsPure(instruction.kind) || instruction.kind == Kind::kAssign ||
          instruction.kind == Kind::kLoadInput || instruction.kind == Kind::kLoadLocal) {
        return false;
      }
      if (!IsCopy(program_, instruction)) steps += StepsOf(program_, instruction);
    }
    return steps <= kMaxSpeculatedSteps;
  }

  ABSL_ATTRIBUTE_NOINLINE Register Choose(const Node& node) {
    const Register condition = Lower(*node.children[0]);
    if (const std::optional<uint64_t> holds = builder_.ConstantOf(condition)) {
      return Lower(*node.children[*holds != 0 ? 1 : 2]);
    }
    Register values[2];
    Instructions arms[2];
    for (int i = 0; i < 2; ++i) {
      builder_.Open();
      values[i] = Lower(*node.children[i + 1]);
      arms[i] = builder_.Close();
    }
    if (IsCheapAndHarmless(arms[0]) && IsCheapAndHarmless(arms[1])) {
      for (Instructions& arm : arms) builder_.Append(std::move(arm));
      return builder_.Select(condition, values[0], values[1]);
    }
    const Register result = builder_.NewVariable(*node.type);
    for (int i = 0; i < 2; ++i) {
      Instruction& assign = arms[i].emplace_back();
      assign.kind = Kind::kAssign;
      assign.result = result;
      assign.operands = {values[i]};
    }
    builder_.If(condition, std::move(arms[0]), std::move(arms[1]));
    return result;
  }

  ABSL_ATTRIBUTE_NOINLINE Register Assign(const Node& node) {
    const Place place = Locate(*node.children[0]);
    const Register old = node.kind == Node::kAssign ? kNoValue : storage_.Load(place);
    // `kOldValue` is the first thing that the new value evaluates, so nothing can come between.
    old_value_ = old;
    const Register value = Lower(*node.children[1]);
    storage_.Store(place, value);
    return node.kind == Node::kPostfix ? old : value;
  }

  ABSL_ATTRIBUTE_NOINLINE Register Call(const Node& node) {
    const Function& function = *node.symbol->function;
    // An argument may call the same function, so no parameter is bound until all are known.
    std::vector<Place> arguments(node.children.size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Symbol& parameter = *function.parameters[i];
      arguments[i] = parameter.is_alias ? Locate(*node.children[i])
                                        : storage_.NewScalar(parameter, Lower(*node.children[i]));
    }
    if (function.linked != nullptr) {
      Link(*function.linked, arguments, program_, builder_);
      return kNoValue;
    }
    for (size_t i = 0; i < arguments.size(); ++i) places_[function.parameters[i]] = arguments[i];
    call_line_ = LineOf(node);
    return Inline(function);
  }

  Register Inline(const Function& function) {
    if (function.last_value != nullptr) {
      Lower(*function.body);
      return Lower(*function.last_value);
    }
    const Exits outer = exits_;
    exits_.function = NewLabel(*function.body);
    if (function.result) exits_.result = builder_.NewVariable(*function.result);
    builder_.Open();
    Lower(*function.body);
    builder_.Enclose(Kind::kBlock, exits_.function);
    return std::exchange(exits_, outer).result;
  }

  ABSL_ATTRIBUTE_NOINLINE void Declare(const Node& node) {
    const Symbol& symbol = *node.symbol;
    const bool is_output = symbol.kind == Symbol::kOutput;
    if (symbol.shape.empty() && !node.children.empty()) {
      const Register value = Lower(*node.children[0]);
      if (is_output) return storage_.Store(places_.at(&symbol), value);
      places_[&symbol] = storage_.NewScalar(symbol, value);
      return;
    }
    if (!is_output) places_[&symbol] = NewZero(symbol);
    Place place = places_.at(&symbol);
    for (const Node* element : node.children) {
      const Register value = Lower(*element);
      place.position = builder_.Constant(Type::kUint32, element->bits);
      if (builder_.ConstantOf(value) != 0) storage_.Store(place, value);
    }
  }

  ABSL_ATTRIBUTE_NOINLINE void If(const Node& node) {
    const Register condition = Lower(*node.children[0]);
    if (const std::optional<uint64_t> holds = builder_.ConstantOf(condition)) {
      const size_t taken = *holds != 0 ? 1 : 2;
      if (taken < node.children.size()) Lower(*node.children[taken]);
      return;
    }
    Instructions branches[2];
    for (size_t i = 1; i < node.children.size(); ++i) {
      builder_.Open();
      Lower(*node.children[i]);
      branches[i - 1] = builder_.Close();
    }
    builder_.If(condition, std::move(branches[0]), std::move(branches[1]));
  }

  ABSL_ATTRIBUTE_NOINLINE void Leave(uint32_t label) { builder_.EmitEffect(Kind::kLeave, label); }

  ABSL_ATTRIBUTE_NOINLINE void LeaveLoopUnless(Register condition) {
    builder_.Open();
    Leave(exits_.loop);
    builder_.If(condition, {}, builder_.Close());
  }

  ABSL_ATTRIBUTE_NOINLINE void Loop(const Node& node) {
    const Exits outer = exits_;
    exits_.loop = NewLabel(node);
    exits_.pass = NewLabel(node);
    const bool tests_first = node.kind == Node::kWhile;
    builder_.Open();
    if (tests_first) LeaveLoopUnless(Lower(*node.children[0]));
    builder_.Open();
    Lower(*node.children[tests_first ? 2 : 0]);
    builder_.Enclose(Kind::kBlock, exits_.pass);
    const Register last = Lower(*node.children[1]);
    if (!tests_first) LeaveLoopUnless(last);
    builder_.Enclose(Kind::kLoop, exits_.loop);
    exits_ = outer;
  }

  Program& program_;
  Builder builder_;
  Storage storage_;
  std::map<const Symbol*, Place> places_;
  Exits exits_;
  int call_line_ = 1;
  Register old_value_ = kNoValue;
};

}  // namespace

Program Lower(const TypedTree& tree, const Setting& setting) {
  Program program;
  Lowering(program, setting).LowerProgram(tree);
  return program;
}

}  // namespace variate::program
