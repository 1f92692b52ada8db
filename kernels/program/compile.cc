#include "kernels/program/compile.h"

#include <algorithm>
#include <string>
#include <utility>

#include "kernels/program/checker.h"
#include "kernels/program/counted_loops.h"
#include "kernels/program/diagnostic.h"
#include "kernels/program/lexer.h"
#include "kernels/program/lowering.h"
#include "kernels/program/parser.h"
#include "kernels/program/simplify.h"
#include "kernels/program/step_budget.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

// The search for counted loops reads each loop's body, so its time is the length times the depth.
// It also removes checks, so it is given more than the final limit.
constexpr size_t kMaxAnalyzedInstructions = 4 * kMaxInstructions;

void CheckLength(const Program& program, const TypedTree& tree, size_t most) {
  size_t count = 0;
  ForEachInstruction(program.body, [&](const Instruction&) { ++count; });
  if (count <= most) return;
  const Node* largest = std::ranges::max(tree.main.body->children, {}, &Node::size);
  Fail(largest->at, "the program has ", count, " instructions with each call expanded, and the ",
       "limit is ", kMaxInstructions,
       "; use loops for what repeats (this is its largest statement)");
}

Program Translate(std::string_view text) {
  const TypedTree tree = Check(Parse(Tokenize(text)));
  auto [program, label_lines] = Lower(tree);
  RemoveNeedlessJumps(program);
  RemoveNeedlessCopies(program);
  RemoveUnusedValues(program);
  CheckLength(program, tree, kMaxAnalyzedInstructions);
  const PassCounts passes = ExploitCountedLoops(program);
  RemoveUnusedValues(program);
  EnforceStepBudget(program, passes, label_lines);
  CheckLength(program, tree, kMaxInstructions);
  Renumber(program);
  return std::move(program);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Program>> Compile(std::string_view source) {
  const std::string text = Normalize(source.substr(0, kMaxSourceBytes));
  try {
    if (source.size() > kMaxSourceBytes) {
      Fail({}, "the source has ", source.size(), " bytes, and the limit is ", kMaxSourceBytes,
           "; pass large tables as input arrays");
    }
    return std::make_shared<const Program>(Translate(text));
  } catch (const CompileError& error) {
    return absl::InvalidArgumentError(Describe(error, text));
  }
}

}  // namespace variate::program
