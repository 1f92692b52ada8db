#include "variate/distributions/near_normal_poisson.h"

#include <cmath>
#include <vector>

#include "gtest/gtest.h"

namespace variate {
namespace {

using Sampler = samplers::NearNormalPoisson<int64_t>;

// The first word that is wrong for its place would lie beside a step of the distribution function.
TEST(NearNormalPoissonTest, TheShortcutIsRightOnBothSidesOfEveryStep) {
  int accepted = 0;
  for (double lam = Sampler::kLeastRate; lam < Sampler::kRateBound; lam *= 1.013) {
    const Sampler sampler = Sampler::Of(lam);
    long double mass = std::exp(-static_cast<long double>(lam));
    long double below = mass;
    for (int64_t k = 1; below < 1 - 0x1p-20L;
         below += mass *= lam / static_cast<long double>(k++)) {
      const auto step = static_cast<int64_t>(below * 0x1p32L);
      for (int64_t distance = 0; distance < 1 << 24; distance += 1 + distance / 2) {
        for (const int64_t place : {step - distance, step + distance}) {
          if (place < 0 || place >> 32 != 0) continue;
          const auto word = static_cast<uint32_t>(place);
          GivenWords words = {&word};
          const auto attempt = sampler.Try(PlainTables(), words);
          if (!attempt.accepted) continue;
          ++accepted;
          ASSERT_TRUE(place != step && (attempt.value >= k) == (place > step)) << lam << " " << k;
        }
      }
    }
  }
  EXPECT_GT(accepted, 1'000'000);
}

TEST(NearNormalPoissonTest, TheSumsFindTheStepsInBothTails) {
  for (const double lam : {16.0, 99.5, 4095.9}) {
    std::vector<long double> masses = {std::exp(-static_cast<long double>(lam))};
    while (masses.size() < 2 * lam + 200) masses.push_back(masses.back() * lam / masses.size());
    for (const bool upper : {false, true}) {
      const int inward = upper ? -1 : 1;
      int k = upper ? static_cast<int>(masses.size()) - 1 : 0;
      for (long double tail = masses[k]; tail < 0.5; tail += masses[k += inward]) {
        if (tail < 1e-60) continue;
        ASSERT_EQ(samplers::PoissonCountAtTail(lam, tail * (1 - 1e-10), upper), k);
        ASSERT_EQ(samplers::PoissonCountAtTail(lam, tail * (1 + 1e-10), upper), k + inward);
      }
    }
  }
  EXPECT_EQ(samplers::PoissonCountAtTail(16, 0, false), 0);
  EXPECT_GT(samplers::PoissonCountAtTail(16, 0, true), 200);
}

}  // namespace
}  // namespace variate
