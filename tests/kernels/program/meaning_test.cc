// The rules of docs/programs.md, on values worked out from that page.
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/program/compiling.h"

namespace variate::program {
namespace {

using ::testing::HasSubstr;

class MeaningTest : public EachBackendTest {
 protected:
  // Of four runs, or nothing. `x` is {0, 1, ..., 5} as 2 by 3, if it is declared.
  std::string FaultOf(const std::string& statements, uint32_t budget = kLeastStepBudget) const {
    ProgramSource source = {.program = MustCompile("output int y;" + statements),
                            .step_budget = budget};
    const int32_t values[] = {0, 1, 2, 3, 4, 5};
    if (!source.program->inputs.empty()) {
      source.inputs["x"] =
          MakeArray(backend(), Dtype::kInt32, {2, 3}, std::as_bytes(std::span(values)));
    }
    return std::string(RunProgram(backend(), source, {.offset = 100}, 4).fault.message());
  }
};

TEST_P(MeaningTest, NumbersFollowTheRules) {
  EXPECT_EQ(FaultOf(R"(
    param int most = 2147483647, minus = -1; param float tenth = 0.1, huge = 1e30;
    assert(most + 1 == -most - 1 && (most + 1) / minus == most + 1 && (most + 1) % minus == 0);
    assert(7 / -2 == -3 && -7 % 2 == -1 && minus > 1u && minus < 1l);
    assert(most << 33 == -2 && minus >> 40 == -1 && 1u << minus == 0x80000000 && 1l << 33 > most);
    assert(int(huge) == most && uint(-huge) == 0 && long(huge * nan) == 0 && int(-1.9) == -1);
    assert(tenth == 0.1 && tenth == 1.0 / 10 && tenth != double(0.1) && tenth != tenth * 1l + 1);
    const double named = 0.1;
    assert(tenth != named && to_bits(-tenth * nan) == to_bits(float(nan)));
    assert(0xFFFFFFFF + 1 == 0 && 4294967295 + 1 == 1l << 32 && 0xE+1 == 15 && 0x1.8p1 == 3);
    assert(.5 == 5e-1 && 1.f == 1 && 18446744073709551615u == ~0ul && true + true == 2);
    assert(from_bits(0x3F800000u) == 1 && to_bits(1.0) == 0x3FF0000000000000);
    assert(abs(minus) / 2 == 0 && fabs(minus) / 2 == 0.5 && sqrt(4) == 2 && fminf(1, 2) == 1);
    assert(sqrtf(2.0) != double(sqrt(2.0)) && M_PI == pi && isinf(INFINITY) && bool(nan));
  )"),
            "");
}

TEST_P(MeaningTest, EvaluationGoesFromLeftToRight) {
  EXPECT_EQ(FaultOf(R"(
    int a = 1, i = 0, v[3];
    assert(a + (a = 3) == 4 && (a += a = 5) == 8 && a++ > a++ == false);
    v[i++] = i;
    assert(v[0] == 1);
    int next(int& k) { return ++k; }
    int pair(int high, int low) { return 10 * high + low; }
    assert(pair(next(i), pair(i, next(i))) == 43);
    void both(int& p, int& q) { p += 1; q *= 2; }
    both(v[0], v[0]);
    int before = a;
    for (int k = 0; k < 3; ++k) a += before;
    assert(v[0] == 4 && a == 40);
  )"),
            "");
}

TEST_P(MeaningTest, ArraysAndScopesFollowTheRules) {
  EXPECT_EQ(FaultOf(R"(
    input int x[][3];
    int nested[][3] = {{1}, {2, 3,}}, flat[2][2] = {1, 2, 3};
    int sum(const int v[]) { int s; for (int i = 0; i < len(v); ++i) s += v[i]; return s; }
    assert(len(nested) == 2 && sum(nested[0]) == 1 && sum(nested[1]) == 5 && flat[1][0] == 3);
    assert(len(x) == 2 && len(x, 1) == 3 && len(x[1]) == 3 && sum(x[1]) == 12);
    for (int k = 0; k < 2; ++k) { int fresh[2], count; assert(fresh[1]++ == 0 && count++ == 0); }
    assert(offset == 100 + row);
    { int row = 9, pi = 3, exp = 1; assert(row + pi + exp == 13); }
  )"),
            "");
}

TEST_P(MeaningTest, FaultsNameTheLineTheValuesAndTheRun) {
  const std::pair<std::string, std::string> cases[] = {
      {"int a[3];\ny = a[row];",
       "line 2: index 3 is outside 'a', whose size is 3 (first at offset 103"},
      {"int a[3]; y = a[row << 32];", "index 4294967296 is outside 'a'"},
      {"input int x[][3]; y = x[1][int(-row)];",
       "index -1 is outside axis 1 of 'x', whose size is 3"},
      {"y = 1 % (2 - row);", "integer division by zero (first at offset 102"},
      {"y = integers(1, 3 - row);", "high is 1, but it must be above low, 1"},
      {"\n\nassert(row < 1);", "line 3: the assertion does not hold"},
      {"\nwhile (row > 1) {}",
       "line 2: the run took more than its budget of 1000000 steps; this loop may be endless "
       "(first at offset 102"},
  };
  for (const auto& [statements, message] : cases)
    EXPECT_THAT(FaultOf(statements), HasSubstr(message));
}

TEST_P(MeaningTest, TheBudgetIsExact) {
  // Each pass costs the least, 8, and so does the test that ends the loop.
  const std::string loop = "while (y < 125000) y++;";
  EXPECT_EQ(FaultOf(loop, 1'000'008), "");
  EXPECT_THAT(FaultOf(loop, 1'000'007), HasSubstr("budget of 1000007 steps"));
}

VARIATE_ON_EACH_BACKEND(MeaningTest);

}  // namespace
}  // namespace variate::program
