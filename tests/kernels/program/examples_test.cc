// The programs of docs/programs.md and of client/examples/.
#include <algorithm>
#include <cstring>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "tests/kernels/backends.h"
#include "tests/kernels/program/compiling.h"

namespace variate::program {
namespace {

using ::testing::HasSubstr;

TEST(ReferencePageTest, EachExampleCompiles) {
  const std::vector<std::string> pieces = absl::StrSplit(ReadFile("docs/programs.md"), "```c\n");
  ASSERT_GT(pieces.size(), 4);
  for (size_t i = 1; i < pieces.size(); ++i)
    MustCompile(pieces[i].substr(0, pieces[i].find("```")));
}

TEST(ReferencePageTest, NamesEachFunctionAndShowsARealError) {
  const std::string page = ReadFile("docs/programs.md");
  for (const Operation& operation : kOperations) {
    if (operation.function.empty()) continue;
    EXPECT_THAT(page, HasSubstr(absl::StrCat("`", operation.function, "`")));
  }
  for (const DrawForm& form : DrawForms()) {
    EXPECT_THAT(page, HasSubstr(absl::StrCat("`", form.name, "(")));
  }
  EXPECT_THAT(page, HasSubstr(RefusalOf("output double y;\ny = norml(0, 2);")));
}

class ExamplesTest : public EachBackendTest {
 protected:
  static ProgramSource Example(const std::string& name) {
    return {MustCompile(ReadFile("client/examples/" + name + ".vc"))};
  }

  void ExpectMean(const std::string& name, uint64_t count, double mean,
                  double largest_error) const {
    const StatisticsSink sink = {{Statistic::kMean, Statistic::kStandardError}, std::nullopt};
    const auto found = RunJob(backend(), {Example(name), sink}, {.seed = 1}, count).results.at(0);
    const double error = std::get<double>(found.statistics[1]);
    EXPECT_LT(error, largest_error);
    EXPECT_NEAR(std::get<double>(found.statistics[0]), mean, 4 * error);
  }

  // Runs `source`, and gives each output as an array of T.
  template <typename T>
  std::vector<std::vector<T>> Outputs(const ProgramSource& source, uint64_t seed,
                                      uint64_t count) const {
    const Outcome outcome = RunProgram(backend(), source, {.seed = seed}, count);
    EXPECT_TRUE(outcome.fault.ok()) << outcome.fault;
    std::vector<std::vector<T>> outputs(outcome.fields.size());
    for (size_t byte = 0, i = 0; byte < outcome.bytes.size(); i = (i + 1) % outputs.size()) {
      const Field& field = outcome.fields[i];
      outputs[i].resize(outputs[i].size() + field.numbers());
      std::memcpy(&*(outputs[i].end() - field.numbers()), &outcome.bytes[byte], field.bytes());
      byte += field.bytes();
    }
    return outputs;
  }

  template <typename T>
  Array Upload(const std::vector<T>& values, std::vector<uint64_t> shape,
               Dtype dtype = kDtypeOf<T>) const {
    return MakeArray(backend(), dtype, std::move(shape), std::as_bytes(std::span(values)));
  }
};

TEST_P(ExamplesTest, Increment) {
  ProgramSource source = Example("increment");
  source.inputs["x"] = Upload<float>({-1, 0.5, 7}, {3});
  EXPECT_THAT(Outputs<float>(source, 1, 3)[0], testing::ElementsAre(0, 1.5, 8));
}

TEST_P(ExamplesTest, Pi) { ExpectMean("pi", 1 << 22, std::numbers::pi, 0.001); }

TEST_P(ExamplesTest, AsianOption) { ExpectMean("asian_option", 1 << 17, 5.78182, 0.025); }

TEST_P(ExamplesTest, XorshiftWalkCarriesItsStateOn) {
  constexpr uint64_t kWalkers = 4096;
  const auto walk = [&](const std::vector<std::vector<int32_t>>& last, int steps) {
    ProgramSource source = Example("xorshift_walk");
    source.arguments["steps"] = absl::int128(steps);
    source.inputs["last_state"] = Upload(last[0], {kWalkers}, Dtype::kUint32);
    source.inputs["last_position"] = Upload(last[1], {kWalkers});
    return Outputs<int32_t>(source, 0, kWalkers);
  };
  const auto start = Outputs<int32_t>(Example("xorshift_walk_seed"), 1, kWalkers);
  const auto end = walk(start, 100);
  EXPECT_EQ(walk(walk(start, 30), 70), end);
  double squares = 0;
  for (const int32_t position : end[1]) squares += position * position;
  // The standard error is 2.2.
  EXPECT_NEAR(squares / kWalkers, 100, 9);
}

TEST_P(ExamplesTest, TheGeneticAlgorithmFindsTheOptimum) {
  constexpr uint64_t kPopulation = 2000;
  auto generation = Outputs<float>(Example("genetic_start"), 0, kPopulation);
  EXPECT_LT(std::ranges::max(generation[1]), -100);
  ProgramSource step = Example("genetic_step");
  for (uint64_t seed = 1; seed <= 200; ++seed) {
    step.inputs["parents"] = Upload(generation[0], {kPopulation, 16});
    step.inputs["parent_fitness"] = Upload(generation[1], {kPopulation});
    generation = Outputs<float>(step, seed, kPopulation);
  }
  // The next best optimum is about -1.
  EXPECT_GT(std::ranges::max(generation[1]), -0.001);
}

VARIATE_ON_EACH_BACKEND(ExamplesTest);

}  // namespace
}  // namespace variate::program
