// `variate check`, and the counts that it checks.
#include "nlohmann/json.hpp"
#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

using CheckCommand = WithServer;

TEST_F(CheckCommand, PassesServedNumbersAndFailsThemAgainstAnotherDistribution) {
  EXPECT_THAT(Shell("variate check poisson lam=10.7 --engine xorwow --seed 6"),
              AllOf(HasSubstr("PASS: these 1000000 numbers"), HasSubstr("●")));
  Shell("variate check hypergeometric ngood=300 nbad=700 nsample=100 --seed 1 -n 1e4");
  const Outcome wrong = workspace_.Run(
      "variate check poisson lam=10.7 --seed 6 --against 'poisson lam=10.75' --json");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_THAT(wrong.err, HasSubstr("mean"));
  const auto report = nlohmann::json::parse(wrong.out);
  EXPECT_EQ(report["passed"], false);
  EXPECT_EQ(report["distribution"], "poisson lam=10.75");
}

TEST_F(CheckCommand, MovesAStreamOnlyByWhatItChecks) {
  Shell("variate stream create s --seed 1 && variate check --stream s -n 5000");
  EXPECT_THAT(workspace_.Run("variate check --stream s -n 99"), FailsWith("too few"));
  EXPECT_THAT(workspace_.Run("variate check --stream s --against gamma"),
              FailsWith("cannot check"));
  EXPECT_THAT(workspace_.Run("variate check binomial n=9007199254740993 p=0.5 --stream s"),
              FailsWith("n = 9007199254740993"));
  EXPECT_EQ(OffsetOf("s"), 5000);
}

TEST_F(CheckCommand, RefusesParametersThatNoServerSees) {
  Shell("seq 200 > numbers.txt");
  const std::string check = "variate check --input numbers.txt ";
  EXPECT_THAT(workspace_.Run(check + "binomial n=5 p=2"), FailsWith("p=2: p must"));
  EXPECT_THAT(workspace_.Run(check + "triangular left=0 mode=5 right=1"), FailsWith("mode must"));
  EXPECT_THAT(workspace_.Run(check + "integers low=5 high=1"), FailsWith("cannot check"));
}

TEST_F(CheckCommand, AllowsTheOneThatCurandsUniformsReach) {
  const std::string draw =
      " uniform --engine xorwow --dtype float32 --seed 0 --offset 138e6 -n 1e6 ";
  ASSERT_THAT(Shell("variate reduce" + draw + "--stat max --json"), HasSubstr("1.0"));
  Shell("variate check" + draw);
}

TEST_F(CheckCommand, ChecksAProgram) {
  workspace_.Write("sum.vc", "output float a = uniformf(), z = normalf(3, 2);");
  Shell(
      "variate check --program sum.vc --select z --against 'normal loc=3 scale=2' --seed 1 -n 1e4");
  EXPECT_THAT(workspace_.Run("variate check --program sum.vc"), FailsWith("one number a sample"));
}

TEST_F(CheckCommand, ChecksFilesWithoutAServer) {
  Shell("variate sample normal --dtype float32 --seed 1 -n 1e4 -o z.npy");
  Shell("variate sample uniform --dtype float32 --seed 1 -n 1e4 -o u.txt");
  workspace_.environment["VARIATE_SERVER"] = "unix:" + workspace_.PathOf("none");
  Shell("variate check normal --input z.npy && variate check --input - < u.txt");
  const Outcome sorted = workspace_.Run("sort -g u.txt | variate check --input -");
  EXPECT_EQ(sorted.status, 1);
  EXPECT_THAT(sorted.out, HasSubstr("FAIL: these 10000 numbers are not"));
  EXPECT_THAT(workspace_.Run("variate check normal scale=-1 --input z.npy"),
              FailsWith("scale must be a finite number, at least 0"));
}

}  // namespace
}  // namespace variate::testing
