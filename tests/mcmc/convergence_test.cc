#include "kernels/mcmc/convergence.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace variate::mcmc {
namespace {

// The exponentials of autoregressions, each chain shifted further, and what arviz-stats 0.8 finds.
struct Case {
  size_t chains;
  size_t draws;
  double correlation;
  double shift;
  double r_hat;
  double ess_bulk;
  double ess_tail;
  double ess_mean;
};

constexpr Case kCases[] = {{4, 200, 0.3, 0, 0.999518377, 424.875511, 533.127663, 449.711986},
                           {4, 1001, 0.98, 0, 1.18330394, 17.1139528, 77.8177345, 58.3843037},
                           {6, 100, -0.5, 0.1, 1.12400666, 35.3217398, 96.1049373, 35.5290171}};

TEST(Convergence, AgreesWithArviz) {
  for (const Case& each : kCases) {
    std::minstd_rand words(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases are fixed.
    std::vector<double> values;
    for (size_t chain = 0; chain < each.chains; ++chain) {
      double level = 0;
      for (size_t draw = 0; draw < each.draws; ++draw) {
        level = each.correlation * level + static_cast<double>(words()) / 2147483647 - 0.5;
        values.push_back(std::exp(level + each.shift * static_cast<double>(chain)));
      }
    }
    const Convergence found =
        Diagnoser(each.chains, each.draws).Diagnose(values, absl::OkStatus).value();
    EXPECT_NEAR(found.r_hat / each.r_hat, 1, 1e-6) << each.draws;
    EXPECT_NEAR(found.ess_bulk / each.ess_bulk, 1, 1e-6) << each.draws;
    EXPECT_NEAR(found.ess_tail / each.ess_tail, 1, 1e-6) << each.draws;
    EXPECT_NEAR(found.ess_mean / each.ess_mean, 1, 1e-6) << each.draws;
  }
}

TEST(Convergence, RanksManyDrawsInStepsThatCanBeCancelled) {
  std::minstd_rand words(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the case is fixed.
  std::vector<double> values(300'000);
  for (double& value : values) value = static_cast<double>(words());
  const Diagnoser diagnoser(100, 3000);
  const Convergence found = diagnoser.Diagnose(values, absl::OkStatus).value();
  EXPECT_TRUE(std::ranges::is_sorted(found.sorted));
  EXPECT_NEAR(found.ess_bulk, 300'000, 15'000);
  int calls = 0;
  const auto cancel = [&] { return ++calls == 2 ? absl::CancelledError() : absl::OkStatus(); };
  EXPECT_TRUE(absl::IsCancelled(diagnoser.Diagnose(values, cancel).status()));
  EXPECT_EQ(calls, 2);
}

}  // namespace
}  // namespace variate::mcmc
