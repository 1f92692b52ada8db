// Programs and arrays as the sources of jobs.
#include <cstring>

#include "gmock/gmock.h"
#include "tests/kernels/golden_cases.h"
#include "tests/kernels/running/programs.h"

namespace variate {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Address kAddress = {.seed = 9, .offset = 1001};

// The double lies at an odd multiple of four bytes.
constexpr std::string_view kMixed = R"(
  output bool heads = uniformf() < 0.5;
  output double z[2] = {normal(), 1e6 + normal()};
  output long count = poisson(3);
)";

std::vector<uint64_t> Digests(const Outcome& outcome) {
  std::vector<uint64_t> digests;
  for (const ReductionResult& result : outcome.results) digests.push_back(Digest(result));
  return digests;
}

TEST_P(ProgramTest, ReducingAnArrayEqualsReducingItsSource) {
  for (const GoldenCase& golden : ScalarGoldenCases()) {
    const Outcome drawn =
        RunJob(backend(), {golden.source, ValuesSink()}, kGoldenAddress, kGoldenCount);
    const Dtype dtype = drawn.fields[0].dtype;
    std::vector<std::byte> shifted(3 * SizeOf(dtype));
    shifted.insert(shifted.end(), drawn.bytes.begin(), drawn.bytes.end());
    const auto check = [&](std::span<const std::byte> bytes, uint64_t first) {
      const ArraySource source = {MakeArray(backend(), dtype, {first + kGoldenCount}, bytes)};
      EXPECT_THAT(Digests(RunJob(backend(), {source, AllStatistics(golden.bins)}, {.offset = first},
                                 kGoldenCount)),
                  ElementsAre(golden.reduction_digest))
          << golden.name;
      EXPECT_TRUE(
          RunJob(backend(), {source, ValuesSink()}, {.offset = first}, kGoldenCount).bytes ==
          drawn.bytes);
    };
    check(drawn.bytes, 0);
    check(shifted, 3);
  }
}

