#include <cstring>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/program/compiling.h"
#include "tests/kernels/program/model.h"
#include "tests/kernels/program/reference.h"

namespace variate::program {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// More than one block of the CPU's lanes, and a part of another.
constexpr uint64_t kRuns = 300;

// Appends the low bytes of `bits`.
void AppendValue(Type type, uint64_t bits, std::vector<std::byte>& bytes) {
  const auto* first = reinterpret_cast<const std::byte*>(&bits);
  bytes.insert(bytes.end(), first, first + SizeOf(DtypeOf(type)));
}

class RandomProgramsTest : public EachBackendTest {
 protected:
  ProgramSource SourceOf(const model::Model& model) const {
    ProgramSource source = {.program = MustCompile(model.text), .step_budget = kLeastStepBudget};
    for (size_t i = 0; i < model.variables.size(); ++i) {
      const model::Variable& input = model.variables[i];
      if (input.role != model::Variable::kInput) continue;
      std::vector<std::byte> bytes;
      for (const uint64_t bits : input.values) AppendValue(input.type, bits, bytes);
      source.inputs[model::VariableName(i)] = MakeArray(
          backend(), DtypeOf(input.type), {input.shape.begin(), input.shape.end()}, bytes);
    }
    return source;
  }

  void ExpectOutputs(const ProgramSource& source, const Address& address,
                     const model::Outcome& expected) const {
    const Outcome outcome = RunProgram(backend(), source, address, expected.good_runs);
    ASSERT_TRUE(outcome.fault.ok()) << outcome.fault;
    ASSERT_EQ(outcome.fields.size(), expected.outputs.size());
    const std::byte* next = outcome.bytes.data();
    for (uint64_t row = 0; row < expected.good_runs; ++row) {
      for (size_t output = 0; output < outcome.fields.size(); ++output) {
        const Field& field = outcome.fields[output];
        for (size_t i = 0; i < field.numbers(); ++i, next += SizeOf(field.dtype)) {
          uint64_t bits = 0;
          std::memcpy(&bits, next, SizeOf(field.dtype));
          ASSERT_EQ(bits, expected.outputs[output].at(row * field.numbers() + i))
              << field.name << "[" << i << "] in row " << row;
        }
      }
    }
  }
};

TEST_P(RandomProgramsTest, AgreeWithTheReference) {
  // Each program costs a GPU a compilation.
  const bool is_gpu = GetParam().starts_with("cuda");
  const int programs = !is_gpu ? 400 : GetParam() == "cuda" ? 40 : 8;
  int failing = 0;
  uint64_t good_runs = 0;
  for (int seed = 0; seed < programs && !HasFailure(); ++seed) {
    const model::Model model = model::RandomModel(seed, is_gpu ? 30 : 4 + seed % 40);
    SCOPED_TRACE(absl::StrCat("seed ", seed, ":\n", model.text));
    const ProgramSource source = SourceOf(model);
    const Address address = {.seed = 5, .subsequence = 3, .offset = uint64_t{1} << seed % 60};
    const model::Outcome expected = model::Evaluate(model, address, kRuns);
    if (expected.failing_line) {
      ++failing;
      EXPECT_THAT(
          RunProgram(backend(), source, address, kRuns).fault.message(),
          AllOf(StartsWith(absl::StrCat("line ", *expected.failing_line, ": ")),
                HasSubstr(absl::StrCat("offset ", address.offset + expected.good_runs, ","))));
    }
    if (expected.good_runs > 0) ExpectOutputs(source, address, expected);
    good_runs += expected.good_runs;
  }
  EXPECT_GT(failing, 0);
  EXPECT_GT(good_runs, programs * kRuns / 3);
}

VARIATE_ON_EACH_BACKEND(RandomProgramsTest);

}  // namespace
}  // namespace variate::program
