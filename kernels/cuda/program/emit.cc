#include "kernels/cuda/program/emit.h"

#include <algorithm>
#include <format>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernels/cuda/program/program_work.h"
#include "kernels/program/local_bytes.h"
#include "kernels/program/step_budget.h"
#include "kernels/program/walk.h"

namespace variate::cuda {
namespace {

using program::Instruction;
using program::Kind;
using program::Register;
using program::Type;

// Costly operations and draws are inlined until they add up to this many steps. Beyond that they
// are called, which keeps the time to compile in proportion to the program.
constexpr int kInlinedSteps = 3000;
constexpr int kCostlySteps = 10;
// A function or a draw that takes less than this share of a run's time is called in any case.
constexpr int kFunctionSteps = 22;
constexpr double kLeastInlinedShare = 0.01;
// Of a loop's passes, those that are taken to go through one arm of a branch.
constexpr double kLikelyShare = 1.0 / 16;
constexpr int kPhiloxSteps = 60;

// NVRTC unrolls loops over arrays entirely, in the hope of keeping those in registers. That takes
// minutes where they are too large, so such a loop is unrolled only enough to overlap its loads.
constexpr size_t kMostRegisterBytes = 2048;
constexpr uint32_t kMostShortArray = 16;
constexpr int kOverlappedPasses = 4;
constexpr uint32_t kMostOverlappedSteps = 120;

// A loop that takes most of the time with few values is bound by latency. More blocks hide that,
// and what they spill is the rest of the program's.
constexpr int kLeanBlocks = 4;
constexpr size_t kMostLeanBytes = 320;
constexpr double kLeastLeanShare = 0.6;

constexpr int kBlockWords = 4;
constexpr int kManyWords = kBlockWords + 1;

std::string ListOf(std::span<const Register> registers, std::string_view format = "r{}") {
  return absl::StrJoin(registers, ", ", [&](std::string* text, Register r) {
    *text += std::vformat(format, std::make_format_args(r));
  });
}

program::PassCounts PassesOf(program::Program program) { return ExploitCountedLoops(program); }

class Emitter {
 public:
  Emitter(const program::Program& program, bool inverts)
      : program_(program),
        inverts_(inverts),
        passes_(PassesOf(program)),
        steps_(RunSteps(program, passes_, 1)) {}

  EmittedRun Run() {
    for (size_t i = 0; i < program_.registers.size(); ++i) Line("{} r{};", TypeOf(i), i);
    for (size_t i = 0; i < program_.locals.size(); ++i) {
      Line("{} a{}[{}];", CppName(program_.locals[i].type), i, program_.locals[i].size);
    }
    Write(program_.body);
    for (size_t i = 0; i < program_.outputs.size(); ++i) {
      const auto& [name, type, shape, holder] = program_.outputs[i];
      Line("Output<{}, {}>(work.bindings.outputs[{}], run, {}{});",
           CppName(static_cast<Type>(DtypeOf(type))),
           shape.empty() ? 1 : program_.locals[holder].size, i, shape.empty() ? "&r" : "a", holder);
    }
    return {absl::StrJoin(functions_, ""), body_};
  }

  std::string Finish() {
    const EmittedRun run = Run();
    return std::format(
        R"(#include "kernels/cuda/program/runtime.cuh"
{}namespace variate::cuda {{
struct Program {{
using Tables = ProgramTables<{}, {}>;
{}static __device__ __forceinline__ void Run(const ProgramWork& work, uint32_t run,
                                             const Tables& tables, RunWords words) {{
{}}}
}};
extern "C" __global__ __launch_bounds__(kBlockThreads{}) void {}(
    const __grid_constant__ ProgramWork work) {{
  RunAll<Program>(work);
}}
}}
)",
        absl::StrJoin(includes_, ""), tables_.contains(Table::kNormalRows),
        tables_.contains(Table::kZigguratEdges), run.functions, run.body,
        has_lean_loop_ ? absl::StrCat(", ", kLeanBlocks) : "", kProgramKernel);
  }

 private:
  template <typename... Argument>
  void Line(std::format_string<Argument...> format, Argument&&... arguments) {
    absl::StrAppend(&body_, std::format(format, std::forward<Argument>(arguments)...), "\n");
  }

  std::string_view TypeOf(Register r) const { return CppName(program_.registers[r]); }

  // The most words that the draws on any path take. Above kBlockWords it only says that they are
  // more.
  int MostWords(std::span<const Instruction> list) const {
    int words = 0;
    for (size_t i = 0; i < list.size() && words <= kBlockWords; ++i) words += MostWords(list[i]);
    return words > kBlockWords ? kManyWords : words;
  }

  int MostWords(const Instruction& instruction) const {
    if (instruction.kind == Kind::kDraw) {
      return inverts_ ? kInvertedWords : program::DrawForms()[instruction.index].words;
    }
    const int words = std::max(MostWords(instruction.body), MostWords(instruction.otherwise));
    return instruction.kind == Kind::kLoop && words > 0 ? kManyWords : words;
  }

