// A program whose names are resolved, conversions explicit and constants folded.
#ifndef VARIATE_KERNELS_PROGRAM_TYPED_TREE_H_
#define VARIATE_KERNELS_PROGRAM_TYPED_TREE_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/program/diagnostic.h"
#include "kernels/program/vocabulary.h"

namespace variate::program {

// Both with each call expanded. They bound the stack and the work of lowering.
inline constexpr int kMaxExpandedHeight = 256;
inline constexpr size_t kMaxExpandedNodes = 100'000;

// The language's name.
std::string_view NameOf(Type type);
bool IsWide(Type type);

struct Node;
struct Function;
struct Program;

struct Symbol {
  enum Kind { kVariable, kConstant, kParameter, kInput, kOutput, kFunction };

  // Every axis must have a size.
  uint64_t numbers() const {
    uint64_t count = 1;
    for (const std::optional<uint64_t>& size : shape) count *= size.value();
    return count;
  }

  Kind kind = kVariable;
  std::string_view name;
  Position at;
  Type type = Type::kInt32;
  // Empty for a scalar. Only inputs and functions' parameters have axes of any size.
  std::vector<std::optional<uint64_t>> shape;
  bool is_const = false;
  // Whether it is an output that a model declares as `unknown`, and with bounds.
  bool is_unknown = false;
  bool is_bounded = false;
  // Whether it is a function's parameter that stands for its caller's variable or array.
  bool is_alias = false;
  // Whether anything but its initialiser writes it, also through an alias.
  bool is_written = false;
  // Of a constant, or a parameter's default.
  std::optional<uint64_t> value;
  const Function* function = nullptr;
};

struct Function {
  std::optional<Type> result;
  std::vector<const Symbol*> parameters;
  // Null while it is being checked.
  const Node* body = nullptr;
  // The value of a `return` that is the last statement and the only one. It is not in `body`.
  const Node* last_value = nullptr;
  // If not null, this takes the place of the body.
  const Program* linked = nullptr;
};

// Children are evaluated in order.
struct Node {
  enum Kind {
    kConstant,  // `bits`.
    kRow,
    kOffset,
    kPlace,      // `symbol` at the children's indices. With an index for each axis, it has a value.
    kOldValue,   // Of the place that the enclosing `kUpdate` or `kPostfix` writes.
    kExtent,     // Of the child place, along the `bits`th axis that it has left.
    kOperation,  // `Op(bits)`.
    kMirrored,   // `Op(bits)`, with the second child as its first operand.
    kCast,
    kBitCast,
    kChoice,   // Child 1 if child 0 holds, or else child 2. The other is not evaluated.
    kAssign,   // Child 1 into the place that is child 0.
    kUpdate,   // The same, reading the old value before child 1.
    kPostfix,  // The same, giving the old value.
    kDraw,     // `DrawForms()[bits]`, with its arguments as the language takes them.
    kCall,     // `symbol`. The argument for an alias is a place.

    // These have no value.
    kAssert,
    kSequence,
    kDeclare,  // `symbol`. The children are a scalar's initialiser, or an array's `kElement`s.
    kElement,  // The child is the `bits`th element in row-major order.
    kIf,       // The condition, the branch, and the other if there is one.
    kWhile,    // The condition, the step, the body.
    kDoWhile,  // The body, the condition.
    kBreak,
    kContinue,
    kReturn,
  };

  Kind kind = kConstant;
  Position at;
  std::optional<Type> type;
  uint64_t bits = 0;
  Symbol* symbol = nullptr;
  std::vector<const Node*> children;
  // A double constant made only of unsuffixed literals, which becomes a float beside one.
  bool adapts = false;
  // With each call expanded.
  int height = 1;
  size_t size = 1;
};

// Owns and makes nodes. Each method may throw `CompileError`.
class TypedTree {
 public:
  Node* Make(Node::Kind kind, Position at, std::optional<Type> type = std::nullopt);
  // Counts `part` in the height and the size of `whole`.
  static void Include(Node& whole, const Node& part, Position at);
  static void Adopt(Node& parent, const Node* child);

  Node* Constant(Position at, Type type, uint64_t bits);
  const Node* Convert(const Node* value, Type type);
  // Converts the operands to `type`.
  const Node* Operate(Position at, Op op, Type type, std::span<const Node* const> operands,
                      Node::Kind kind = Node::kOperation);
  const Node* Choose(Position at, const Node* condition, const Node* chosen, const Node* other);
  // The function `model`, as in `Setting::linked`.
  Symbol& Linked(const Program& program);

  // The top-level statements.
  Function main;
  // In the order of their declarations.
  std::deque<Symbol> symbols;
  std::deque<Function> functions;
  // Of a model, whose params have become constants.
  std::vector<std::string> parameter_names;

 private:
  std::deque<Node> nodes_;
};

// By C's usual arithmetic conversions, with `Node::adapts`. It is never bool.
Type CommonType(std::span<const Node* const> values);

// A constant as the language would write it.
std::string Spell(const Node& constant);

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_TYPED_TREE_H_
