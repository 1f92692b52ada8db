#include "kernels/program/checker.h"

#include <algorithm>
#include <span>

#include "kernels/program/array_initializers.h"
#include "kernels/program/expression_checker.h"
#include "kernels/program/ir.h"
#include "kernels/program/model_syntax.h"
#include "kernels/program/scopes.h"

namespace variate::program {
namespace {

// Of an input's axis.
constexpr uint64_t kMaxStatedSize = uint64_t{1} << 40;

bool IsLoop(const Node& node) { return node.kind == Node::kWhile || node.kind == Node::kDoWhile; }

// Whether the statement has a `break` that leaves it.
bool Breaks(const Node* statement) {
  if (statement->kind == Node::kBreak) return true;
  return !IsLoop(*statement) && std::ranges::any_of(statement->children, Breaks);
}

// False only if the next statement cannot be reached.
bool MayComplete(const Node* statement) {
  const std::vector<const Node*>& children = statement->children;
  if (IsLoop(*statement)) {
    const Node* condition = children[statement->kind == Node::kWhile ? 0 : 1];
    return condition->kind != Node::kConstant || condition->bits == 0 ||
           std::ranges::any_of(children, Breaks);
  }
  if (statement->kind == Node::kIf) {
    return children.size() == 2 || MayComplete(children[1]) || MayComplete(children[2]);
  }
  if (statement->kind == Node::kSequence) return std::ranges::all_of(children, MayComplete);
  return statement->kind != Node::kReturn;
}

class Checker {
 public:
  Checker(TypedTree& tree, const Setting& setting)
      : tree_(tree), setting_(setting), expressions_(tree, scopes_), model_(scopes_) {}

  void CheckProgram(const SyntaxTree& prelude, const SyntaxTree& syntax) {
    Node* body = tree_.Make(Node::kSequence, {});
    for (const SyntaxTree* text : {&prelude, &syntax}) {
      scopes_.Open();
      if (text == &syntax) data_ = setting_.data;
      if (text == &prelude && setting_.linked != nullptr) {
        scopes_.Declare(tree_.Linked(*setting_.linked));
      }
      for (const Statement* statement : text->top_level) {
        if (statement->kind == Statement::kFunction) scopes_.Announce(statement->declarations[0]);
      }
      for (const Statement* statement : text->top_level) {
        if (statement->kind == Statement::kFunction) {
          Define(*statement);
        } else if (statement->kind == Statement::kDeclarations) {
          TypedTree::Adopt(*body, Declarations(*statement, /*is_top_level=*/true));
        } else {
          TypedTree::Adopt(*body, Check(*statement));
        }
      }
    }
    // A model's first symbol is its point.
    if (data_ != nullptr) tree_.symbols.front().shape = {model_.unknowns()};
    if (output_count_ == 0) {
      Fail({}, "the program has no output; declare one, as in 'output double y = normal();'");
    }
    tree_.main.body = body;
  }

 private:
  const Node* Check(const Statement& statement) {
    switch (statement.kind) {
      case Statement::kDeclarations:
        return Declarations(statement, /*is_top_level=*/false);
      case Statement::kFunction:
        Fail(statement.at, "a function must be defined at the top level; is a '}' missing above?");
      case Statement::kBreak:
      case Statement::kContinue:
        if (loop_depth_ == 0) Fail(statement.at, "there is no loop here; 'return' ends a run");
        return tree_.Make(statement.kind == Statement::kBreak ? Node::kBreak : Node::kContinue,
                          statement.at);
      case Statement::kReturn:
        return Return(statement);
      case Statement::kDistributed:
        return Check(model_.Distributed(statement));
      case Statement::kIf:
        return If(statement);
      case Statement::kFor:
        return For(statement);
      case Statement::kDoWhile: {
        Node* loop = tree_.Make(Node::kDoWhile, statement.at);
        TypedTree::Adopt(*loop, LoopBody(*statement.children[0]));
        TypedTree::Adopt(*loop, Condition(statement));
        return loop;
      }
      case Statement::kExpressions:
      case Statement::kBlock:
        break;
    }
    if (statement.expressions.size() == 1) return expressions_.Check(*statement.expressions[0]);
    Node* sequence = tree_.Make(Node::kSequence, statement.at);
    scopes_.Open();
    for (const Expression* expression : statement.expressions) {
      TypedTree::Adopt(*sequence, expressions_.Check(*expression));
    }
    for (const Statement* child : statement.children) TypedTree::Adopt(*sequence, Check(*child));
    scopes_.Close();
    return sequence;
  }

  const Node* Scoped(const Statement& statement) {
    scopes_.Open();
    const Node* node = Check(statement);
    scopes_.Close();
    return node;
  }