  // The list runs so many times for each time that the one around it does.
  void Write(const std::vector<Instruction>& list, double times = 1) {
    const double around = std::exchange(times_, times_ * times);
    for (size_t i = 0; i < list.size(); ++i) {
      const Instruction& each = list[i];
      const int words = MostWords(each);
      // As early as may be, since more lanes are together before a branch than in it.
      if (words > waiting_ && words <= kBlockWords) {
        waiting_ = std::min(MostWords(std::span(list).subspan(i)), kBlockWords);
        Line("words.Reserve{}({});", Inlines(kPhiloxSteps) ? "" : "Outlined", waiting_);
      }
      const int before = waiting_;
      if (each.kind == Kind::kLoop && words > 0) waiting_ = 0;
      if (HasResult(each.kind)) {
        Line("r{} = {};", each.result, ValueOf(each));
      } else {
        WriteEffect(each);
      }
      waiting_ = std::max(before - words, 0);
    }
    times_ = around;
  }

  std::string ValueOf(const Instruction& each) {
    const std::string_view type = TypeOf(each.result);
    const std::vector<Register>& in = each.operands;
    switch (each.kind) {
      case Kind::kConstant:
        constants_[each.result] = each.bits;
        return std::format("FromBits<{}>({:#x})", type, each.bits);
      case Kind::kParameter:
        return std::format("FromBits<{}>(work.bindings.parameters[{}])", type, each.index);
      case Kind::kStepBudget:
        return "work.bindings.step_budget";
      case Kind::kRow:
        return "work.row + run";
      case Kind::kOffset:
        return "work.address.offset + run";
      case Kind::kExtent:
        return std::format("work.bindings.inputs[{}].extents[{}]", each.index, each.bits);
      case Kind::kOperation:
        return Operate(each);
      case Kind::kCast:
        return std::format("ops::Cast<{}>(r{})", type, in[0]);
      case Kind::kBitCast:
        return each.index == program::kShiftedBits
                   ? std::format("BitCast<{}>(r{})", type, in[0])
                   : std::format("OpaqueBitCast<{}>(ops::Canonical(r{}))", type, in[0]);
      case Kind::kSelect:
        return std::format("r{} ? r{} : r{}", in[0], in[1], in[2]);
      case Kind::kLoadInput:
        return std::format("Input<{}>(work, {}, r{})", type, each.index, in[0]);
      case Kind::kLoadLocal:
        return std::format("a{}[r{}]", each.index, in[0]);
      case Kind::kDraw:
        return Draw(each);
      default:
        return ListOf(in);
    }
  }

  void WriteEffect(const Instruction& each) {
    const std::span<const Register> in = each.operands;
    switch (each.kind) {
      case Kind::kStoreLocal:
        return Line("a{}[r{}] = r{};", each.index, in[0], in[1]);
      case Kind::kClearLocal:
        LimitUnrolling(each);
        return Line("for (auto& each : a{}) each = 0;", each.index);
      case Kind::kRequire:
        return FailIf(std::format("!r{}", in[0]), each.index, in.subspan(1));
      case Kind::kIf: {
        Line("if (r{}) {{", in[0]);
        const int before = waiting_;
        Write(each.body, kLikelyShare);
        Line("}} else {{");
        waiting_ = before;
        Write(each.otherwise, kLikelyShare);
        return Line("}}");
      }
      case Kind::kLeave:
        return Line("goto after{};", each.index);
      default:
        if (each.kind == Kind::kLoop) LimitUnrolling(each);
        has_lean_loop_ |= passes_.contains(each.index) && IsLean(each);
        Line("{}{{", each.kind == Kind::kLoop ? "while (true) " : "");
        Write(each.body, passes_.contains(each.index) ? passes_.at(each.index) : 1);
        return Line("}}\nafter{}:;", each.index);
    }
  }

  void LimitUnrolling(const Instruction& loop) {
    if (LocalBytes(program_) <= kMostRegisterBytes) return;
    bool has_long_array = false;
    bool is_straight = true;
    uint32_t steps = 0;
    const auto visit = [&](const Instruction& each) {
      has_long_array |= NamesLocal(each.kind) && program_.locals[each.index].size > kMostShortArray;
      is_straight &= &each == &loop || (each.kind != Kind::kLoop && each.kind != Kind::kDraw);
      steps += StepsOf(program_, each);
    };
    visit(loop);
    ForEachInstruction(loop.body, visit);
    if (!has_long_array) return;
    const bool overlaps =
        loop.kind != Kind::kLoop || (is_straight && steps <= kMostOverlappedSteps);
    Line("#pragma unroll {}", overlaps ? kOverlappedPasses : 1);
  }

