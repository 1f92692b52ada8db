#include "tests/kernels/program/reference.h"

#include <cmath>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/numeric/int128.h"
#include "variate/draws.h"

namespace variate::program::model {
namespace {

struct Value {
  Type type = Type::kInt32;
  uint64_t bits = 0;
};

struct Failure {
  int line;
};

template <typename T>
Value ValueOf(T x) {
  if constexpr (Real<T>) {
    if (std::isnan(x)) x = BitCast<T>(Format<T>::kNanBits);
  }
  return {kTypeOf<T>, ToBits(x)};
}

template <typename To>
To As(Value value) {
  return VisitType(value.type, [&]<typename From>(From) -> To {
    const From x = FromBits<From>(value.bits);
    if constexpr (Real<From> && !Real<To> && !kSame<To, bool>) {
      using Limits = std::numeric_limits<To>;
      if (std::isnan(x)) return 0;
      if (x <= static_cast<long double>(Limits::min())) return Limits::min();
      if (x >= static_cast<long double>(Limits::max())) return Limits::max();
    }
    return static_cast<To>(x);
  });
}

Value Convert(Value value, Type type) {
  return VisitType(type, [&]<typename T>(T) { return ValueOf(As<T>(value)); });
}

// Absent for an integer division by zero.
template <typename T>
std::optional<Value> Calculate(std::string_view symbol, T a, T b) {
  if (symbol == "==") return ValueOf(a == b);
  if (symbol == "!=") return ValueOf(a != b);
  if (symbol == "<") return ValueOf(a < b);
  if (symbol == "<=") return ValueOf(a <= b);
  if (symbol == ">") return ValueOf(a > b);
  if (symbol == ">=") return ValueOf(a >= b);
  if constexpr (Real<T>) {
    return ValueOf(symbol == "+" ? a + b : symbol == "-" ? a - b : symbol == "*" ? a * b : a / b);
  } else {
    const absl::int128 x = a;
    const absl::int128 y = b;
    const auto wrap = [](absl::uint128 exact) {
      return ValueOf(static_cast<T>(absl::Uint128Low64(exact)));
    };
    const int count = b & (8 * sizeof(T) - 1);
    if (symbol == "+") return wrap(x + y);
    if (symbol == "-") return wrap(x - y);
    if (symbol == "*") return wrap(absl::uint128(x) * absl::uint128(y));
    if (symbol == "&") return wrap(x & y);
    if (symbol == "|") return wrap(x | y);
    if (symbol == "^") return wrap(x ^ y);
    if (symbol == "<<") return wrap(absl::uint128(x) << count);
    if (symbol == ">>") return wrap(x >> count);
    if (b == 0) return std::nullopt;
    return wrap(symbol == "/" ? x / y : x % y);
  }
}

// Absent if the draw fails.
template <typename Distribution, int kArity>
std::optional<Value> DrawFrom(Draws& draws, std::span<const Value> arguments) {
  const auto value = [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return draws(Distribution{As<ParameterOf<Distribution>>(arguments[kIndex])...});
  }(std::make_index_sequence<kArity>());
  if (draws.failed()) return std::nullopt;
  return ValueOf(value);
}

class Run {
 public:
  Run(const Model& model, const Address& address, int64_t row)
      : model_(model),
        offset_(address.offset),
        row_(row),
        draws_(address),
        cells_(model.variables.size()),
        views_(model.variables.size()) {
    for (size_t i = 0; i < views_.size(); ++i) Reset(i);
  }

  enum Flow { kNext, kBreak, kContinue, kReturn };

  // Throws `Failure`.
  Flow Execute(const std::vector<Statement>& list) {
    for (const Statement& statement : list) {
      if (const Flow flow = Execute(statement); flow != kNext) return flow;
    }
    return kNext;
  }

  const std::vector<uint64_t>& cells(size_t variable) const { return cells_[variable]; }

 private:
  struct View {
    std::span<uint64_t> cells;
    std::span<const uint32_t> shape;
  };

  void Reset(size_t number) {
    const Variable& variable = model_.variables[number];
    size_t count = 1;
    for (const uint32_t size : variable.shape) count *= size;
    cells_[number] = variable.values;
    cells_[number].resize(count);
    views_[number] = {cells_[number], variable.shape};
  }

  void Require(bool holds) const {
    if (!holds) throw Failure{line_};
  }

