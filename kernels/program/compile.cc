#include "kernels/program/compile.h"

#include <algorithm>
#include <string>
#include <utility>

#include "kernels/program/checker.h"
#include "kernels/program/contained.h"
#include "kernels/program/counted_loops.h"
#include "kernels/program/diagnostic.h"
#include "kernels/program/lexer.h"
#include "kernels/program/lowering.h"
#include "kernels/program/parser.h"
#include "kernels/program/simplify.h"
#include "kernels/program/step_budget.h"
#include "kernels/program/translation.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

// The search for counted loops reads each loop's body, so its time is the length times the depth.
// It also removes checks, so it is given more than the final limit.
constexpr size_t kAnalyzedMultiple = 4;

void CheckLength(const Program& program, const TypedTree& tree, size_t limit, size_t multiple) {
  const size_t count = CountInstructions(program.body);
  if (count <= multiple * limit) return;
  const Node* largest = std::ranges::max(tree.main.body->children, {}, &Node::size);
  Fail(largest->at, "the program has ", count, " instructions with each call expanded, and the ",
       "limit is ", limit, "; use loops for what repeats (this is its largest statement)");
}

}  // namespace

Translation Translate(const TypedTree& tree, const Setting& setting) {
  Program program = Lower(tree, setting);
  RemoveNeedlessJumps(program);
  RemoveNeedlessCopies(program);
  RemoveUnusedValues(program);
  CheckLength(program, tree, setting.max_instructions, kAnalyzedMultiple);
  PassCounts passes = ExploitCountedLoops(program);
  RemoveUnusedValues(program);
  program.expected_steps = RunSteps(program, passes, 1);
  if (setting.counts_steps) EnforceStepBudget(program, passes);
  CheckLength(program, tree, setting.max_instructions, 1);
  Renumber(program);
  return {std::move(program), std::move(passes)};
}

absl::Status WithText(std::string_view source,
                      absl::FunctionRef<void(std::string_view)> translate) {
  const std::string text = Normalize(source.substr(0, kMaxSourceBytes));
  try {
    if (source.size() > kMaxSourceBytes) {
      Fail({}, "the source has ", source.size(), " bytes, and the limit is ", kMaxSourceBytes,
           "; pass large tables as input arrays");
    }
    return Contained([&] {
      translate(text);
      return absl::OkStatus();
    });
  } catch (const CompileError& error) {
    return absl::InvalidArgumentError(Describe(error, text));
  }
}

absl::StatusOr<std::shared_ptr<const Program>> Compile(std::string_view source,
                                                       const Setting& setting) {
  std::shared_ptr<const Program> program;
  absl::Status status = WithText(source, [&](std::string_view text) {
    program = std::make_shared<const Program>(
        Translate(Check(Parse(Tokenize(text)), setting), setting).program);
  });
  if (!status.ok()) return status;
  return program;
}

}  // namespace variate::program
