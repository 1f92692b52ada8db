#include "tests/kernels/program/model.h"

#include <algorithm>
#include <charconv>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace variate::program::model {
namespace {

// From the loosest to the tightest.
constexpr std::string_view kLevels[] = {"=", "?",     "||",        "&&",    "|",   "^",
                                        "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"};
constexpr int kPrefixLevel = std::size(kLevels);
constexpr int kTightest = kPrefixLevel + 1;

int LevelOf(const Expression& expression) {
  if (expression.kind == Expression::kAssignment) return 0;
  if (expression.kind == Expression::kConditional) return 1;
  if (expression.kind != Expression::kBinary) {
    const bool is_prefixed = expression.kind == Expression::kPrefix ||
                             expression.kind == Expression::kCast ||
                             expression.kind == Expression::kIncrement;
    return is_prefixed ? kPrefixLevel : kTightest;
  }
  for (int level = 0;; ++level) {
    for (const std::string_view symbol : absl::StrSplit(kLevels[level], ' ')) {
      if (symbol == expression.text) return level;
    }
  }
}

std::string SpellLiteral(Type type, uint64_t bits) {
  return VisitType(type, [&]<typename T>(T) -> std::string {
    const T value = FromBits<T>(bits);
    if constexpr (kSame<T, bool>) {
      return value ? "true" : "false";
    } else if constexpr (Real<T>) {
      char text[32];
      char* const end =
          std::to_chars(text, std::end(text), value, std::chars_format::scientific).ptr;
      return std::string(text, end) + (sizeof(T) == 4 ? "f" : "");
    } else {
      return absl::StrCat(value, Signed<T> ? "" : "u", sizeof(T) == 8 ? "l" : "");
    }
  });
}

class Printer {
 public:
  explicit Printer(Model& model) : model_(model) {}

  void Write(std::vector<Statement>& list) {
    for (Statement& statement : list) Write(statement);
  }

 private:
  // Takes each spelling in turn.
  std::string_view Spell(Type type) {
    static constexpr std::string_view kSpellings[kTypeCount][2] = {
        {"bool", "bool"},      {"float", "float"},   {"double", "double"},      {"int", "int32_t"},
        {"long", "long long"}, {"uint", "unsigned"}, {"ulong", "unsigned long"}};
    return kSpellings[static_cast<int>(type)][++spellings_ % 2];
  }

  std::string Join(std::span<const Expression> list, std::string_view separator = ", ") {
    return absl::StrJoin(list, separator,
                         [&](std::string* out, const Expression& item) { *out += Spell(item); });
  }

  std::string Spell(const Expression& e, int least_level = 0) {
    const int level = LevelOf(e);
    if (level < least_level) return "(" + Spell(e) + ")";
    const auto operand = [&](int i, int least) { return Spell(e.operands[i], least); };
    switch (e.kind) {
      case Expression::kLiteral:
        return SpellLiteral(e.type, e.number);
      case Expression::kPlace:
        return VariableName(e.number) +
               (e.operands.empty() ? "" : "[" + Join(e.operands, "][") + "]");
      case Expression::kLength:
        return "len(" + VariableName(e.number) + ")";
      case Expression::kRow:
        return "row";
      case Expression::kOffset:
        return "offset";
      case Expression::kPrefix:
        return e.text + " " + operand(0, level);
      case Expression::kBinary:
        return operand(0, level) + " " + e.text + " " + operand(1, level + 1);
      case Expression::kConditional:
        return operand(0, level + 1) + " ? " + operand(1, 0) + " : " + operand(2, level);
      case Expression::kCast:
        return absl::StrCat("(", Spell(e.type), ")", operand(0, level));
      case Expression::kAssignment:
        return operand(0, level) + " " + e.text + " " + operand(1, level);
      case Expression::kIncrement:
        return e.number == 1 ? operand(0, level) + e.text : e.text + operand(0, level);
      default:
        return e.text + "(" + Join(e.operands) + ")";
    }
  }

