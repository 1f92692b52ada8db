// The examples of client/examples/ that use programs.
#include <numbers>

#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

class Examples : public WithServer {
 protected:
  Examples() { workspace_.LinkExamples(); }

  void ExpectMean(const std::string& arguments, double exact, double largest_error) const {
    const json result = json::parse(
        Shell("variate reduce --seed 1 --stat mean,stderr --json --program " + arguments));
    EXPECT_LT(result["stderr"], largest_error);
    EXPECT_NEAR(result["mean"], exact, 4 * result["stderr"].get<double>());
  }
};

// The word that follows `label` in a line.
std::string After(const std::string& line, const std::string& label) {
  const size_t start = line.find(label) + label.size();
  return line.substr(start, line.find(',', start) - start);
}

TEST_F(Examples, IncrementAddsOne) {
  Must(client_.UploadArray("x", std::vector<float>{1, 2.5, -4}));
  EXPECT_EQ(Shell("variate sample --program client/examples/increment.vc"), "2\n3.5\n-3\n");
}

TEST_F(Examples, PiIsPi) { ExpectMean("client/examples/pi.vc -n 1e7", std::numbers::pi, 6e-4); }

TEST_F(Examples, TheAsianOptionHasItsPrice) {
  ExpectMean("client/examples/asian_option.vc strike=100 -n 5e5", 5.78182, 0.012);
}

TEST_F(Examples, TheWalkCarriesItsStateFromCallToCall) {
  constexpr size_t kWalkers = 1000;
  Shell("variate array fill --program client/examples/xorshift_walk_seed.vc --seed 1 -n 1000");
  std::vector<uint32_t> states(kWalkers);
  Must(client_.DownloadArray("state", states));
  std::vector<int32_t> expected(kWalkers);
  for (size_t i = 0; i < kWalkers; ++i) {
    for (int step = 0; step < 5 * 7; ++step) {
      states[i] ^= states[i] << 13;
      states[i] ^= states[i] >> 17;
      states[i] ^= states[i] << 5;
      expected[i] += states[i] >> 31 == 1 ? 1 : -1;
    }
  }
  Shell(
      "variate array fill --program client/examples/xorshift_walk.vc steps=7 --repeat 5 "
      "--bind last_state=state,last_position=position");
  std::vector<int32_t> positions(kWalkers);
  Must(client_.DownloadArray("position", positions));
  EXPECT_EQ(positions, expected);
}

TEST_F(Examples, TheGeneticAlgorithmConvergesInConstantMemoryAndRepeats) {
  const auto evolve = [&](const std::string& arguments) -> std::vector<std::string> {
    return absl::StrSplit(Shell("variate-genetic " + arguments), '\n', absl::SkipEmpty());
  };
  const std::vector<std::string> lines = evolve("2000 300 1");
  ASSERT_EQ(lines.size(), 4);
  EXPECT_LT(std::stod(After(lines[0], "best fitness ")), -1);
  // The second-best optimum is -0.995.
  EXPECT_GT(std::stod(After(lines[1], "best fitness ")), -0.001);
  EXPECT_EQ(After(lines[0], "array bytes "), After(lines[1], "array bytes "));
  EXPECT_EQ(Must(client_.ListArrays()).used_bytes, 0);
  EXPECT_NE(evolve("2000 300 2").at(2), lines[2]);

  const Server on_cpu(workspace_, {.state = ".cpu", .backend = "cpu"});
  EXPECT_EQ(evolve("2000 300 1").at(2), lines[2]);
}

TEST_F(Examples, AKernelDrawsThePoissonNumbersOfAProgram) {
  constexpr int kNoGpu = 3;
  constexpr int kNotBuilt = 127;
  Shell("variate stream create s --seed 1; variate stream seek s 77");
  const Outcome outcome = workspace_.Run("variate-poisson-paths s 10000");
  if (BackendUnderTest() != "cuda" && (outcome.status == kNoGpu || outcome.status == kNotBuilt)) {
    GTEST_SKIP() << outcome.err;
  }
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("every path equals the server's"));
  // The rate's fixed point is 3 / (1 - 0.4 - 0.5).
  EXPECT_NEAR(std::stod(After(outcome.out, "from offset 77: ")), 30, 0.15);
  EXPECT_EQ(OffsetOf("s"), 10'077);
}

}  // namespace
}  // namespace variate::testing
