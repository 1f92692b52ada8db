#include "kernels/program/array_initializers.h"

#include <optional>

namespace variate::program {
namespace {

// `list` stands for `count` elements from `first` on: with a list for each step along `axis`, or
// flat.
void AddElements(TypedTree& tree, ExpressionChecker& expressions, Node& declare,
                 const Expression& list, size_t axis, uint64_t first, uint64_t count) {
  const Symbol& array = *declare.symbol;
  const bool is_nested = axis + 1 < array.shape.size() && !list.operands.empty() &&
                         list.operands[0]->kind == Expression::kList;
  const uint64_t room = is_nested ? *array.shape[axis] : count;
  if (list.operands.size() > room) {
    Fail(list.operands[room]->at, "too many values for '", array.name, "': there is room for ",
         room);
  }
  for (const Expression* item : list.operands) {
    if (is_nested) {
      if (item->kind != Expression::kList) Fail(item->at, "expected a list in braces");
      AddElements(tree, expressions, declare, *item, axis + 1, first, count / room);
    } else {
      Node* element = tree.Make(Node::kElement, item->at);
      element->bits = first;
      TypedTree::Adopt(*element, expressions.Value(*item, array.type));
      TypedTree::Adopt(declare, element);
    }
    first += count / room;
  }
}

}  // namespace

void InitializeArray(TypedTree& tree, ExpressionChecker& expressions, Node& declare,
                     const Expression* list, uint64_t max_bytes) {
  Symbol& array = *declare.symbol;
  if (list != nullptr && list->kind != Expression::kList) {
    Fail(list->at, "an array's initialiser is a list in braces, as in {1, 2, 3}");
  }
  if (!array.shape[0] && list != nullptr && !list->operands.empty() &&
      (array.shape.size() == 1 || list->operands[0]->kind == Expression::kList)) {
    array.shape[0] = list->operands.size();
  }
  uint64_t count = 1;
  for (const std::optional<uint64_t>& size : array.shape) {
    if (!size) Fail(array.at, "'", array.name, "' needs a size; only an input may have any");
    count *= *size;
    if (count * SizeOf(DtypeOf(array.type)) > max_bytes) {
      Fail(array.at, "'", array.name, "' is larger than the ", max_bytes,
           " bytes that a run has for all its arrays; use more runs, or an input");
    }
  }
  if (list != nullptr) AddElements(tree, expressions, declare, *list, 0, 0, count);
}

}  // namespace variate::program
