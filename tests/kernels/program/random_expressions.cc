#include "tests/kernels/program/random_expressions.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace variate::program::model {
namespace {

// Of a whole program or function. It keeps loops within the least step budget.
constexpr int kMaxWork = 6000;

Expression Make(Expression::Kind kind, Type type, std::string text, Expression first) {
  Expression made = {kind, type, std::move(text)};
  made.operands.push_back(std::move(first));
  return made;
}

Expression Conditional(Expression condition, Expression chosen, Expression other) {
  const Type type = chosen.type == other.type ? chosen.type : SumType(chosen, other);
  Expression made = Make(Expression::kConditional, type, "", std::move(condition));
  made.operands.push_back(std::move(chosen));
  made.operands.push_back(std::move(other));
  return made;
}

Expression Prefix(const std::string& symbol, Expression operand) {
  const Type type = symbol == "!" ? Type::kBool : SumType(operand, operand);
  const bool adapts = operand.adapts && symbol != "!";
  Expression made = Make(Expression::kPrefix, type, symbol, std::move(operand));
  made.adapts = adapts;
  return made;
}

bool IsReal(const Expression& expression) { return Has(kReals, expression.type); }

bool TakesReals(const std::string& symbol) {
  return symbol == "+" || symbol == "-" || symbol == "*" || symbol == "/" || symbol.empty();
}

// Without a cast, a literal that no float holds is an error beside a float.
Expression BesideAnything(Expression literal) {
  const auto value = std::bit_cast<double>(literal.number);
  if (!literal.adapts || value == 0 || std::isnormal(static_cast<float>(value))) return literal;
  return Cast(Type::kFloat64, std::move(literal));
}

}  // namespace

Expression Integer(int value) { return {.number = ToBits(value)}; }

Expression Binary(const std::string& symbol, Expression left, Expression right) {
  const bool is_shift = symbol == "<<" || symbol == ">>";
  const bool is_test = !is_shift && (symbol.find_first_of("<>=") != std::string::npos ||
                                     symbol == "&&" || symbol == "||");
  const Type type = is_test ? Type::kBool : SumType(left, is_shift ? left : right);
  Expression made = Make(Expression::kBinary, type, symbol, std::move(left));
  made.operands.push_back(std::move(right));
  return made;
}

Expression Cast(Type type, Expression value) {
  return Make(Expression::kCast, type, "", std::move(value));
}

Expression Assignment(const std::string& symbol, Expression place, Expression value) {
  const Type type = place.type;
  Expression made = Make(Expression::kAssignment, type, symbol, std::move(place));
  made.operands.push_back(std::move(value));
  return made;
}

Expression BitCastOf(Expression value) {
  const bool is_wide = SizeOf(DtypeOf(value.type)) == 8;
  if (IsReal(value)) {
    return Make(Expression::kBitCast, is_wide ? Type::kUint64 : Type::kUint32, "to_bits",
                std::move(value));
  }
  return Make(Expression::kBitCast, is_wide ? Type::kFloat64 : Type::kFloat32, "from_bits",
              Cast(is_wide ? Type::kUint64 : Type::kUint32, std::move(value)));
}

std::optional<size_t> RandomExpressions::AnyVariable(
    const std::function<bool(const Variable&)>& fits) {
  std::vector<size_t> found;
  for (const size_t variable : visible) {
    if (fits(model_.variables[variable])) found.push_back(variable);
  }
  if (found.empty()) return std::nullopt;
  // The latest are the likeliest to be a function's parameters or a loop's own.
  if (OneIn(2)) return found.rbegin()[Below(std::min<size_t>(found.size(), 3))];
  return found[Below(found.size())];
}

Expression RandomExpressions::Literal(Type type) {
  const uint64_t bits = VisitType(type, [&]<typename T>(T) {
    using Limits = std::numeric_limits<T>;
    if (OneIn(12)) return ToBits(Among<T>({0, 1, Limits::max()}));
    if constexpr (Real<T>) {
      return ToBits(OneIn(20) ? Limits::min() : static_cast<T>(Below(500)) / 100);
    } else {
      return ToBits(static_cast<T>((OneIn(4) ? engine_() : Below(40)) & Limits::max()));
    }
  });
  return {.type = type, .number = bits, .adapts = type == Type::kFloat64};
}

Expression RandomExpressions::Rarely() {
  return Binary("==", Binary("%", {Expression::kRow, Type::kInt64}, Integer(131)),
                Integer(30 + Below(100)));
}

Expression RandomExpressions::Spoiled(Expression safe, Expression harmful) {
  if (!OneIn(fault_odds)) return safe;
  return Conditional(Rarely(), std::move(harmful), std::move(safe));
}

