// The shape of the instructions, which sets the speed and the step count of every backend.
#include <string>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "kernels/program/walk.h"
#include "tests/kernels/program/compiling.h"
#include "tests/kernels/program/verifier.h"

namespace variate::program {
namespace {

using ::testing::HasSubstr;

std::shared_ptr<const Program> CompileBody(const std::string& statements) {
  return MustCompile("param int n; param float p; input float x[]; output float y, a[8];" +
                     statements);
}

int Count(Kind kind, const std::string& statements) {
  int count = 0;
  ForEachInstruction(CompileBody(statements)->body,
                     [&](const Instruction& instruction) { count += instruction.kind == kind; });
  return count;
}

TEST(LoweringTest, ConstantsFoldThroughNamesAndCalls) {
  EXPECT_EQ(Count(Kind::kOperation, "float f(float v) { return exp(v); } int k = 2; y = f(k * 3);"),
            0);
  EXPECT_EQ(Count(Kind::kOperation, "y = p * 2 * 3;"), 2);
  EXPECT_EQ(Count(Kind::kCast, "y = (0.5 + pi) * p;"), 0);
}

TEST(LoweringTest, OnlyWhatChangesIsAVariable) {
  EXPECT_EQ(Count(Kind::kAssign, "float b = p * p; float c = b; y = c + b;"), 1);
  EXPECT_EQ(Count(Kind::kAssign, "float b = p; b *= b; y = b + b;"), 3);
  EXPECT_EQ(Count(Kind::kAssign, "float b = p; y = b + (b = 3) + b;"), 4);
}

TEST(LoweringTest, BlocksAreOnlyForJumpsThatSkipSomething) {
  EXPECT_EQ(Count(Kind::kBlock, "int f(int v) { if (v) return 1; else return 2; } y = f(n);"), 0);
  EXPECT_EQ(Count(Kind::kBlock, "int f(int v) { if (v) return 1; return 2; } y = f(n);"), 1);
  EXPECT_EQ(Count(Kind::kBlock, "while (y < p) { y++; if (n) break; }"), 0);
}

TEST(LoweringTest, OnlyCheapHarmlessArmsAreComputedUnasked) {
  EXPECT_EQ(Count(Kind::kIf, "y = n > 0 && p < 1 || n == 4 ? p + 1 : -p;"), 0);
  for (const std::string arm : {"exp(p)", "bits32()", "x[0]", "1 / n", "y++"}) {
    EXPECT_EQ(Count(Kind::kIf, "y = n ? " + arm + " : 0;"), 1) << arm;
  }
}

TEST(LoweringTest, CountedLoopsCountNoStepsAndCheckNoProvenIndex) {
  for (const std::string loop : {
           "for (int i = 0; i < 8; ++i) a[i] = p;",
           "for (int i = 7; i >= 0; i--) a[i] = p;",
           "for (uint i = 8; i > 0; i -= 2) a[i - 1] = p;",
           "for (int i = 0; i != 8; i += 2) a[i + 1] = p;",
           "for (int i = 0; i < len(a); ++i) if (n) continue; else a[i] = p;",
           "int i; for (i = 0, y = 1; i <= 3; i++, y++) a[2 * i + 1] = p;",
           "int i = 0; while (i < 99) { a[i % 8] = p; i++; }",
           "void f(int k) { for (long i = 0; i < k; ++i) a[i] = p; } f(8);",
           "for (int i = 0; i < 2; ++i) for (int j = 0; j < 4; ++j) a[4 * i + j] = p;",
       }) {
    EXPECT_EQ(Count(Kind::kRequire, loop), 0) << loop;
  }
}

TEST(LoweringTest, ALoopOverATriangleChecksOnlyItsSteps) {
  const std::string outer = "for (int i = 0; i < 8; ++i) ";
  const auto checks = [&](const std::string& inner) {
    return Count(Kind::kRequire, outer + inner);
  };
  const auto of_steps = checks("for (int j = i; j < 8; ++j) y += p;");
  EXPECT_EQ(checks("for (int j = i; j < 8; ++j) a[j] = p;"), of_steps);
  EXPECT_EQ(checks("for (int j = 0; j <= i; ++j) a[j] = p;"), of_steps);
  EXPECT_EQ(checks("for (int j = i - 1; j < 8; ++j) a[j] = p;"), of_steps + 1);
  EXPECT_EQ(checks("for (int j = 0; j <= i + 1; ++j) a[j] = p;"), of_steps + 1);
  EXPECT_EQ(checks("for (int j = i; j < 8; j += 0x7fffffff) a[j] = p;"), of_steps + 1);
}

TEST(LoweringTest, AnIndexThatCanBeOutsideKeepsItsCheck) {
  for (const std::string loop : {
           "for (int i = 0; i <= 8; ++i) a[i] = p;",
           "for (int i = 7; i >= -1; --i) a[i] = p;",
           "for (uint i = 0; i < 8; ++i) a[i - 1] = p;",
           "for (int i = 0; i < 8; ++i) y += x[i];",
           "int i = 0; while (i < 8) { i++; a[i] = p; }",
           "int i; for (i = 0; i < 8; ++i) {} a[i] = p;",
           "for (int i = -3; i < 8; ++i) a[i % 8] = p;",
       }) {
    EXPECT_EQ(Count(Kind::kRequire, loop), 1) << loop;
  }
}

TEST(LoweringTest, OtherLoopsCountTheirSteps) {
  for (const std::string loop : {
           "for (int i = 0; i < n; ++i) y++;",
           "for (int i = n; i < 8; ++i) y++;",
           "for (int i = 0; i < 8; i += n) y++;",
           "for (int i = 0; i < 8; --i) y++;",
           "for (int i = 0; i != 7; i += 2) y++;",
           "for (uint i = 7; i >= 0; --i) y++;",
           "for (int i = 2147483640; i <= 2147483647; ++i) y++;",
           "for (int i = 2147483640; i < 2147483650; ++i) y++;",
           "for (int i = 0; i < 8; ++i) if (n) i = 0;",
           "void f(int& k) { k -= n; } for (int i = 0; i < 8; ++i) f(i);",
           "int i = 0; while (i < 8) { if (n) continue; y++; i++; }",
           "int i = 0; if (n) i = -9; for (; i < 8; ++i) y++;",
           "for (float t = 0; t < 1; t += 0.5) y++;",
           "for (int i = 0; i < 1000; ++i) for (int j = 0; j < 1000; ++j) y++;",
           "for (;;) {}",
       }) {
    EXPECT_EQ(Count(Kind::kStepBudget, loop), 1) << loop;
  }
}

TEST(LoweringTest, TheEstimateFollowsFixedPassesOnly) {
  const auto steps = [](const std::string& bound) {
    return CompileBody("for (int i = 0; i < " + bound + "; ++i) y = exp(y);")->expected_steps;
  };
  EXPECT_NEAR(steps("2000") / steps("1000"), 2, 0.01);
  EXPECT_GT(steps("1000"), 1000 * kOperations[static_cast<int>(Op::kExp)].steps);
  EXPECT_LT(steps("n"), steps("2"));
}

TEST(LoweringTest, AFileCompilesAlikeHoweverItWasSaved) {
  const auto summary = [](const std::string& source) {
    const std::shared_ptr<const Program> program = MustCompile(source);
    std::vector<uint64_t> numbers;
    ForEachInstruction(program->body, [&](const Instruction& instruction) {
      numbers.insert(numbers.end(), instruction.operands.begin(), instruction.operands.end());
      numbers.insert(numbers.end(), {instruction.index, instruction.bits});
    });
    for (const Fault& fault : program->faults) numbers.push_back(fault.line);
    return numbers;
  };
  const std::string clean = ReadFile("client/examples/genetic_step.vc");
  for (const std::string& saved : {
           "\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n"}, {"  ", "\t"}}),
           absl::StrReplaceAll(clean, {{"\n", "\r"}}),
           absl::StrReplaceAll(clean, {{"//", "// \u201C\u03C3\u201D \xE9"}}),
           clean.substr(0, clean.size() - 1) + " // no final newline",
       }) {
    EXPECT_EQ(summary(saved), summary(clean));
  }
}

TEST(VerifierTest, NoticesBrokenRules) {
  const Program good = *CompileBody("if (n) y = exp(p); y += 1;");
  const auto branch =
      std::ranges::find(good.body, Kind::kIf, &Instruction::kind) - good.body.begin();

  Program escaped = good;
  escaped.body.back().operands[0] = good.body[branch].body[0].result;
  EXPECT_THAT(BrokenRule(escaped), HasSubstr("written before it is read"));

  Program unwritten = good;
  unwritten.body.erase(std::ranges::find(unwritten.body, Kind::kAssign, &Instruction::kind));
  EXPECT_THAT(BrokenRule(unwritten), HasSubstr("written before it is read"));

  Program mistyped = good;
  mistyped.registers[good.body[branch].operands[0]] = Type::kInt32;
  EXPECT_THAT(BrokenRule(mistyped), HasSubstr("right type"));
}

}  // namespace
}  // namespace variate::program
