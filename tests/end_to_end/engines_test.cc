// The engines and inversion, from the command line.
#include <cmath>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using Engines = WithServer;

TEST_F(Engines, AXorwowStreamBehavesAsCurandsGeneratorDoes) {
  const std::string draw = "variate sample uniform --dtype float32 --stream x --count 3";
  Shell("variate stream create x --engine xorwow --seed 0");
  EXPECT_EQ(Shell(draw), "0.74021935\n0.9209938\n0.03902049\n");
  EXPECT_EQ(Shell(draw), "0.9689629\n0.92514056\n0.4463501\n");
  for (int i = 0; i < 2; ++i) {
    Shell("variate stream reseed x --seed 123");
    EXPECT_EQ(Shell(draw), "0.48431787\n0.40131402\n0.79087174\n");
  }
  EXPECT_EQ(Shell(draw + " --offset 6"), "0.048817795\n0.57627815\n0.8071622\n");
  EXPECT_THAT(workspace_.Run("variate sample gamma shape=2 --stream x --count 1"),
              FailsWith("normal, "));
  EXPECT_EQ(OffsetOf("x"), 3);
}

TEST_F(Engines, SobolPointsComeALineEachAndReduceByDimension) {
  const std::string points = " uniform --engine sobol --dimensions 2 ";
  EXPECT_EQ(Shell("variate sample" + points + "--offset 1 --count 2 --format csv | tail -2"),
            "0.5,0.5\n0.75,0.25\n");
  EXPECT_THAT(Shell("variate reduce" + points + "--count 4 --stat mean"),
              ::testing::HasSubstr("0.375"));
  EXPECT_THAT(workspace_.Run("variate sample" + points + "--seed 1 --count 1"),
              FailsWith("scrambled_sobol"));
}

TEST_F(Engines, InvertedCountsRiseWithTheirRate) {
  Shell(
      "for lam in 10 11; do variate sample poisson lam=$lam --seed 1 -n 1000 --inversion > $lam; "
      "done");
  EXPECT_EQ(Shell("paste 10 11 | awk '$1 > $2 { fell++ } $1 < $2 { rose++ } END { print fell + 0, "
                  "(rose > 500) }'"),
            "0 1\n");
}

// Reported errors are true if the distances from the price, in those errors, are as Student's.
TEST_F(Engines, ScrambledSobolPricesTheAsianOptionBetterAndKnowsItsError) {
  const auto price = [&](const std::string& options) {
    const auto found = nlohmann::json::parse(
        Shell("variate reduce --program " +
              std::filesystem::absolute("client/examples/asian_option.vc").string() +
              " --stat mean,stderr --json " + options));
    return std::pair(found["mean"].get<double>(), found["stderr"].get<double>());
  };
  const auto on_sobol = [&](int seed, int points) {
    return price(
        absl::StrCat("--engine scrambled_sobol --scrambles 16 --seed ", seed, " -n ", points));
  };
  const auto [reference, reference_error] = on_sobol(100, 16384);
  const auto [plain, plain_error] = price("--seed 1 -n 16384");
  EXPECT_NEAR(plain, reference, 4 * plain_error);
  constexpr int kRuns = 12;
  double squares = 0;
  for (int seed = 0; seed < kRuns; ++seed) {
    const auto [mean, error] = on_sobol(seed, 1024);
    EXPECT_LT(error, 0.75 * plain_error);
    squares += std::pow((mean - reference) / std::hypot(error, reference_error), 2);
  }
  EXPECT_GT(squares / kRuns, 0.2);
  EXPECT_LT(squares / kRuns, 3.5);
}

}  // namespace
}  // namespace variate::testing