  const Node* Condition(const Statement& statement) {
    if (statement.expressions.empty()) return tree_.Constant(statement.at, Type::kBool, 1);
    return expressions_.Value(*statement.expressions[0], Type::kBool);
  }

  const Node* If(const Statement& statement) {
    Node* node = tree_.Make(Node::kIf, statement.at);
    TypedTree::Adopt(*node, Condition(statement));
    for (const Statement* branch : statement.children) TypedTree::Adopt(*node, Scoped(*branch));
    return node;
  }

  const Node* LoopBody(const Statement& body) {
    ++loop_depth_;
    const Node* node = Scoped(body);
    --loop_depth_;
    return node;
  }

  const Node* For(const Statement& statement) {
    Node* whole = tree_.Make(Node::kSequence, statement.at);
    Node* loop = tree_.Make(Node::kWhile, statement.at);
    scopes_.Open();
    TypedTree::Adopt(*whole, Check(*statement.children[0]));
    TypedTree::Adopt(*loop, Condition(statement));
    TypedTree::Adopt(*loop, Check(*statement.children[1]));
    TypedTree::Adopt(*loop, LoopBody(*statement.children[2]));
    scopes_.Close();
    TypedTree::Adopt(*whole, loop);
    return whole;
  }

  const Node* Return(const Statement& statement) {
    Node* node = tree_.Make(Node::kReturn, statement.at);
    const std::optional<Type> result = function_->result;
    ++return_count_;
    if (statement.expressions.empty()) {
      if (result) Fail(statement.at, "this function must return a value of type ", NameOf(*result));
    } else if (result) {
      TypedTree::Adopt(*node, expressions_.Value(*statement.expressions[0], *result));
    } else {
      Fail(statement.at, function_ == &tree_.main
                             ? "a run returns no value; assign it to an output, then 'return;'"
                             : "a void function returns no value");
    }
    return node;
  }

  Symbol& NewSymbol(const Declaration& declaration) {
    Symbol& symbol = tree_.symbols.emplace_back();
    symbol.name = declaration.name;
    symbol.at = declaration.at;
    symbol.is_const = declaration.is_const;
    return symbol;
  }

  Symbol& NewVariable(const Declaration& declaration) {
    const std::optional<Type> type = TypeNamed(declaration.type);
    if (!type) Fail(declaration.at, "only a function can be void");
    if (declaration.sizes.size() > kMaxRank) {
      Fail(declaration.at, "an array may have at most ", kMaxRank, " axes");
    }
    Symbol& symbol = NewSymbol(declaration);
    symbol.type = *type;
    for (const Expression* size : declaration.sizes) {
      symbol.shape.emplace_back();
      if (size == nullptr) continue;
      symbol.shape.back() =
          expressions_.IntegerConstant(*size, "an array's size", 1, kMaxStatedSize);
    }
    return symbol;
  }

  void Define(const Statement& definition) {
    for (const Declaration& declaration : definition.declarations) {
      if (declaration.role == Declaration::kPlain) continue;
      Fail(declaration.at, "a function and its parameters cannot be param, input or output");
    }
    const Declaration& head = definition.declarations[0];
    if (head.is_reference || !head.sizes.empty()) {
      Fail(head.at, "a function returns a plain value; let it fill a parameter with & or []");
    }
    Function& function = tree_.functions.emplace_back();
    function.result = TypeNamed(head.type);
    Symbol& symbol = NewSymbol(head);
    symbol.kind = Symbol::kFunction;
    symbol.function = &function;
    scopes_.Declare(symbol);

    scopes_.Open();
    for (const Declaration& declaration : std::span(definition.declarations).subspan(1)) {
      Symbol& parameter = NewVariable(declaration);
      parameter.is_alias = declaration.is_reference || !parameter.shape.empty();
      scopes_.Declare(parameter);
      function.parameters.push_back(&parameter);
    }
    function_ = &function;
    return_count_ = 0;
    Node* body = tree_.Make(Node::kSequence, head.at);
    for (const Statement* child : definition.children) TypedTree::Adopt(*body, Check(*child));
    function_ = &tree_.main;
    scopes_.Close();

    if (function.result && MayComplete(body)) {
      Fail(head.at, "'", head.name, "' can reach its end without returning a value");
    }
    if (function.result && return_count_ == 1 && body->children.back()->kind == Node::kReturn) {
      function.last_value = body->children.back()->children[0];
      body->children.pop_back();
      body->size -= function.last_value->size;
    }
    function.body = body;
  }