Expression RandomExpressions::Index(size_t variable, size_t axis, int depth) {
  const uint32_t size = model_.variables[variable].shape[axis];
  if (size > 0 && OneIn(4)) return Integer(Below(size));
  // A counter is below 6, so in a smaller array it tests the proof of a check.
  if (!counters.empty() && OneIn(size >= 6 ? 2 : fault_odds)) {
    return Place(counters[Below(counters.size())], 0);
  }
  const Expression length =
      axis == 0 ? Expression{Expression::kLength, Type::kInt64, "", {}, variable} : Integer(size);
  Expression safe = Binary("%", Cast(Type::kUint32, Any(depth)), length);
  if (OneIn(2)) safe = Cast(Among({Type::kInt32, Type::kUint32, Type::kUint64}), std::move(safe));
  const Expression beyond_32_bits = {.type = Type::kInt64, .number = uint64_t{1} << 32};
  return Spoiled(std::move(safe), Among({length, Prefix("-", Integer(1)), beyond_32_bits}));
}

Expression RandomExpressions::Place(size_t variable, int depth, size_t axes_left) {
  Expression place = {Expression::kPlace, model_.variables[variable].type, "", {}, variable};
  for (size_t axis = 0; axis + axes_left < model_.variables[variable].shape.size(); ++axis) {
    place.operands.push_back(Index(variable, axis, depth));
  }
  return place;
}

Expression RandomExpressions::Leaf() {
  if (OneIn(10)) return {Expression::kRow, Type::kInt64};
  const std::optional<size_t> scalar = AnyVariable([](const Variable& variable) {
    return variable.shape.empty() && variable.role != Variable::kConst;
  });
  if (!scalar || OneIn(30)) return {Expression::kOffset, Type::kUint64};
  return Place(*scalar, 0);
}

Expression RandomExpressions::AnyOrLiteral(int depth) {
  if (!OneIn(3)) return Any(depth);
  const std::optional<size_t> constant =
      AnyVariable([](const Variable& variable) { return variable.role == Variable::kConst; });
  if (constant && OneIn(5)) return Place(*constant, 0);
  Expression literal = BesideAnything(Literal(AnyType()));
  if (OneIn(5)) return Prefix("-", std::move(literal));
  if (!OneIn(5)) return literal;
  const Expression other = BesideAnything(Literal(AnyType()));
  const bool has_cast = literal.kind == Expression::kCast || other.kind == Expression::kCast;
  Expression sum = Binary(Among({"+", "-", "*"}), std::move(literal), other);
  sum.adapts = sum.type == Type::kFloat64 && !has_cast;
  return sum;
}

Expression RandomExpressions::AnyInteger(int depth) {
  Expression value = Any(depth);
  if (!IsReal(value)) return value;
  if (OneIn(2)) return BitCastOf(std::move(value));
  return Cast(Among({Type::kInt32, Type::kInt64, Type::kUint32, Type::kUint64}), std::move(value));
}

Expression RandomExpressions::Condition(int depth) {
  if (OneIn(6)) return Any(depth);
  if (OneIn(3)) return Binary("&", AnyInteger(depth), Integer(1));
  if (depth > 0 && OneIn(3)) {
    Expression left = Condition(depth - 1);
    Expression right = Condition(depth - 1);
    return Binary(Among({"&&", "||"}), std::move(left), std::move(right));
  }
  Expression left = Any(depth);
  Expression right = AnyOrLiteral(depth);
  return Binary(Among({"<", "<=", ">", ">=", "==", "!="}), std::move(left), std::move(right));
}

Expression RandomExpressions::Operand(const std::string& symbol, const Expression& left,
                                      int depth) {
  if (symbol == "%" || (symbol == "/" && !IsReal(left))) {
    return Spoiled(Binary("|", AnyInteger(depth), Integer(1)), Integer(0));
  }
  if (TakesReals(symbol)) return AnyOrLiteral(depth);
  return OneIn(3) ? Integer(Below(70)) : AnyInteger(depth);
}

