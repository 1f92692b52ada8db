#include "kernels/program/model.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "kernels/program/checker.h"
#include "kernels/program/gradient.h"
#include "kernels/program/lexer.h"
#include "kernels/program/local_bytes.h"
#include "kernels/program/long_loops.h"
#include "kernels/program/model_prelude.h"
#include "kernels/program/parser.h"
#include "kernels/program/rewriter.h"
#include "kernels/program/simplify.h"
#include "kernels/program/step_budget.h"
#include "kernels/program/translation.h"
#include "kernels/program/walk.h"

namespace variate::program {
namespace {

constexpr uint64_t kMaxModelOutputs = 256;
// For estimating the time of a loop that is not counted.
constexpr double kLikelyPasses = 100;
// Tapes must leave room for about so many points, and bytes besides.
constexpr size_t kSamplerArrays = 5;
constexpr size_t kSamplerBytes = 1200;
constexpr double kWorthwhileShare = 0.99;

std::string_view TypeOfUnknowns(const SyntaxTree& syntax) {
  std::string_view type;
  for (const Statement* statement : syntax.top_level) {
    for (const Declaration& declaration : statement->declarations) {
      if (declaration.role != Declaration::kUnknown) continue;
      if (type.empty()) type = declaration.type;
      if (declaration.type != type || (type != "double" && type != "float")) {
        Fail(declaration.at, "the unknowns must all be double or all be float; sum over a ",
             "discrete one with log_sum_exp");
      }
    }
  }
  if (type.empty()) {
    Fail({}, "the model has no unknown; declare one, as in 'unknown double sigma in (0, inf);'");
  }
  return type;
}

TypedTree CheckModel(std::string_view text, const Setting& setting, Scale scale) {
  const std::vector<Token> tokens = Tokenize(text);
  for (const Token& token : tokens) {
    if (token.text.starts_with("__")) Fail(token.at, "a name may not start with two underscores");
  }
  const SyntaxTree syntax = Parse(tokens, /*is_model=*/true);
  const std::string_view real = TypeOfUnknowns(syntax);
  std::vector<Token> prelude = Tokenize(kTransforms);
  prelude.pop_back();
  std::ranges::copy(Tokenize(kDensities), std::back_inserter(prelude));
  for (Token& token : prelude) {
    token.at = kInPrelude;
    if (token.text == "real") token.text = real;
    if (token.text == "__natural")
      token = {Token::kNumber, scale == Scale::kNatural ? "1" : "0", kInPrelude};
  }
  return Check(syntax, setting, Parse(prelude));
}

// An array that is stored with another type than the declared one is converted at each load.
void ReadAsStored(const Data& data, Program& program) {
  for (size_t i = 1; i < program.inputs.size(); ++i) {
    Input& input = program.inputs[i];
    input.type = data.at(input.name).stored.value_or(input.type);
  }
  ReplaceEach(program.body, [&](Instruction each, Instructions& list) {
    const Register result = each.result;
    const bool converts = each.kind == Kind::kLoadInput &&
                          program.inputs[each.index].type != program.registers[result];
    if (converts) each.result = AddRegister(program, program.inputs[each.index].type);
    list.push_back(std::move(each));
    if (converts) list.push_back({Kind::kCast, result, {list.back().result}});
  });
}

// The density must be a function of the point.
void RefuseChance(const Program& density) {
  ForEachInstruction(density.body, [&](const Instruction& each) {
    if (each.kind == Kind::kRow || each.kind == Kind::kOffset) {
      Fail({}, "a model's density cannot depend on 'row' or 'offset'");
    }
    if (each.kind != Kind::kDraw) return;
    Fail({}, "the density depends on the draw on line ", density.faults[each.bits].line,
         "; only outputs may draw, and a prior is written as in 'x ~ normal(0, 1);'");
  });
}

Program Tidy(Program program) {
  KeepOnlyNeeded(program);
  RemoveNeedlessCopies(program);
  KeepOnlyNeeded(program);
  const PassCounts passes = ExploitCountedLoops(program);
  RemoveUnusedValues(program);
  program.expected_steps = RunSteps(program, passes, kLikelyPasses);
  Renumber(program);
  return program;
}

// Only if that saves enough to be worth another kernel.
Work Parted(Program program, uint32_t shards) {
  Work work = TakeDataWork(program, shards);
  work.each = Tidy(std::move(work.each));
  if (work.each.expected_steps > kWorthwhileShare * program.expected_steps) {
    return {std::move(program)};
  }
  return {std::move(work.each), Tidy(*std::move(work.once))};
}

}  // namespace

absl::StatusOr<Model> Model::Compile(std::string_view source, const Data& data, Scale scale) {
  Model model;
  absl::Status status = WithText(source, [&](std::string_view text) {
    const Setting setting = {.data = &data,
                             .counts_steps = false,
                             .max_local_bytes = kMaxModelBytes,
                             .max_inputs = kMaxModelInputs + 1,
                             .max_outputs = kMaxModelOutputs};
    const TypedTree tree = CheckModel(text, setting, scale);
    Translation translation = Translate(tree, setting);
    model.source_ = std::move(translation.program);
    model.passes_ = std::move(translation.passes);
    model.parameters_ = tree.parameter_names;
    ReadAsStored(data, model.source_);
    RefuseChance(model.WithOnlyDensity());

    std::set<std::string_view> unknowns;
    for (const Symbol& symbol : tree.symbols) {
      if (!symbol.is_unknown) continue;
      unknowns.insert(symbol.name);
      model.bounded_.insert(model.bounded_.end(), symbol.numbers(), symbol.is_bounded);
    }
    model.unknowns_ = unknowns.size();
    std::stable_partition(model.source_.outputs.begin() + 1, model.source_.outputs.end(),
                          [&](const Output& output) { return unknowns.contains(output.name); });
  });
  if (!status.ok()) return status;
  ForEachInstruction(model.source_.body, [&](const Instruction& each) {
    if (each.kind == Kind::kLoop) model.counts_all_loops_ &= model.passes_.contains(each.index);
  });
  return model;
}

Program Model::WithOnlyDensity() const {
  Program program = source_;
  program.outputs.resize(1);
  KeepOnlyNeeded(program);
  return program;
}

Program Model::OptimizedDensity() const {
  std::optional<Program> regular = WithoutJumps(WithOnlyDensity());
  if (!regular) return Tidy(WithOnlyDensity());
  PassCounts passes = passes_;
  BlockLoops(*regular, passes);
  return Tidy(Rewriter(*regular, passes, std::nullopt).Rewrite());
}

Work Model::Density() const { return Parted(OptimizedDensity(), 1); }

Work Model::Gradient(uint32_t shards) const {
  std::optional<Program> gradient = WithoutJumps(WithOnlyDensity());
  if (gradient) {
    PassCounts passes = passes_;
    if (shards > 1) ShardLoops(*gradient, passes, shards);
    BlockLoops(*gradient, passes);
    gradient = ReverseGradient(*gradient, passes);
  }
  if (gradient) {
    gradient = Tidy(*std::move(gradient));
    const size_t others = kSamplerArrays * dimensions() * SizeOf(DtypeOf(type())) + kSamplerBytes;
    if (LocalBytes(*gradient) + others <= kMaxModelBytes)
      return Parted(*std::move(gradient), shards);
  }
  Work work = Density();
  work.each = Tidy(ForwardGradient(work.each, shards));
  return work;
}

Program Model::Quantities() const {
  Program program = source_;
  const Register total = program.outputs[0].holder;
  program.outputs.erase(program.outputs.begin());
  const std::optional<Program> regular = WithoutJumps(program);
  return Tidy(regular ? Rewriter(*regular, passes_, total).Rewrite() : program);
}

}  // namespace variate::program
