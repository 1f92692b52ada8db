// The values and functions that every program has.
#ifndef VARIATE_KERNELS_PROGRAM_BUILTINS_H_
#define VARIATE_KERNELS_PROGRAM_BUILTINS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/program/syntax.h"
#include "kernels/program/typed_tree.h"

namespace variate::program {

// Null if there is none of that name.
const Node* BuiltinValue(TypedTree& tree, const Expression& name);
std::vector<std::string> BuiltinValueNames();

// `len` is not one, since it takes an array.
bool IsBuiltin(std::string_view name);
// Requires `IsBuiltin`.
const Node* BuiltinCall(TypedTree& tree, const Expression& call,
                        std::span<const Node* const> arguments);
std::vector<std::string> BuiltinFunctionNames();

// Refuses `normal(scale = 2)`, which C would read as an assignment and a first argument.
void RefuseNamedArguments(const Expression& call);

void CheckArgumentCount(const Expression& call, size_t least, size_t most);

// Whether the language's bound for the form is one past the distribution's.
inline bool ExcludesHigh(const DrawForm& form) { return form.name == "integers"; }

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_BUILTINS_H_
