#include "kernels/program/parser.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "kernels/program/token_reader.h"

namespace variate::program {
namespace {

// C's precedence: higher binds more tightly, and 0 is no binary operator.
int PrecedenceOf(std::string_view text) {
  static constexpr std::pair<std::string_view, int> kOperators[] = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {"<=", 7}, {">", 7},  {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  for (const auto& [symbol, precedence] : kOperators) {
    if (symbol == text) return precedence;
  }
  return 0;
}

bool IsAssignment(std::string_view text) { return text.ends_with('=') && PrecedenceOf(text) == 0; }

class ExpressionParser {
 public:
  ExpressionParser(TokenReader& reader, SyntaxTree& tree) : reader_(reader), tree_(tree) {}

  const Expression* Parse() {
    const TokenReader::Level level(reader_);
    const Expression* left = ParseBinary(1);
    if (IsAssignment(reader_.Peek().text)) {
      const Token& token = reader_.Take();
      return Make(Expression::kAssignment, token, {left, Parse()});
    }
    if (!reader_.At("?")) return left;
    const Token& token = reader_.Take();
    const Expression* chosen = Parse();
    reader_.Expect(":");
    return Make(Expression::kConditional, token, {left, chosen, Parse()});
  }

  const Expression* ParseInitializer() {
    if (!reader_.At("{")) return Parse();
    const TokenReader::Level level(reader_);
    Expression* list = Make(Expression::kList, reader_.Take(), {});
    while (!reader_.At("}")) {
      Adopt(*list, ParseInitializer());
      if (!reader_.Accept(",")) break;
    }
    reader_.Expect("}");
    return list;
  }

  // A model's `target += term` or `target -= term`, as a call of the prelude.
  const Expression* ParseTerm() {
    const Position at = reader_.Take().at;
    const Token sign = {Token::kSymbol, reader_.Take().text.substr(0, 1), at};
    return Make(Expression::kCall, {Token::kWord, "__add", at},
                {Make(Expression::kPrefix, sign, {Parse()})});
  }

  // What follows a '['.
  const Expression* ParseSubscript() {
    const Expression* subscript = Parse();
    if (reader_.At(",")) Fail(reader_.Peek().at, "each axis has its own brackets, as in a[i][j]");
    reader_.Expect("]");
    return subscript;
  }

 private:
  Expression* Make(Expression::Kind kind, const Token& token,
                   std::initializer_list<const Expression*> operands) {
    Expression& made = tree_.expressions.emplace_back();
    made.kind = kind;
    made.at = token.at;
    made.text = token.text;
    for (const Expression* operand : operands) Adopt(made, operand);
    return &made;
  }

  void Adopt(Expression& parent, const Expression* operand) {
    parent.operands.push_back(operand);
    parent.height = std::max(parent.height, operand->height + 1);
    reader_.CheckNesting(parent.height, parent.at);
  }

  const Expression* ParseBinary(int least_precedence) {
    const Expression* left = ParsePrefixed();
    while (PrecedenceOf(reader_.Peek().text) >= least_precedence) {
      const TokenReader::Level level(reader_);
      const Token& token = reader_.Take();
      left = Make(Expression::kBinary, token, {left, ParseBinary(PrecedenceOf(token.text) + 1)});
    }
    return left;
  }

  // Tells "(float)x" from "(float(x) + 1)".
  bool AtCast() const {
    if (!reader_.At("(") || !reader_.AtType(1)) return false;
    return reader_.Peek(2).text != "(";
  }

  Expression* StartCast() {
    Expression* cast = Make(Expression::kCast, reader_.Peek(), {});
    cast->text = reader_.TakeType();
    return cast;
  }

  const Expression* ParsePrefixed() {
    if (reader_.At("*") || reader_.At("&")) {
      Fail(reader_.Peek().at, "there are no pointers; a function changes its caller's variable ",
           "through a parameter such as 'float& x', and is called as f(x)");
    }
    static constexpr std::string_view kPrefixes[] = {"+", "-", "!", "~", "++", "--"};
    Expression* made = nullptr;
    if (std::ranges::count(kPrefixes, reader_.Peek().text) > 0) {
      made = Make(Expression::kPrefix, reader_.Take(), {});
    } else if (AtCast()) {
      reader_.Take();
      made = StartCast();
      reader_.Expect(")");
    } else {
      return ParseSuffixed();
    }
    const TokenReader::Level level(reader_);
    Adopt(*made, ParsePrefixed());
    return made;
  }

  const Expression* ParseSuffixed() {
    const Expression* left = ParsePrimary();
    while (true) {
      if (reader_.At("[")) {
        const Token& token = reader_.Take();
        left = Make(Expression::kIndex, token, {left, ParseSubscript()});
      } else if (reader_.At("++") || reader_.At("--")) {
        left = Make(Expression::kPostfix, reader_.Take(), {left});
      } else {
        return left;
      }
    }
  }

  const Expression* ParseParenthesized() {
    reader_.Expect("(");
    const Expression* inner = Parse();
    reader_.Expect(")");
    return inner;
  }

  const Expression* ParsePrimary() {
    if (reader_.Peek().kind == Token::kNumber) return Make(Expression::kNumber, reader_.Take(), {});
    if (reader_.At("(")) return ParseParenthesized();
    if (reader_.AtType() && reader_.Peek(1).text == "(") {
      Expression* cast = StartCast();
      Adopt(*cast, ParseParenthesized());
      return cast;
    }
    const Token& name = reader_.TakeName("a value");
    if (!reader_.Accept("(")) return Make(Expression::kName, name, {});
    Expression* call = Make(Expression::kCall, name, {});
    if (reader_.Accept(")")) return call;
    do {
      Adopt(*call, Parse());
    } while (reader_.Accept(","));
    reader_.Expect(")");
    return call;
  }

  TokenReader& reader_;
  SyntaxTree& tree_;
};

class StatementParser {
 public:
  StatementParser(TokenReader& reader, SyntaxTree& tree, bool is_model)
      : reader_(reader), tree_(tree), expressions_(reader, tree), is_model_(is_model) {}

  const Statement* Parse() {
    const TokenReader::Level level(reader_);
    Statement& statement = Start();
    if (reader_.At("{")) {
      ParseBraces(statement);
    } else if (reader_.Accept("if")) {
      statement.kind = Statement::kIf;
      ParseCondition(statement);
      statement.children.push_back(Parse());
      if (reader_.Accept("else")) statement.children.push_back(Parse());
    } else if (reader_.Accept("for")) {
      ParseFor(statement);
    } else if (reader_.Accept("while")) {
      statement.kind = Statement::kFor;
      ParseCondition(statement);
      statement.children = {&Start(), &Start(), Parse()};
    } else if (reader_.Accept("do")) {
      statement.kind = Statement::kDoWhile;
      statement.children.push_back(Parse());
      reader_.Expect("while");
      ParseCondition(statement);
      reader_.Expect(";");
    } else if (AtDeclaration()) {
      ParseDeclarations(statement);
    } else {
      ParseSimple(statement);
    }
    return &statement;
  }

 private:
  // An empty block, until it is given another kind.
  Statement& Start() {
    Statement& statement = tree_.statements.emplace_back();
    statement.at = reader_.Peek().at;
    return statement;
  }

  void ParseBraces(Statement& statement) {
    const Position open = reader_.Peek().at;
    reader_.Expect("{");
    while (!reader_.Accept("}")) {
      if (reader_.Peek().kind == Token::kEnd) Fail(open, "this '{' is never closed with '}'");
      statement.children.push_back(Parse());
    }
  }

  void ParseCondition(Statement& statement) {
    reader_.Expect("(");
    statement.expressions.push_back(expressions_.Parse());
    reader_.Expect(")");
  }

  void ParseClause(Statement& clause, std::string_view end) {
    clause.kind = Statement::kExpressions;
    if (reader_.Accept(end)) return;
    do {
      clause.expressions.push_back(expressions_.Parse());
    } while (reader_.Accept(","));
    reader_.Expect(end);
  }

  void ParseFor(Statement& loop) {
    loop.kind = Statement::kFor;
    reader_.Expect("(");
    Statement& first = Start();
    if (AtDeclaration()) {
      ParseDeclarations(first);
    } else {
      ParseClause(first, ";");
    }
    if (!reader_.At(";")) loop.expressions.push_back(expressions_.Parse());
    reader_.Expect(";");
    Statement& third = Start();
    ParseClause(third, ")");
    loop.children = {&first, &third, Parse()};
  }

  void ParseSimple(Statement& statement) {
    const Token& first = reader_.Peek();
    if (first.text == "else") Fail(first.at, "this 'else' follows no 'if'; are braces missing?");
    if (first.text == "}") Fail(first.at, "expected a statement before this '}', or a '{' for it");
    if (reader_.Accept("break")) {
      statement.kind = Statement::kBreak;
    } else if (reader_.Accept("continue")) {
      statement.kind = Statement::kContinue;
    } else if (is_model_ && reader_.At("target") &&
               (reader_.Peek(1).text == "+=" || reader_.Peek(1).text == "-=")) {
      statement.kind = Statement::kExpressions;
      statement.expressions.push_back(expressions_.ParseTerm());
    } else {
      statement.kind = reader_.Accept("return") ? Statement::kReturn : Statement::kExpressions;
      if (!reader_.At(";")) statement.expressions.push_back(expressions_.Parse());
    }
    if (is_model_ && statement.kind == Statement::kExpressions && reader_.Accept("~")) {
      statement.kind = Statement::kDistributed;
      statement.expressions.push_back(expressions_.Parse());
    }
    const Token& next = reader_.Peek();
    if (first.text == "unknown" && !is_model_ && reader_.AtType()) {
      Fail(first.at, "only a model has unknowns; sample it by MCMC");
    }
    if (&next == &first + 1 && statement.kind == Statement::kExpressions &&
        next.kind == Token::kWord && next.at.line == first.at.line) {
      Fail(first.at, "'", first.text, "' is no type; use ", kTypeList);
    }
    if (next.text == ",") Fail(next.at, "only a 'for' has the comma operator; write ';'");
    reader_.Expect(";");
  }

  bool AtDeclaration() const {
    if (reader_.AtType()) return reader_.Peek(1).text != "(";
    return reader_.At("const") || reader_.At("param") || reader_.At("input") ||
           reader_.At("output") || (is_model_ && reader_.At("unknown"));
  }

  // All that comes before the first name.
  Declaration ParseSpecifiers() {
    Declaration shared;
    if (reader_.Accept("param")) {
      shared.role = Declaration::kParameter;
    } else if (reader_.Accept("input")) {
      shared.role = Declaration::kInput;
    } else if (reader_.Accept("output")) {
      shared.role = Declaration::kOutput;
    } else if (is_model_ && reader_.Accept("unknown")) {
      shared.role = Declaration::kUnknown;
    }
    shared.is_const = reader_.Accept("const");
    shared.type = reader_.TakeType();
    if (reader_.Accept("const")) shared.is_const = true;
    return shared;
  }

  void ParseDeclarator(Declaration& declaration) {
    declaration.is_reference = reader_.Accept("&");
    const Token& name = reader_.TakeName("a name");
    declaration.name = name.text;
    declaration.at = name.at;
    while (reader_.Accept("[")) {
      declaration.sizes.push_back(reader_.Accept("]") ? nullptr : expressions_.ParseSubscript());
    }
  }

  void ParseConstraints(Declaration& unknown) {
    if (reader_.Accept("in")) {
      for (const std::string_view before : {"(", ","}) {
        reader_.Expect(before);
        unknown.bounds.push_back(expressions_.Parse());
      }
      reader_.Expect(")");
    }
    if (reader_.At("ordered") || reader_.At("simplex")) unknown.constraint = reader_.Take().text;
    if (!reader_.At(",") && !reader_.At(";") && !reader_.At("=")) {
      reader_.FailExpecting("';', or a constraint such as 'in (0, inf)', 'ordered' or 'simplex',");
    }
  }

  // Out of line, like `ParseParameters`, to keep its locals out of the frames of nested statements.
  ABSL_ATTRIBUTE_NOINLINE void ParseDeclarations(Statement& statement) {
    statement.kind = Statement::kDeclarations;
    const Declaration shared = ParseSpecifiers();
    do {
      Declaration& declaration = statement.declarations.emplace_back(shared);
      ParseDeclarator(declaration);
      if (reader_.At("(") && statement.declarations.size() == 1) return ParseFunction(statement);
      if (shared.role == Declaration::kUnknown) ParseConstraints(declaration);
      if (reader_.Accept("=")) declaration.initializer = expressions_.ParseInitializer();
    } while (reader_.Accept(","));
    reader_.Expect(";");
  }

  ABSL_ATTRIBUTE_NOINLINE void ParseParameters(Statement& function) {
    reader_.Expect("(");
    if (reader_.At("void") && reader_.Peek(1).text == ")") reader_.Take();
    if (reader_.Accept(")")) return;
    do {
      ParseDeclarator(function.declarations.emplace_back(ParseSpecifiers()));
    } while (reader_.Accept(","));
    reader_.Expect(")");
  }

  void ParseFunction(Statement& function) {
    function.kind = Statement::kFunction;
    if (function.declarations[0].name == "main") {
      Fail(function.declarations[0].at,
           "there is no main; write its statements at the top level, where they are one run");
    }
    ParseParameters(function);
    if (reader_.At(";")) {
      Fail(reader_.Peek().at, "there are no prototypes; define the function before its first use");
    }
    ParseBraces(function);
  }

  TokenReader& reader_;
  SyntaxTree& tree_;
  ExpressionParser expressions_;
  const bool is_model_;
};

}  // namespace

SyntaxTree Parse(std::span<const Token> tokens, bool is_model) {
  SyntaxTree tree;
  TokenReader reader(tokens);
  StatementParser parser(reader, tree, is_model);
  while (reader.Peek().kind != Token::kEnd) tree.top_level.push_back(parser.Parse());
  return tree;
}

}  // namespace variate::program
