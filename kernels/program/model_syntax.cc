#include "kernels/program/model_syntax.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace variate::program {
namespace {

using Shape = std::span<const std::optional<uint64_t>>;

constexpr std::string_view kDensitySuffix = "_lpdf";

// Empty unless the expression names an array, or a part of one.
Shape ShapeOf(const Expression& expression, const Scopes& scopes) {
  if (expression.kind == Expression::kIndex) {
    const Shape whole = ShapeOf(*expression.operands[0], scopes);
    return whole.empty() ? whole : whole.subspan(1);
  }
  const Symbol* symbol =
      expression.kind == Expression::kName ? scopes.Find(expression.text) : nullptr;
  return symbol == nullptr ? Shape() : Shape(symbol->shape);
}

// Whether the expression names only constants, data and Variate's own functions.
bool IsFixed(const Expression& expression, const Scopes& scopes) {
  const bool names = expression.kind == Expression::kName || expression.kind == Expression::kCall;
  const Symbol* symbol = names ? scopes.Find(expression.text) : nullptr;
  const bool varies = symbol != nullptr && symbol->kind != Symbol::kConstant &&
                      symbol->kind != Symbol::kInput && symbol->at.line != kInPrelude.line;
  return !varies && std::ranges::all_of(expression.operands, [&](const Expression* operand) {
    return IsFixed(*operand, scopes);
  });
}

std::string SpellShape(Shape shape) {
  std::string text;
  for (const auto& size : shape) absl::StrAppend(&text, "[", size ? absl::StrCat(*size) : "", "]");
  return text.empty() ? "one number" : text;
}

const Datum& Find(const Data& data, const Symbol& symbol) {
  const auto found = data.find(symbol.name);
  if (found == data.end()) {
    const auto name = [](std::string* text, const auto& each) { *text += each.first; };
    Fail(symbol.at, "the data have no '", symbol.name, "'; they have ",
         data.empty() ? "nothing" : absl::StrJoin(data, ", ", name).substr(0, 300));
  }
  const std::vector<std::optional<uint64_t>> given(found->second.shape.begin(),
                                                   found->second.shape.end());
  const auto fits = [](const auto& wanted, const auto& size) { return !wanted || wanted == size; };
  if (!std::ranges::equal(symbol.shape, given, fits)) {
    Fail(symbol.at, "'", symbol.name, "' is declared as ", SpellShape(symbol.shape),
         ", but the data have ", SpellShape(given));
  }
  return found->second;
}

}  // namespace

void BindParameter(const Data& data, Symbol& symbol) {
  symbol.is_const = true;
  symbol.kind = Symbol::kConstant;
  if (symbol.value && !data.contains(symbol.name)) return;
  const double number = Find(data, symbol).number;
  symbol.value = EvaluateCast(symbol.type, Type::kFloat64, ToBits(number));
  if (!Has(kReals, symbol.type) &&
      FromBits<double>(EvaluateCast(Type::kFloat64, symbol.type, *symbol.value)) != number) {
    Fail(symbol.at, "'", symbol.name, "' is given as ", number, ", which is no ",
         NameOf(symbol.type));
  }
}

void BindInput(const Data& data, Symbol& symbol) {
  const Datum& datum = Find(data, symbol);
  const Type stored = datum.stored.value_or(symbol.type);
  const bool converts =
      Has(kReals, symbol.type) || (stored == Type::kInt32 && symbol.type == Type::kInt64);
  if (stored != symbol.type && !converts) {
    Fail(symbol.at, "'", symbol.name, "' is declared as ", NameOf(symbol.type),
         ", but its array holds ", NameOf(stored), " values");
  }
  symbol.shape.assign(datum.shape.begin(), datum.shape.end());
}

const Expression* ModelSyntax::Make(Expression::Kind kind, std::string text,
                                    std::vector<const Expression*> operands) {
  return &made_.expressions.emplace_back(kind, at_, texts_.emplace_back(std::move(text)),
                                         std::move(operands));
}