Expression RandomExpressions::Arithmetic(int depth) {
  const std::string symbol =
      Among({"+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "<<", ">>"});
  if (TakesReals(symbol) && symbol != "/" && OneIn(4)) {
    Expression left = AnyOrLiteral(depth);
    return Binary(symbol, std::move(left), Any(depth));
  }
  Expression left = TakesReals(symbol) ? Any(depth) : AnyInteger(depth);
  Expression right = Operand(symbol, left, depth);
  return Binary(symbol, std::move(left), std::move(right));
}

Expression RandomExpressions::Change(int depth) {
  const std::optional<size_t> target = AnyVariable(&Variable::is_writable);
  if (!target) return Leaf();
  Expression place = Place(*target, depth);
  if (OneIn(4)) {
    const Type type = place.type;
    Expression step = Make(Expression::kIncrement, type, Among({"++", "--"}), std::move(place));
    step.number = Below(2);
    return step;
  }
  std::string symbol = Among({"", "", "", "+", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>"});
  if (IsReal(place) && !TakesReals(symbol)) symbol = "+";
  Expression value = Operand(symbol, place, depth);
  return Assignment(symbol + "=", std::move(place), std::move(value));
}

Expression RandomExpressions::Math(int depth) {
  size_t index = 0;
  while (kOperations[index].function.empty()) index = Below(std::size(kOperations));
  const Operation& operation = kOperations[index];
  Expression call = {Expression::kMath, Type::kInt32, std::string(operation.function), {}, index};
  for (int i = 0; i < operation.arity; ++i) {
    call.operands.push_back(operation.types == kIntegers ? AnyInteger(depth) : Any(depth));
    call.type = SumType(call, call.operands.back());
  }
  if (!Has(operation.types, call.type)) call.type = Type::kFloat64;
  if (operation.result == Operation::kTruth) call.type = Type::kBool;
  return call;
}

Expression RandomExpressions::Draw(int depth) {
  const size_t index = Below(DrawForms().size());
  const DrawForm& form = DrawForms()[index];
  Expression draw = {Expression::kDraw, form.result, std::string(form.name), {}, index};
  const bool is_integers = form.name == "integers";
  if (!is_integers && SizeOf(DtypeOf(form.result)) == 4) draw.text += IsReal(draw) ? "f" : "32";
  for (size_t i = 0; i < form.parameters.size(); ++i) {
    if (form.parameters[i].fallback && form.name != "uniform" && OneIn(3)) break;
    // Each is above the one before, as bounds must be.
    Expression value = Integer(1 + 2 * i);
    if (OneIn(2)) value = Binary("+", std::move(value), Binary("&", AnyInteger(depth), Integer(1)));
    if (form.name == "poisson" && OneIn(2)) value = Binary("*", std::move(value), Integer(17));
    if (form.name == "zipf") value = Binary("+", std::move(value), Integer(1));
    if (form.parameters[i].name == "nsample") value = Binary("-", std::move(value), Integer(3));
    if (form.parameters[i].name == "p") {
      value = Binary("/", Cast(Type::kFloat64, std::move(value)), Integer(8));
    }
    if (i + 1 == form.parameters.size()) {
      value = Spoiled(std::move(value), is_integers ? Integer(0) : Prefix("-", Integer(1)));
    }
    draw.operands.push_back(is_integers ? Cast(form.result, std::move(value)) : std::move(value));
  }
  if (is_integers && OneIn(2)) draw.operands.erase(draw.operands.begin());
  return draw;
}

std::optional<Expression> RandomExpressions::Call(int depth, bool needs_value) {
  if (function_work.empty()) return std::nullopt;
  const size_t number = Below(function_work.size());
  const Function& function = model_.functions[number];
  if ((needs_value && !function.result) || work + repeats * function_work[number] > kMaxWork) {
    return std::nullopt;
  }
  work += repeats * function_work[number];
  Expression call = {Expression::kCall,
                     function.result.value_or(Type::kBool),
                     "f" + std::to_string(number),
                     {},
                     number};
  for (const size_t index : function.parameters) {
    const Variable& parameter = model_.variables[index];
    if (parameter.role != Variable::kAlias) {
      call.operands.push_back(AnyOrLiteral(depth));
      continue;
    }
    const std::optional<size_t> argument = AnyVariable([&](const Variable& variable) {
      return variable.type == parameter.type && variable.shape.size() >= parameter.shape.size() &&
             (variable.is_writable || !parameter.is_writable);
    });
    if (!argument) return std::nullopt;
    call.operands.push_back(Place(*argument, depth, parameter.shape.size()));
  }
  return call;
}

Expression RandomExpressions::Any(int depth) {
  work += repeats;
  if (depth-- <= 0) return Leaf();
  switch (Below(16)) {
    case 0:
      return Leaf();
    case 1:
    case 2: {
      const std::optional<size_t> array =
          AnyVariable([](const Variable& variable) { return !variable.shape.empty(); });
      return array ? Place(*array, depth) : Leaf();
    }
    case 3: {
      const std::string symbol = Among({"-", "+", "!", "~"});
      return Prefix(symbol, symbol == "~" ? AnyInteger(depth) : Any(depth));
    }
    case 4:
      return Condition(depth);
    case 5: {
      Expression condition = Condition(depth);
      Expression chosen = AnyOrLiteral(depth);
      return Conditional(std::move(condition), std::move(chosen), AnyOrLiteral(depth));
    }
    case 6: {
      Expression value = Any(depth);
      return OneIn(4) ? BitCastOf(std::move(value)) : Cast(AnyType(), std::move(value));
    }
    case 7:
    case 8:
      return Change(depth);
    case 9:
      return Math(depth);
    case 10:
      return Draw(depth);
    case 11:
      if (std::optional<Expression> call = Call(depth, true)) return *std::move(call);
      [[fallthrough]];
    default:
      return Arithmetic(depth);
  }
}

}  // namespace variate::program::model
