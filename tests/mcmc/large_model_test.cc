// Models with many rows or many unknowns, whose posteriors are known exactly.
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/server.h"
#include "variate/client/mcmc.h"

namespace variate::testing {
namespace {

// A CPU takes too long over the sizes and the chains that a GPU gets.
int SizeFor(int cpu, int gpu) { return BackendUnderTest() == "cpu" ? cpu : gpu; }

std::vector<double> Scattered(int rows) {
  std::vector<double> y(rows);
  for (int i = 0; i < rows; ++i) y[i] = std::sin(1.0 * i * i) + 3;
  return y;
}

class LargeModel : public WithServer {
 protected:
  static v1::SamplePosteriorRequest RequestFor(const std::string& text,
                                               const std::vector<double>& y) {
    v1::SamplePosteriorRequest request;
    request.mutable_model()->set_text("input double y[];" + text);
    client::SetData(*request.mutable_model(), "y", y);
    request.mutable_origin()->mutable_address()->set_seed(1);
    return request;
  }

  client::Posterior Sample(v1::SamplePosteriorRequest request) {
    if (BackendUnderTest() == "cpu") request.set_chains(32);
    client::Posterior found = Must(client_.SamplePosterior(request));
    EXPECT_THAT(found.diagnostics.problems(), ::testing::IsEmpty());
    return found;
  }
};

void ExpectMoments(const v1::Marginal& found, double mean, double sd) {
  EXPECT_NEAR(found.mean(), mean, 5 * found.mcse_mean()) << found.name();
  EXPECT_NEAR(found.sd(), sd, 5 * found.mcse_sd()) << found.name();
}

// The scale is so small that one row more or less would move the mean by many errors.
TEST_F(LargeModel, EveryRowCountsOnceAndThePriorToo) {
  const std::vector<double> y = Scattered(SizeFor(24'011, 100'003));
  const client::Posterior found = Sample(RequestFor(R"(
      unknown double x, z;
      z ~ normal(4, 2);
      int i;
      for (i = len(y) - 1; i >= 0; --i) y[i] ~ normal(x, 1e-3);
      assert(i == -1);)",
                                                    y));
  double mean = 0;
  for (const double each : y) mean += each / static_cast<double>(y.size());
  ExpectMoments(*found.Find("x"), mean, 1e-3 / std::sqrt(y.size()));
  ExpectMoments(*found.Find("z"), 4, 2);
}

TEST_F(LargeModel, AHierarchyOfManyGroups) {
  const int groups = SizeFor(40, 300);
  constexpr int kEach = 4;
  const std::vector<double> y = Scattered(groups * kEach);
  const client::Posterior found = Sample(RequestFor(absl::StrCat("const int J = ", groups, R"(;
      unknown double mu, a[J];
      a ~ normal(mu, 1);
      for (int i = 0; i < len(y); ++i) y[i] ~ normal(a[i % J], 1);)"),
                                                    y));
  std::vector<double> sums(groups);
  double mu = 0;
  for (size_t i = 0; i < y.size(); ++i) {
    sums[i % groups] += y[i];
    mu += y[i] / static_cast<double>(y.size());
  }
  const double variance = (1 + 1.0 / kEach) / groups;
  ExpectMoments(*found.Find("mu"), mu, std::sqrt(variance));
  for (int j = 0; j < groups; ++j) {
    ExpectMoments(found.marginals[1 + j], (sums[j] + mu) / (kEach + 1),
                  std::sqrt(kEach + 1 + variance) / (kEach + 1));
  }
}

// The first has its rows in shards, with work on the data alone. The second, which only the forward
// mode takes, has its unknowns in shards. The third seems so long that most shards get none.
TEST_F(LargeModel, ShardsFindWhatTheWholeDoesWithTheSameBitsOnTheCpu) {
  Workspace other;
  const Server cpu(other, {.backend = "cpu"});
  for (const auto& [text, rows] : {std::pair(R"(unknown double x, w;
               x ~ normal(1, 1e-3);
               w ~ normal(0, 1);
               for (int i = 0; i < len(y); ++i) {
                 target += 1e-4 * x * log(y[i]) - 1e-9 * log(y[i] + square(w));
               })",
                                             8003),
                                   std::pair(R"(unknown double x, w[4];
               x ~ normal(1, 1e-3);
               w ~ normal(0, 1);
               double s = 0;
               for (int i = 0; true; ++i) {
                 if (i == len(y)) break;
                 for (int k = 0; k < 30; ++k) s = 0.5 * s + sin(y[i] * x);
               }
               target += 1e-9 * s;)",
                                             2),
                                   std::pair(R"(unknown double x;
               x ~ normal(1, 1e-3);
               double s = 0;
               while (true) { while (true) { while (true) { while (true) {
                 s = 0.5 * s + sin(y[0] * x);
                 if (s > -9) break; } if (s > -9) break; } if (s > -9) break; } if (s > -9) break; }
               target += 1e-9 * s;)",
                                             1)}) {
    v1::SamplePosteriorRequest request = RequestFor(text, Scattered(rows));
    request.set_chains(32);
    request.set_draws(32);
    const client::Posterior here = Must(client_.SamplePosterior(request));
    ExpectMoments(*here.Find("x"), 1, 1e-3);
    for (size_t j = 1; j < here.marginals.size(); ++j) ExpectMoments(here.marginals[j], 0, 1);
    // A wrong gradient would be rejected, or need small steps.
    EXPECT_LE(here.diagnostics.leapfrog_steps(), 4);
    if (BackendUnderTest() == "cpu") continue;
    const client::Posterior there = Must(cpu.Connect().SamplePosterior(request));
    EXPECT_EQ(here.marginals.back().mean(), there.marginals.back().mean());
  }
}

}  // namespace
}  // namespace variate::testing