TEST_P(ProgramTest, EachColumnReducesAsItsValuesDo) {
  constexpr uint64_t kCount = 100'003;
  const ProgramSource source = Compiled(kMixed);
  const StatisticsSink sink = AllStatistics(EvenBins{20, -2, 8});
  const Outcome drawn = RunJob(backend(), {source, ValuesSink()}, kAddress, kCount, 33'333);
  ASSERT_TRUE(drawn.bytes == RunProgram(FastestCpu(), source, kAddress, kCount).bytes);
  std::vector<uint64_t> expected;
  size_t start = 0;
  for (const Dtype dtype : {Dtype::kInt32, Dtype::kFloat64, Dtype::kFloat64, Dtype::kInt64}) {
    std::vector<std::byte> column;
    for (size_t i = start; i < drawn.bytes.size(); i += 28) {
      column.insert(column.end(), &drawn.bytes[i], &drawn.bytes[i] + SizeOf(dtype));
    }
    start += SizeOf(dtype);
    const ArraySource array = {MakeArray(FastestCpu(), dtype, {kCount}, column)};
    expected.push_back(Digests(RunJob(FastestCpu(), {array, sink}, {}, kCount)).at(0));
  }
  for (const uint64_t slice : {kCount, uint64_t{20'000}}) {
    EXPECT_EQ(Digests(RunJob(backend(), {source, sink}, kAddress, kCount, slice)), expected);
  }
}

TEST_P(ProgramTest, ChosenOutputsGoToTheirOwnArrays) {
  ProgramSource source = Compiled(kMixed);
  source.outputs = {"count", "z"};
  const auto plan = MustPrepare(backend(), {source, ValuesSink()});
  std::vector<Array> arrays = {ArrayOf(backend(), std::vector<int64_t>(1000)),
                               ArrayOf(backend(), std::vector<double>(2000))};
  for (const uint64_t first : {500, 0}) {
    Progress progress = {first,
                         {arrays[0].buffer->bytes().data(), arrays[1].buffer->bytes().data()}};
    const Slice slice = {plan.get(), Advance(kAddress, first), 500, nullptr, nullptr, &progress};
    while (progress.done < slice.count) MustLaunch(backend(), {&slice, 1});
  }
  for (const Array& array : arrays) {
    source.outputs = {array.dtype == Dtype::kInt64 ? "count" : "z"};
    EXPECT_TRUE(RunJob(backend(), {ArraySource{array}, ValuesSink()}, {}, array.shape[0]).bytes ==
                RunProgram(FastestCpu(), source, kAddress, 1000).bytes);
  }
}

// What is left of a random program. In simpler ones the GPU's assembler does not go wrong.
TEST_P(ProgramTest, TheBitsOfAConvertedBoolStayBits) {
  const ProgramSource source = Compiled(R"(
    output unsigned long v0;
    double v4 = false * true;
    param float v5 = 1.97e+00f;
    param uint v6 = 1;
    output double v7 = row;
    bool v8[3][6] = {(long)(v0 >= - true ? v4 : v0)};
    unsigned v17 = 0;
    do {
      for (int32_t v18 = 1; v18 <= (long)4; v18 += 2) {
        if ((double)(v17 | 46)) {
          unsigned long v19[6][2] = {
              v0, (v17 == v4 ? v4 : 1e+00 + 4.03e+00f) >= 0e+00f,
              2.87e+00f + 5ul - v8[(int32_t)((uint)v7 % len(v8))][0]};
          float v20 = v4 <= 4e-02f * 3469737517u || v7 <= row;
          v0 = v19[5][0] + v0 * 1000003;
          v0 = to_bits(v20) + v0 * 1000003;
        } else {
        }
      }
      if (v6 & 1 & 1) {
        if (to_bits(gammaf(1 + (! v4 & 1))) & 1) {
        } else {
        }
      } else {
        v4 *= (v5 < 36ul ? row : 11l - 13u) ? from_bits((ulong)v0) : 29ul;
      }
    } while (v17++ < ((unsigned)--v7 & 3));
  )");
  // Row 4 makes three passes, and each hashes the bits of 1.0f twice.
  uint64_t expected = 0;
  for (int i = 0; i < 6; ++i) expected = 0x3F800000 + expected * 1000003 * 1000003;
  uint64_t found = 0;
  std::memcpy(&found, &RunProgram(backend(), source, kAddress, 5).bytes.at(64), sizeof(found));
  EXPECT_EQ(found, expected);
}

TEST_P(ProgramTest, ASlowSliceYieldsAndGoesOnWithTheSameBits) {
  // A few runs take long enough to use up any launch's time.
  const ProgramSource source = Compiled(R"(
    output uint x = bits32();
    for (int left = row % 100000 == 0 ? 300000 : 1; left > 0; --left) x = (x ^ x >> 7) * 5 + 1;
  )");
  constexpr uint64_t kCount = 1'000'001;
  const Job reduction = {source, AllStatistics(EvenBins{9, 0, 5e9})};
  const Outcome drawn = RunProgram(backend(), source, kAddress, kCount);
  const Outcome reduced = RunJob(backend(), reduction, kAddress, kCount);
  EXPECT_GT(drawn.launches, 1);
  EXPECT_GT(reduced.launches, 1);
  EXPECT_TRUE(drawn.bytes ==
              RunJob(FastestCpu(), {source, ValuesSink()}, kAddress, kCount, 256).bytes);
  const ArraySource array = {MakeArray(FastestCpu(), Dtype::kUint32, {kCount}, drawn.bytes)};
  EXPECT_EQ(Digests(reduced), Digests(RunJob(FastestCpu(), {array, reduction.sink}, {}, kCount)));
}

TEST(InterpreterTest, RunsThatLoopOneAfterAnotherShareNoLaunch) {
  ProgramSource source = Compiled(R"(
    output uint y;
    for (int i = 255; i >= 0; --i) if (i == row % 256) while (y < 5000 + row) y = (y | 0) + 1;
  )");
  source.step_budget = program::kLeastStepBudget;
  const Outcome outcome = RunProgram(FastestCpu(), source, {}, 256);
  EXPECT_GT(outcome.launches, 2);
  const std::vector<uint32_t> y = ValuesOf<uint32_t>(outcome);
  for (uint32_t row = 0; row < 256; ++row) ASSERT_EQ(y[row], 5000 + row);
}

TEST_P(ProgramTest, AFaultNamesItsLineAndTheFirstOffset) {
  ProgramSource source = Compiled(
      "param long bad_index = -1, bad_scale = -1, endless = -1; input float x[]; output float y;\n"
      "y = x[bad_index >= 0 && row >= bad_index ? row : 0];\n"
      "y += normalf(0, bad_scale >= 0 && row >= bad_scale ? -row : 1);\n"
      "while (endless >= 0 && row >= endless) y += 1;\n");
  source.inputs = {{"x", ArrayOf(backend(), std::vector<float>(10))}};
  const auto fault = [&](Arguments arguments) {
    source.arguments = std::move(arguments);
    const absl::Status status = RunProgram(backend(), source, kAddress, 400'000).fault;
    EXPECT_EQ(RunJob(backend(), {source, AllStatistics()}, kAddress, 400'000, 65'536).fault,
              status);
    return std::string(status.message());
  };
  EXPECT_EQ(fault({}), "");
  EXPECT_THAT(fault({{"bad_index", 333'333.0}}),
              AllOf(HasSubstr("line 2: "), HasSubstr("333333"), HasSubstr("offset 334334,")));
  // The earlier run fails on the later line.
  EXPECT_EQ(fault({{"bad_index", 78.0}, {"bad_scale", 77.0}}),
            "line 3: normal as float32: scale = -77 is not allowed: it must be a finite number, at "
            "least 0 (first at offset 1078, row 77)");
  EXPECT_THAT(fault({{"endless", 5.0}, {"bad_index", 200.0}}),
              AllOf(HasSubstr("line 4: "), HasSubstr("10000000"), HasSubstr("offset 1006,")));
}

TEST(BindingTest, AMismatchIsNamed) {
  const ProgramSource valid = [] {
    ProgramSource source =
        Compiled("param uint n; param float r = 1; input int x[][2]; output int y;", {{"n", 1e6}});
    source.inputs = {{"x", ArrayOf(FastestCpu(), std::vector<int32_t>(6))}};
    source.inputs["x"].shape = {3, 2};
    return source;
  }();
  const auto refusal = [&](auto change) {
    ProgramSource source = valid;
    change(source);
    return std::string(FastestCpu().Prepare({source, ValuesSink()}).status().message());
  };
  EXPECT_EQ(refusal([](auto&) {}), "");
  EXPECT_THAT(refusal([](auto& s) { s.arguments.clear(); }), HasSubstr("n is missing"));
  EXPECT_THAT(refusal([](auto& s) { s.arguments["m"] = 1.0; }),
              HasSubstr("no parameter m: it has n, r"));
  for (const Argument& wrong :
       {Argument(1.5), Argument(absl::int128(-1)), Argument(0x1p32), Argument(std::nan(""))}) {
    EXPECT_THAT(refusal([&](auto& s) { s.arguments["n"] = wrong; }),
                HasSubstr("a whole number from 0 to 4294967295"));
  }
  EXPECT_THAT(refusal([](auto& s) { s.arguments["r"] = 1e39; }),
              HasSubstr("r = 1e+39 is not allowed"));
  EXPECT_THAT(refusal([](auto& s) { s.inputs.clear(); }), HasSubstr("input x needs an array"));
  EXPECT_THAT(refusal([](auto& s) { s.inputs["x"].dtype = Dtype::kFloat32; }),
              HasSubstr("must be int32"));
  EXPECT_THAT(refusal([](auto& s) { s.inputs["x"].shape = {2, 3}; }),
              HasSubstr("(2, 3): it must be (any, 2)"));
  EXPECT_THAT(refusal([](auto& s) { s.inputs["x"].shape = {6}; }),
              HasSubstr("(6): it must be (any, 2)"));
  EXPECT_THAT(refusal([](auto& s) { s.outputs = {"z"}; }), HasSubstr("no output z: it has y"));
  EXPECT_THAT(refusal([](auto& s) { s.outputs = {"y", "y"}; }), HasSubstr("named twice"));
}

}  // namespace
}  // namespace variate