  Value Require(const std::optional<Value>& value) const {
    Require(value.has_value());
    return *value;
  }

  View Locate(const Expression& place) {
    View view = views_[place.number];
    for (const Expression& operand : place.operands) {
      const auto index = As<uint64_t>(Compute(operand));
      Require(index < view.shape[0]);
      const size_t stride = view.cells.size() / view.shape[0];
      view = {view.cells.subspan(index * stride, stride), view.shape.subspan(1)};
    }
    return view;
  }

  Value Combine(std::string_view symbol, const Expression& left, Value a, const Expression& right,
                Value b) const {
    const Type type = SumType(left, symbol == "<<" || symbol == ">>" ? left : right);
    return Require(VisitDtype(
        DtypeOf(type), [&]<typename T>(T) { return Calculate(symbol, As<T>(a), As<T>(b)); }));
  }

  Value Change(const Expression& e) {
    uint64_t& cell = Locate(e.operands[0]).cells[0];
    const Value old = {e.type, cell};
    const Expression one = {.number = 1};
    const Expression& right = e.kind == Expression::kIncrement ? one : e.operands[1];
    Value value = Compute(right);
    const std::string symbol = e.text.substr(0, e.text.size() - 1);
    if (!symbol.empty()) value = Combine(symbol, e.operands[0], old, right, value);
    cell = Convert(value, e.type).bits;
    return e.kind == Expression::kIncrement && e.number == 1 ? old : Value{e.type, cell};
  }

  Value Prefix(const Expression& e) {
    const Value operand = Compute(e.operands[0]);
    if (e.text == "!") return ValueOf(!As<bool>(operand));
    if (e.text == "+") return Convert(operand, e.type);
    return Require(VisitDtype(DtypeOf(e.type), [&]<typename T>(T) {
      return Calculate(e.text == "-" ? "*" : "^", As<T>(operand), static_cast<T>(-1));
    }));
  }

  std::vector<Value> Arguments(const Expression& e) {
    std::vector<Value> values;
    values.reserve(e.operands.size());
    for (const Expression& operand : e.operands) values.push_back(Compute(operand));
    return values;
  }

  // The functions themselves have tests of their own.
  Value Math(const Expression& e) {
    Expression common;
    for (const Expression& operand : e.operands) common.type = SumType(common, operand);
    if (!Has(kOperations[e.number].types, common.type)) common.type = Type::kFloat64;
    std::vector<uint64_t> bits;
    for (const Value value : Arguments(e)) bits.push_back(Convert(value, common.type).bits);
    return {e.type, program::Evaluate(static_cast<Op>(e.number), common.type, bits)};
  }

  Value Draw(const Expression& e) {
    std::vector<Value> arguments = Arguments(e);
    const DrawForm& form = DrawForms()[e.number];
    if (form.name == "integers") {
      if (arguments.size() == 1) arguments.insert(arguments.begin(), {e.type, 0});
      Require(As<bool>(Combine("<", e, arguments[0], e, arguments[1])));
      arguments[1] = Combine("-", e, arguments[1], e, ValueOf(1));
    }
    while (arguments.size() < form.parameters.size()) {
      arguments.push_back(ValueOf(*form.parameters[arguments.size()].fallback));
    }
    std::optional<Value> value;
    uint64_t index = 0;
    ForEachForm([&]<typename Family>(const Family&, auto type) {
      if (index++ != e.number) return;
      value = DrawFrom<typename decltype(type)::type, Family::kArity>(draws_, arguments);
    });
    return Require(value);
  }

  Value Call(const Expression& e) {
    const Function& function = model_.functions[e.number];
    std::vector<uint64_t> copies(e.operands.size());
    std::vector<View> arguments;
    for (size_t i = 0; i < copies.size(); ++i) {
      const Variable& parameter = model_.variables[function.parameters[i]];
      if (parameter.role == Variable::kAlias) {
        arguments.push_back(Locate(e.operands[i]));
      } else {
        copies[i] = Convert(Compute(e.operands[i]), parameter.type).bits;
        arguments.push_back({{&copies[i], 1}, {}});
      }
    }
    for (size_t i = 0; i < copies.size(); ++i) views_[function.parameters[i]] = arguments[i];
    const int line = line_;
    Execute(function.body);
    line_ = line;
    return Convert(returned_, e.type);
  }