const Expression& ModelSyntax::Unknown(const Declaration& declaration, const Symbol& symbol) {
  at_ = symbol.at;
  const size_t rank = symbol.shape.size();
  if (rank > 2) Fail(at_, "an unknown may have at most 2 axes");
  if (!declaration.constraint.empty() && (rank == 0 || declaration.initializer != nullptr)) {
    Fail(at_, "'", declaration.constraint, "' is for an array without a starting value");
  }
  if (declaration.constraint == "simplex" && !declaration.bounds.empty()) {
    Fail(at_, "a simplex has no other bounds");
  }
  const uint64_t first = unknowns_;
  unknowns_ += symbol.numbers();
  if (unknowns_ > kMaxUnknowns) {
    Fail(at_, "with '", symbol.name, "', the unknowns have ", unknowns_,
         " numbers, and the limit is ", kMaxUnknowns);
  }
  const bool is_bounded = !declaration.bounds.empty();
  // The transform is centred on the start, and would have no value where a bound passes it.
  if (is_bounded && declaration.initializer != nullptr) {
    for (const Expression* each :
         {declaration.bounds[0], declaration.bounds[1], declaration.initializer}) {
      if (IsFixed(*each, scopes_)) continue;
      Fail(each->at, "'", symbol.name,
           "' has a starting value and bounds, so all three may use only constants and data; leave "
           "the starting value out");
    }
  }
  return *Make(
      Expression::kCall,
      absl::StrCat("__", declaration.constraint.empty() ? "free" : declaration.constraint, rank),
      {Make(Expression::kName, std::string(symbol.name)),
       Make(Expression::kNumber, absl::StrCat(first)),
       is_bounded ? declaration.bounds[0] : Make(Expression::kName, "__no_low"),
       is_bounded ? declaration.bounds[1] : Make(Expression::kName, "__no_high"),
       declaration.initializer ? declaration.initializer : Make(Expression::kName, "__no_start")});
}

const Statement& ModelSyntax::Distributed(const Statement& statement) {
  const Expression& call = *statement.expressions[1];
  at_ = call.at;
  if (call.kind != Expression::kCall) Fail(at_, "a density follows '~', as in y ~ normal(0, 1)");
  const Symbol* density = scopes_.Find(absl::StrCat(call.text, kDensitySuffix));
  if (density == nullptr || density->kind != Symbol::kFunction) {
    std::vector<std::string_view> names;
    for (std::string_view name : scopes_.FunctionNames()) {
      if (absl::ConsumeSuffix(&name, kDensitySuffix)) names.push_back(name);
    }
    Fail(at_, "unknown density '", call.text, "'; define a function ", call.text, kDensitySuffix,
         ", or use one of ", absl::StrJoin(names, ", "));
  }
  std::vector<const Expression*> arguments = {statement.expressions[0]};
  arguments.insert(arguments.end(), call.operands.begin(), call.operands.end());
  const std::vector<const Symbol*>& parameters = density->function->parameters;
  if (arguments.size() != parameters.size()) {
    const auto name = [](std::string* text, const Symbol* each) { *text += each->name; };
    Fail(at_, "'", call.text, "' has ", call.operands.size(), " arguments here, but its density ",
         "takes the value and then the rest of (", absl::StrJoin(parameters, ", ", name), ")");
  }
  return ForEachElement(*density, std::move(arguments));
}

const Statement& ModelSyntax::ForEachElement(const Symbol& density,
                                             std::vector<const Expression*> arguments) {
  const auto spare_axes = [&](size_t i) {
    return std::ssize(ShapeOf(*arguments[i], scopes_)) -
           std::ssize(density.function->parameters[i]->shape);
  };
  const auto simple = [&](const Expression* expression) {
    return &made_.statements.emplace_back(Statement::kExpressions, at_, std::vector{expression});
  };
  const ptrdiff_t axes = spare_axes(0);
  if (axes <= 0) {
    return *simple(Make(Expression::kCall, "__add",
                        {Make(Expression::kCall, std::string(density.name), arguments)}));
  }
  const Expression* counter = Make(Expression::kName, absl::StrCat("__element", axes));
  const Expression* length = Make(Expression::kCall, "len", {arguments[0]});
  const std::optional<uint64_t> size = ShapeOf(*arguments[0], scopes_)[0];
  std::vector<const Expression*> elements = arguments;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (spare_axes(i) != axes) continue;
    const std::optional<uint64_t> own = ShapeOf(*arguments[i], scopes_)[0];
    if (size && own && own != size) {
      Fail(arguments[i]->at, "this array has ", *own, " elements, but the one before '~' has ",
           *size);
    }
    elements[i] = Make(Expression::kIndex, "[", {arguments[i], counter});
  }
  Statement& first = made_.statements.emplace_back(Statement::kDeclarations, at_);
  Declaration& declaration = first.declarations.emplace_back();
  declaration.type = "int";
  declaration.name = counter->text;
  declaration.at = at_;
  const Statement& body = ForEachElement(density, std::move(elements));
  Statement& loop = made_.statements.emplace_back(Statement::kFor, at_);
  loop.expressions = {Make(Expression::kBinary, "<", {counter, length})};
  loop.children = {&first, simple(Make(Expression::kPrefix, "++", {counter})), &body};
  return loop;
}

}  // namespace variate::program