  bool IsLean(const Instruction& loop) const {
    // Those from outside, and those that are loaded, which the end of a pass may still need.
    std::set<Register> held;
    std::set<Register> made;
    bool is_plain = true;
    double steps = 0;
    ForEachInstruction(loop.body, [&](const Instruction& each) {
      is_plain &= !NamesLocal(each.kind) && each.kind != Kind::kLoop && each.kind != Kind::kDraw;
      steps += StepsOf(program_, each);
      for (const Register r : each.operands) {
        if (!made.contains(r) && !constants_.contains(r)) held.insert(r);
      }
      if (HasResult(each.kind) && each.kind != Kind::kLoadInput) made.insert(each.result);
    });
    size_t bytes = 0;
    for (const Register r : held) bytes += SizeOf(DtypeOf(program_.registers[r]));
    return is_plain && bytes <= kMostLeanBytes &&
           steps * passes_.at(loop.index) * times_ >= kLeastLeanShare * steps_;
  }

  void FailIf(std::string_view condition, uint64_t fault, std::span<const Register> details) {
    Line("if ({}) Fail(work, run, {{{}, {{{}}}}});", condition, fault,
         ListOf(details, "ToBits(r{})"));
  }

  bool Inlines(int steps) {
    if (steps < kCostlySteps) return true;
    const bool is_rare = steps * times_ < kLeastInlinedShare * steps_;
    return !(is_rare && steps >= kFunctionSteps) && (inlined_ += steps) <= kInlinedSteps;
  }

  std::string Operate(const Instruction& each) {
    const program::Operation& operation = program::kOperations[each.index];
    if (Inlines(operation.steps)) {
      return std::format("ops::{}({})", operation.name, ListOf(each.operands));
    }
    constexpr Register kNumbers[] = {0, 1, 2};
    const auto own = std::span(kNumbers).first(operation.arity);
    functions_.insert(std::format(
        "static __device__ __noinline__ {} {}({}) {{ return ops::{}({}); }}\n", TypeOf(each.result),
        operation.name, ListOf(own, absl::StrCat(TypeOf(each.operands[0]), " r{}")), operation.name,
        ListOf(own)));
    return std::format("{}({})", operation.name, ListOf(each.operands));
  }

  // NVRTC does not work out such a check by itself.
  bool IsKnownToPass(const program::DrawForm& form, std::span<const Register> operands) const {
    std::vector<uint64_t> values;
    for (const Register r : operands) {
      if (!constants_.contains(r)) return false;
      values.push_back(constants_.at(r));
    }
    return !(inverts_ ? form.check_inverted : form.check)(values);
  }

  std::string Draw(const Instruction& each) {
    const program::DrawForm& form = program::DrawForms()[each.index];
    includes_.insert(std::format("#include \"variate/distributions/{}.h\"\n", form.name));
    tables_.insert(form.table);
    std::string type;
    for (size_t i = 0; i < form.name.size(); ++i) {
      const bool starts_word = i == 0 || form.name[i - 1] == '_';
      if (form.name[i] != '_')
        type += starts_word ? absl::ascii_toupper(form.name[i]) : form.name[i];
    }
    type = std::format("variate::{}<{}>", type, CppName(form.result));
    std::string distribution = std::format("{}{{{}}}", type, ListOf(each.operands));
    if (inverts_) {
      type = std::format("Inverted<{}>", type);
      distribution = std::format("{}{{{}}}", type, distribution);
    }
    const std::string_view sobol = inverts_ ? "work.bindings.sobol_directions" : "nullptr";
    if (!IsKnownToPass(form, each.operands))
      FailIf(distribution + ".Check()", each.bits, each.operands);
    if (Inlines(form.steps)) {
      return std::format("words.Draw({}, tables, {})", distribution, sobol);
    }
    functions_.insert(
        std::format("static __device__ __noinline__ auto Draw(const ProgramWork& work, RunWords& "
                    "words, {} from,\n"
                    "    Tables tables) {{\n  return words.Draw(from, tables, {});\n}}\n",
                    type, sobol));
    return std::format("Draw(work, words, {}, tables)", distribution);
  }

  const program::Program& program_;
  const bool inverts_;
  // Of the loops that do not count their steps, and of a run in which the others make one pass.
  const program::PassCounts passes_;
  const double steps_;
  std::map<Register, uint64_t> constants_;
  std::set<std::string> includes_;
  std::set<Table> tables_;
  std::set<std::string> functions_;
  std::string body_;
  int inlined_ = 0;
  bool has_lean_loop_ = false;
  // About how often a run comes to this point.
  double times_ = 1;
  // The words that are sure to wait in `RunWords` at this point.
  int waiting_ = 0;
};

}  // namespace

std::string_view CppName(Type type) {
  constexpr std::string_view kNames[] = {"bool",    "float",    "double",  "int32_t",
                                         "int64_t", "uint32_t", "uint64_t"};
  return kNames[static_cast<int>(type)];
}

EmittedRun EmitRun(const program::Program& program) {
  return Emitter(program, /*inverts=*/false).Run();
}

std::string Emit(const program::Program& program, bool inverts) {
  return Emitter(program, inverts).Finish();
}

}  // namespace variate::cuda