  ABSL_ATTRIBUTE_NOINLINE const Node* Declarations(const Statement& statement, bool is_top_level) {
    Node* sequence = tree_.Make(Node::kSequence, statement.at);
    for (const Declaration& declaration : statement.declarations) {
      if (declaration.is_reference) Fail(declaration.at, "only a function's parameter can have &");
      if (declaration.role != Declaration::kPlain && !is_top_level) {
        Fail(statement.at,
             declaration.role == Declaration::kUnknown ? "an unknown"
                                                       : "a param, an input or an output",
             " must be declared at the top level");
      }
      if (declaration.role == Declaration::kUnknown) {
        DeclareUnknown(declaration, *sequence);
        continue;
      }
      Symbol& symbol = NewVariable(declaration);
      if (declaration.role == Declaration::kParameter) {
        DeclareParameter(declaration, symbol);
        if (data_ != nullptr) {
          BindParameter(*data_, symbol);
          tree_.parameter_names.emplace_back(symbol.name);
        }
      } else if (declaration.role == Declaration::kInput) {
        DeclareInput(declaration, symbol);
        if (data_ != nullptr) BindInput(*data_, symbol);
      } else {
        TypedTree::Adopt(*sequence, DeclareStorage(declaration, symbol));
      }
      scopes_.Declare(symbol);
    }
    return sequence;
  }

  static void Count(const Symbol& symbol, size_t& count, size_t most, std::string_view what) {
    if (++count > most) Fail(symbol.at, "a program may have at most ", most, " ", what);
  }

  void DeclareParameter(const Declaration& declaration, Symbol& symbol) {
    symbol.kind = Symbol::kParameter;
    Count(symbol, parameter_count_, kMaxParameters, "params");
    if (!symbol.shape.empty()) Fail(symbol.at, "a param is one value; declare an array as 'input'");
    if (declaration.initializer == nullptr) return;
    const Node* value = expressions_.Value(*declaration.initializer, symbol.type);
    if (value->kind != Node::kConstant) Fail(value->at, "a param's default must be a constant");
    symbol.value = value->bits;
  }

  void DeclareInput(const Declaration& declaration, Symbol& symbol) {
    symbol.kind = Symbol::kInput;
    Count(symbol, input_count_, setting_.max_inputs, "inputs");
    if (symbol.shape.empty()) {
      Fail(symbol.at, "an input is an array; write '", symbol.name, "[]', or declare a 'param'");
    }
    if (symbol.type == Type::kBool) Fail(symbol.at, "an input holds numbers; use int for bool");
    if (declaration.initializer != nullptr) {
      Fail(declaration.initializer->at, "an input has no initialiser; use 'const' for a table");
    }
  }

  void DeclareUnknown(const Declaration& declaration, Node& sequence) {
    Declaration output = declaration;
    output.role = Declaration::kOutput;
    output.initializer = nullptr;
    Symbol& symbol = NewVariable(output);
    TypedTree::Adopt(sequence, DeclareStorage(output, symbol));
    scopes_.Declare(symbol);
    TypedTree::Adopt(sequence, expressions_.Check(model_.Unknown(declaration, symbol)));
    symbol.is_unknown = true;
    symbol.is_bounded = !declaration.bounds.empty();
  }

  const Node* DeclareStorage(const Declaration& declaration, Symbol& symbol) {
    const Expression* initializer = declaration.initializer;
    if (symbol.is_const && initializer == nullptr) {
      Fail(symbol.at, "the const '", symbol.name, "' needs a value");
    }
    if (declaration.role == Declaration::kOutput) {
      symbol.kind = Symbol::kOutput;
      Count(symbol, output_count_, setting_.max_outputs, "outputs");
    }
    Node* node = tree_.Make(Node::kDeclare, symbol.at);
    node->symbol = &symbol;
    if (!symbol.shape.empty()) {
      InitializeArray(tree_, expressions_, *node, initializer, setting_.max_local_bytes);
    } else if (initializer != nullptr) {
      const Node* value = expressions_.Value(*initializer, symbol.type);
      TypedTree::Adopt(*node, value);
      if (symbol.kind == Symbol::kVariable && symbol.is_const && value->kind == Node::kConstant) {
        symbol.kind = Symbol::kConstant;
        symbol.value = value->bits;
      }
    }
    return node;
  }

  TypedTree& tree_;
  const Setting& setting_;
  // Null in a program, and in the prelude.
  const Data* data_ = nullptr;
  Scopes scopes_;
  ExpressionChecker expressions_;
  ModelSyntax model_;
  const Function* function_ = &tree_.main;
  int return_count_ = 0;
  int loop_depth_ = 0;
  size_t parameter_count_ = 0;
  size_t input_count_ = 0;
  size_t output_count_ = 0;
};

}  // namespace

TypedTree Check(const SyntaxTree& syntax, const Setting& setting, const SyntaxTree& prelude) {
  TypedTree tree;
  Checker(tree, setting).CheckProgram(prelude, syntax);
  return tree;
}

}  // namespace variate::program
