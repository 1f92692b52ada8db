// Runs of MCMC, through the command line.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "nlohmann/json.hpp"
#include "tests/end_to_end/server.h"
#include "variate/client/mcmc.h"

namespace variate::testing {
namespace {

using nlohmann::json;
using std::filesystem::absolute;
using ::testing::HasSubstr;

constexpr char kNormal[] = "unknown double x; x ~ normal(3, 2);";

class Posterior : public WithServer {
 protected:
  json Run(const std::string& arguments) const {
    return json::parse(Shell("variate mcmc --json --seed 1 " + arguments));
  }
  json RunText(const std::string& text, const std::string& options = "") const {
    workspace_.Write("m.vc", text);
    return Run("m.vc " + options);
  }
};

// Within five standard errors, the reference's own among them.
void ExpectMoments(const json& found, const json& expected) {
  for (const std::string moment : {"mean", "sd"}) {
    EXPECT_NEAR(found.at(moment), expected.at(moment),
                5 * std::hypot(found.at("mcse_" + moment).get<double>(),
                               expected.value("mcse_" + moment, 0.0)))
        << moment;
  }
}

void ExpectMoments(const json& found, double mean, double sd) {
  ExpectMoments(found, {{"mean", mean}, {"sd", sd}});
}

TEST_F(Posterior, BothSamplersFindTheRegression) {
  const std::string folder = absolute("../shared/data/robust_regression/");
  std::ifstream file(folder + "reference.json");
  if (!file) GTEST_SKIP() << folder << " is absent";
  const json reference = json::parse(file)["parameters"];
  for (const char* options : {"", " --sampler ensemble"}) {
    const json found = Run(absl::StrCat(absolute("client/examples/robust_regression.vc").string(),
                                        " --data ", folder, "people.csv", options))["parameters"];
    for (const auto& [name, expected] : reference.items()) {
      SCOPED_TRACE(name + options);
      ExpectMoments(found.at(name), expected);
      EXPECT_NEAR(found[name]["q97.5"], expected["q97.5"], 0.07 * expected["sd"].get<double>());
    }
  }
}

class Reference : public Posterior, public ::testing::WithParamInterface<std::string> {};

TEST_P(Reference, MatchesWithDefaultSettings) {
  const std::filesystem::path model = absolute(GetParam());
  const std::string folder = absolute("../shared/data/posteriors") / model.stem();
  std::ifstream file(folder + "/reference.json");
  if (!file) GTEST_SKIP() << folder << " is absent";
  const json found = Run(absl::StrCat(model.string(), " --data ", folder, "/data.json"));
  const json reference = json::parse(file);
  for (const auto& [key, expected] : reference["parameters"].items()) {
    SCOPED_TRACE(key);
    std::string name = key;
    // The references count from 1, and to less than 10.
    if (name.ends_with(']')) --name[name.size() - 2];
    ExpectMoments(found["parameters"].at(name), expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Published, Reference,
                         ::testing::Values("tests/mcmc/models/arK.vc",
                                           "client/examples/eight_schools.vc",
                                           "tests/mcmc/models/kidiq.vc",
                                           "tests/mcmc/models/sblrc.vc",
                                           "tests/mcmc/models/low_dim_gauss_mix.vc"));

TEST_F(Posterior, ACorrelatedGaussianOfManyScales) {
  // A CPU takes too long over the whole.
  const int size = BackendUnderTest() == "cpu" ? 24 : 100;
  const json found = Run(absl::StrCat(absolute("tests/mcmc/models/gaussian.vc").string(),
                                      " size=", size))["parameters"];
  for (int i = 0; i < size; ++i)
    ExpectMoments(found[absl::StrCat("x[", i, "]")], i, std::pow(1.1, i));
  EXPECT_NEAR(found["x[20]"]["correlations"][22], 0.81, 0.03);
}

TEST_F(Posterior, ALogisticRegressionAgreesWithQuadrature) {
  constexpr int kRows = 67;
  const auto x = [](int i) { return i / 16.0 - 1; };
  const auto y = [&](int i) { return std::sin(i * i) < x(i) / 2 ? 1 : 0; };
  std::string table = "x,y";
  for (int i = 0; i < kRows; ++i) absl::StrAppend(&table, "\n", x(i), ",", y(i));
  workspace_.Write("d.csv", table);
  const json found = RunText(R"(
      input double x[]; input int y[]; unknown double a, b;
      for (int i = 0; i < len(y); ++i) y[i] ~ bernoulli_logit(a + b * x[i]);)",
                             "--data d.csv --chains 256");
  double moments[3] = {};
  for (int cell = 0; cell < 60 * 60; ++cell) {
    const double a = (cell % 60 - 30) * 0.1;
    const double b = std::floor(cell / 60.0) * 0.1 - 1;
    double density = 1;
    for (int i = 0; i < kRows; ++i) density /= 1 + std::exp((1 - 2 * y(i)) * (a + b * x(i)));
    for (double& moment : moments) moment += std::exchange(density, density * b);
  }
  const double mean = moments[1] / moments[0];
  ExpectMoments(found["parameters"]["b"], mean, std::sqrt(moments[2] / moments[0] - mean * mean));
}

TEST_F(Posterior, TransformsHaveTheirJacobians) {
  const json found = RunText(R"(
      unknown float a in (1, 3), b in (-inf, 2) = -5, c in (0, a), o[3] in (0, 1) ordered, s[3] simplex;
      output float noise = normalf(a, 1);
      2 - b ~ exponential(3);
      target -= log(a);)",
                             "--chains 256")["parameters"];
  ExpectMoments(found["a"], 2, std::sqrt(1.0 / 3));
  ExpectMoments(found["b"], -1, 3);
  ExpectMoments(found["c"], 1, 2.0 / 3);
  ExpectMoments(found["o[0]"], 0.25, std::sqrt(3.0 / 80));
  ExpectMoments(found["s[2]"], 1.0 / 3, std::sqrt(1.0 / 18));
  ExpectMoments(found["noise"], 2, std::sqrt(4.0 / 3));
  EXPECT_NEAR(found["b"]["hdi"][0], 2 + 3 * std::log(0.05), 0.3);
  EXPECT_NEAR(found["b"]["hdi"][1], 2, 0.05);
}

TEST_F(Posterior, IntervalsStayWithinBounds) {
  const json found = RunText(
      "const double top = inf; unknown double s[3] in (0, top) = exp(0); s ~ exponential(1);");
  for (const auto& [name, each] : found["parameters"].items())
    EXPECT_GT(each.at("hdi").at(0), 0) << name;
  EXPECT_THAT(
      Shell("variate mcmc m.vc --seed 1 --hdi 0.95"),
      HasSubstr(absl::StrFormat(" %.5g ", found["parameters"]["s[0]"]["hdi"][1].get<double>())));
}

TEST_F(Posterior, EachEvaluationOfALoopOfUnknownLengthHasTheWholeBudget) {
  const Server small(workspace_, {.state = ".small", .flags = "--max-program-steps 1000000"});
  workspace_.Write(
      "m.vc",
      "unknown double mu; for (double t = 0; t < 5000; t += 1) target += -square(mu) / 10000;");
  const Outcome outcome = workspace_.Run(
      "variate mcmc m.vc --json --seed 1 --sampler ensemble --chains 16 --thin 1000 --draws 8");
  ASSERT_THAT(outcome.status, ::testing::AnyOf(0, 4)) << outcome.err;  // So few need not converge.
  ExpectMoments(json::parse(outcome.out)["parameters"]["mu"], 0, 1);
}

TEST_F(Posterior, PointsAreReadByNameUnderAHeaderAndOtherwiseInOrder) {
  workspace_.Write("m.vc", "unknown double a, b[2]; target += a + 10 * b[0] + 100 * b[1];");
  for (const char* table : {"1,2,3\n", "a,b[0],b[1]\n1,2,3\n", "b[1];note;a;b[0]\n3;x;1;2\n"}) {
    workspace_.Write("at.csv", table);
    EXPECT_EQ(json::parse(Shell("variate mcmc m.vc --at at.csv --json")),
              json::parse(R"({"log_densities": [321], "gradients": [[1, 10, 100]]})"))
        << table;
  }
  workspace_.Write("at.csv", "1,2\n3,4\n5,6\n");
  EXPECT_THAT(workspace_.Run("variate mcmc m.vc --at at.csv").err, HasSubstr("rows of 3 numbers"));
}

TEST_F(Posterior, NanRejectsTheMove) {
  for (const char* options : {"", "--sampler ensemble"}) {
    const json found = RunText("unknown double x = 1; target += log(x) - x;", options);
    ExpectMoments(found["parameters"]["x"], 2, std::sqrt(2));
  }
}

TEST_F(Posterior, AGradientThatIsNanCutsNothingOff) {
  // Above 0.89 the power overflows, and the term's slope is zero times infinity.
  const json found =
      RunText("unknown double x; x ~ normal(0, 1); target += 1 / (1e9 + exp(800 * x));");
  ExpectMoments(found["parameters"]["x"], 0, 1);
}

TEST_F(Posterior, RoundingFarOutIsNotTakenForAMode) {
  // From about 1e16 on, the first factor is rounded to zero, which leaves a higher density.
  for (const char* options : {"", "--sampler ensemble"}) {
    const json found = RunText(
        "unknown double n in (0, inf); target += ((n + 1) - n) * (gamma_lpdf(n, 9, 1) - 300) - (n "
        "> 1e15) * 2 * log(n);",
        options);
    ExpectMoments(found["parameters"]["n"], 9, 3);
  }
}

TEST_F(Posterior, AScaleMayBeHuge) {
  for (const char* options : {"", "--sampler ensemble"}) {
    const json found = RunText("unknown double s in (0, inf); s ~ gamma(9, 1e15);", options);
    ExpectMoments(found["parameters"]["s"], 9e15, 3e15);
  }
}

TEST_F(Posterior, SaysWhenItHasNotConverged) {
  for (const char* text :
       {"unknown double x;", "unknown double a, b; a + b ~ normal(0, 1);",
        "unknown double s in (0, inf); target -= log(s);",
        "unknown double s in (0, inf); s ~ lognormal(40, 3);",
        "unknown double p in (0, 1); p ~ beta(0.1, 0.1);",
        "unknown float p in (1, 2); p - 1 ~ beta(0.1, 1);",
        "unknown double x; target += log_sum_exp(normal_lpdf(x, -50, 1), normal_lpdf(x, 50, 1));",
        "unknown double x; target += log_sum_exp(normal_lpdf(x, 0, 1), normal_lpdf(x, 60, 1));"}) {
    workspace_.Write("m.vc", text);
    for (const char* sampler : {"hmc", "ensemble"}) {
      // Few chains start far enough out to find the last mode.
      const int chains = absl::StrContains(text, "60") ? 256 : 32;
      const Outcome outcome = workspace_.Run(
          absl::StrCat("variate mcmc m.vc --seed 1 --chains ", chains, " --sampler ", sampler));
      EXPECT_EQ(outcome.status, 4) << text << " " << sampler << "\n" << outcome.out;
      EXPECT_THAT(outcome.err, HasSubstr("not converged: "));
    }
  }
}

TEST_F(Posterior, TakesOneOffsetAndRepeatsOnTheCpu) {
  workspace_.Write(
      "m.vc", "unknown double x[20], s in (0, 9); x ~ student_t(4, 1, s); s ~ gamma(90, 0.01);");
  Workspace other;
  const Server cpu(other, {.backend = "cpu"});
  Must(client_.CreateStream("s", {.seed = 5}));
  for (int offset = 0; const std::string sampler : {"hmc", "ensemble --thin 2"}) {
    const std::string command =
        "variate mcmc m.vc --json --plot --chains 128 --draws 16 --sampler " + sampler;
    json here = json::parse(workspace_.Run(command + " --stream s").out);
    json there = json::parse(
        workspace_
            .Run(absl::StrCat(command, " --seed 5 --offset ", offset, " --server ", cpu.address()))
            .out);
    EXPECT_EQ(here["parameters"], there["parameters"]);
    EXPECT_EQ(OffsetOf("s"), ++offset);
  }
}

TEST_F(Posterior, ARefusalMovesNoStream) {
  workspace_.Write("m.vc", kNormal);
  Shell("variate stream create p --seed 1; variate stream create x --seed 2 --engine xorwow");
  EXPECT_THAT(workspace_.Run("variate mcmc m.vc --stream x"), FailsWith("be Philox"));
  EXPECT_THAT(workspace_.Run("variate mcmc m.vc --stream p --chains 3"), FailsWith("chains = 3"));
  EXPECT_THAT(workspace_.Run("variate mcmc m.vc --stream p k=1"), FailsWith("has no param k"));
  workspace_.Write("a.csv", "Name,Height (in)\nAda,64\n");
  EXPECT_THAT(workspace_.Run("variate mcmc m.vc --stream p --data a.csv"),
              FailsWith("give --data NAME=a.csv:COLUMN"));
  EXPECT_EQ(OffsetOf("p") + OffsetOf("x"), 0);
  workspace_.Write("n.vc", "unknown double x; -1 ~ poisson(exp(x));");
  EXPECT_THAT(workspace_.Run("variate mcmc n.vc"), FailsWith("is not finite at any"));
  workspace_.Write("n.vc", "input double y[]; unknown double x; y ~ normal(x, 1);");
  workspace_.Write("a.csv", "y\n1\nnan\n");
  EXPECT_THAT(workspace_.Run("variate mcmc n.vc --data a.csv"),
              FailsWith("element 1 of the data 'y' is nan"));
}

TEST_F(Posterior, ReturnsTheDrawsThatItSummarised) {
  v1::SamplePosteriorRequest request;
  request.mutable_model()->set_text(
      "input double y[]; unknown double x; x ~ normal(y[len(y) - 1], 2);");
  // More than a request holds.
  client::SetData(*request.mutable_model(), "y", std::vector<double>(600'000, 3));
  request.mutable_origin()->mutable_address()->set_seed(1);
  request.set_returned_chains(1024);
  const client::Posterior found = Must(client_.SamplePosterior(request));
  ASSERT_EQ(found.draws.size(), found.diagnostics.kept_draws());
  double mean = 0;
  for (const double draw : found.draws) mean += draw / static_cast<double>(found.draws.size());
  EXPECT_NEAR(found.Find("x")->mean(), mean, 1e-9);
  EXPECT_NEAR(mean, 3, 5 * found.Find("x")->mcse_mean());
  EXPECT_EQ(Must(client_.ListArrays()).used_bytes, 0);
}

TEST_F(Posterior, CanBeCancelled) {
  workspace_.Write("m.vc", kNormal);
  Process run(workspace_, "exec variate mcmc m.vc --thin 100000 --draws 100000");
  ASSERT_TRUE(Eventually([&] { return !Must(client_.ListJobs()).empty(); }));
  ASSERT_TRUE(client_.CancelJob(Must(client_.ListJobs())[0].id()).ok());
  EXPECT_EQ(run.Wait().status, 1);
  EXPECT_TRUE(Eventually([&] { return Must(client_.ListArrays()).used_bytes == 0; }));
}

TEST_F(Posterior, ALargeRunLeavesItsTenantRoom) {
  workspace_.Write("m.vc", kNormal);
  const Server small(workspace_, {.state = "small", .flags = "--max-queued-requests 16"});
  client::Client client = small.Connect();
  Process run(workspace_, "exec variate mcmc m.vc --thin 100000 --draws 100000");
  ASSERT_TRUE(Eventually([&] { return !Must(client.ListJobs()).empty(); }));
  EXPECT_EQ(workspace_.Run("variate sample normal --seed 1 --count 4").status, 0);
}

}  // namespace
}  // namespace variate::testing