  Value Compute(const Expression& e) {
    switch (e.kind) {
      case Expression::kLiteral:
        return {e.type, e.number};
      case Expression::kPlace:
        return {e.type, Locate(e).cells[0]};
      case Expression::kLength:
        return ValueOf(int64_t{views_[e.number].shape[0]});
      case Expression::kRow:
        return ValueOf(row_);
      case Expression::kOffset:
        return ValueOf(offset_);
      case Expression::kPrefix:
        return Prefix(e);
      case Expression::kBinary: {
        const Value left = Compute(e.operands[0]);
        if (e.text == "&&") return ValueOf(As<bool>(left) && As<bool>(Compute(e.operands[1])));
        if (e.text == "||") return ValueOf(As<bool>(left) || As<bool>(Compute(e.operands[1])));
        return Combine(e.text, e.operands[0], left, e.operands[1], Compute(e.operands[1]));
      }
      case Expression::kConditional:
        return Convert(Compute(e.operands[As<bool>(Compute(e.operands[0])) ? 1 : 2]), e.type);
      case Expression::kCast:
        return Convert(Compute(e.operands[0]), e.type);
      case Expression::kAssignment:
      case Expression::kIncrement:
        return Change(e);
      case Expression::kMath:
        return Math(e);
      case Expression::kBitCast:
        return Convert({e.type, Compute(e.operands[0]).bits}, e.type);
      case Expression::kDraw:
        return Draw(e);
      case Expression::kCall:
        return Call(e);
      case Expression::kAssert:
        Require(As<bool>(Compute(e.operands[0])));
        break;
    }
    return {};
  }

  Value Compute(const Statement& statement, size_t expression) {
    line_ = statement.line;
    return Compute(statement.expressions[expression]);
  }

  Flow Loop(const Statement& loop) {
    Execute(loop.other);
    for (bool skips_test = loop.kind == Statement::kDoWhile;
         std::exchange(skips_test, false) || As<bool>(Compute(loop, 0));) {
      const Flow flow = Execute(loop.body);
      if (flow == kReturn) return flow;
      if (flow == kBreak) break;
      for (size_t i = 1; i < loop.expressions.size(); ++i) Compute(loop, i);
    }
    return kNext;
  }

  Flow Execute(const Statement& statement) {
    switch (statement.kind) {
      case Statement::kExpression:
        Compute(statement, 0);
        break;
      case Statement::kDeclare:
        Reset(statement.number);
        for (size_t i = 0; i < statement.expressions.size(); ++i) {
          cells_[statement.number][i] =
              Convert(Compute(statement, i), model_.variables[statement.number].type).bits;
        }
        break;
      case Statement::kIf:
        return Execute(As<bool>(Compute(statement, 0)) ? statement.body : statement.other);
      case Statement::kFor:
      case Statement::kWhile:
      case Statement::kDoWhile:
        return Loop(statement);
      case Statement::kEndless:
        throw Failure{statement.line};
      case Statement::kBreak:
        return kBreak;
      case Statement::kContinue:
        return kContinue;
      case Statement::kReturn:
        if (!statement.expressions.empty()) returned_ = Compute(statement, 0);
        return kReturn;
      case Statement::kDefine:
        break;
    }
    return kNext;
  }

  const Model& model_;
  uint64_t offset_;
  int64_t row_;
  Draws draws_;
  std::vector<std::vector<uint64_t>> cells_;
  std::vector<View> views_;
  Value returned_;
  int line_ = 0;
};

}  // namespace

Outcome Evaluate(const Model& model, const Address& first, uint64_t count) {
  std::vector<size_t> outputs;
  for (size_t i = 0; i < model.variables.size(); ++i) {
    if (model.variables[i].role == Variable::kOutput) outputs.push_back(i);
  }
  Outcome outcome;
  outcome.outputs.resize(outputs.size());
  for (uint64_t& row = outcome.good_runs; row < count; ++row) {
    Run run(model, Advance(first, row), row);
    try {
      run.Execute(model.body);
    } catch (const Failure& failure) {
      outcome.failing_line = failure.line;
      break;
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const std::vector<uint64_t>& cells = run.cells(outputs[i]);
      outcome.outputs[i].insert(outcome.outputs[i].end(), cells.begin(), cells.end());
    }
  }
  return outcome;
}

}  // namespace variate::program::model