  std::string Declarator(size_t number) {
    static constexpr std::string_view kRoles[] = {"", "const ", "param ", "input ", "output ", ""};
    const Variable& variable = model_.variables[number];
    const bool is_reference = variable.role == Variable::kAlias && variable.shape.empty();
    std::string text = absl::StrCat(kRoles[variable.role], Spell(variable.type),
                                    is_reference ? "& " : " ", VariableName(number));
    for (size_t axis = 0; axis < variable.shape.size(); ++axis) {
      const bool is_open = variable.role == Variable::kAlias ||
                           (variable.role == Variable::kInput && (axis == 0 || number % 2 == 0));
      text += is_open ? "[]" : absl::StrCat("[", variable.shape[axis], "]");
    }
    if (variable.role == Variable::kParameter) {
      text += " = " + SpellLiteral(variable.type, variable.values[0]);
    }
    return text;
  }

  std::string Declaration(const Statement& statement) {
    const std::string head = Declarator(statement.number);
    if (statement.expressions.empty()) return head + ";";
    const std::string values = Join(statement.expressions);
    const bool is_array = !model_.variables[statement.number].shape.empty();
    return head + " = " + (is_array ? "{" + values + "}" : values) + ";";
  }

  int Line(const std::string& text) {
    model_.text += text + "\n";
    return ++lines_;
  }

  void Define(size_t number) {
    Function& function = model_.functions[number];
    const auto declare = [&](std::string* out, size_t parameter) { *out += Declarator(parameter); };
    Line(absl::StrCat(function.result ? Spell(*function.result) : "void", " f", number, "(",
                      absl::StrJoin(function.parameters, ", ", declare), ") {"));
    Write(function.body);
    Line("}");
  }

  void Write(Statement& statement) {
    const std::span<const Expression> expressions = statement.expressions;
    std::string head;
    statement.line = lines_ + 1;
    switch (statement.kind) {
      case Statement::kExpression:
      case Statement::kReturn:
        Line((statement.kind == Statement::kReturn ? "return " : "") + Join(expressions) + ";");
        return;
      case Statement::kDeclare:
        Line(Declaration(statement));
        return;
      case Statement::kBreak:
      case Statement::kContinue:
        Line(statement.kind == Statement::kBreak ? "break;" : "continue;");
        return;
      case Statement::kDefine:
        return Define(statement.number);
      case Statement::kIf:
      case Statement::kWhile:
        head = (statement.kind == Statement::kIf ? "if (" : "while (") + Join(expressions) + ")";
        break;
      case Statement::kFor:
        statement.other[0].line = statement.line;
        head = "for (" + Declaration(statement.other[0]) + " " + Spell(expressions[0]) + "; " +
               Join(expressions.subspan(1)) + ")";
        break;
      case Statement::kDoWhile:
        head = "do";
        break;
      case Statement::kEndless:
        head = "for (;;)";
        break;
    }
    Line(head + " {");
    Write(statement.body);
    if (statement.kind == Statement::kDoWhile) {
      statement.line = Line("} while (" + Join(expressions) + ");");
      return;
    }
    if (statement.kind == Statement::kIf && !statement.other.empty()) {
      Line("} else {");
      Write(statement.other);
    }
    Line("}");
  }

  Model& model_;
  int lines_ = 0;
  int spellings_ = 0;
};

}  // namespace

Type SumType(const Expression& a, const Expression& b) {
  if ((a.adapts && b.type == Type::kFloat32) || (b.adapts && a.type == Type::kFloat32)) {
    return Type::kFloat32;
  }
  return VisitType(a.type, [&](auto x) {
    return VisitType(b.type, [&](auto y) { return kTypeOf<decltype(x + y)>; });
  });
}

void Print(Model& model) { Printer(model).Write(model.body); }

}  // namespace variate::program::model
