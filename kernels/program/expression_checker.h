// Gives expressions their types.
#ifndef VARIATE_KERNELS_PROGRAM_EXPRESSION_CHECKER_H_
#define VARIATE_KERNELS_PROGRAM_EXPRESSION_CHECKER_H_

#include <optional>
#include <string_view>

#include "kernels/program/scopes.h"
#include "kernels/program/syntax.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

// Absent for "void".
std::optional<Type> TypeNamed(std::string_view name);

// Each method may throw `CompileError`.
class ExpressionChecker {
 public:
  ExpressionChecker(TypedTree& tree, const Scopes& scopes) : tree_(tree), scopes_(scopes) {}

  // The node may lack a value.
  const Node* Check(const Expression& expression);
  const Node* Value(const Expression& expression);
  const Node* Value(const Expression& expression, Type type);
  // `what` names the expression in a refusal.
  uint64_t IntegerConstant(const Expression& expression, std::string_view what, uint64_t least,
                           uint64_t most);

 private:
  const Node* Read(const Expression& expression);
  const Node* Prefix(const Expression& expression);
  const Node* Binary(const Expression& expression, std::string_view symbol, const Node* left,
                     const Node* right);
  const Node* Conditional(const Expression& expression);
  const Node* Assignment(const Expression& expression);
  const Node* Call(const Expression& call);
  const Node* CallDefined(const Expression& call, Symbol& callee);
  const Node* Length(const Expression& call);

  // A variable, an array or a part of one. `need` says why nothing else will do.
  Node* Place(const Expression& expression, std::string_view need);
  void AddIndex(Node& place, const Expression& index);

  TypedTree& tree_;
  const Scopes& scopes_;
};

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_EXPRESSION_CHECKER_H_
