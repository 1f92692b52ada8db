// The continuous samplers that decide by a further word, checked by calculation on chosen words.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "gtest/gtest.h"
#include "tests/kernels/distributions/references.h"
#include "tests/kernels/distributions/scripted_words.h"
#include "tests/kernels/ulps.h"
#include "variate/continuous.h"

namespace variate {
namespace {

template <typename T>
class RejectionTest : public testing::Test {
 protected:
  // Bits away from both ends, and the uniform number that they stand for.
  std::pair<std::vector<uint32_t>, long double> Uniform() {
    while (true) {
      const auto bits = static_cast<UintOf<T>>(random_());
      const long double u = std::ldexp(bits + 0.5L, -8 * int{sizeof(T)});
      if (u > 0.001 && u < 0.999) return {Split(bits), u};
    }
  }

  // The word just below or just above a probability, allowing for its rounding.
  static uint32_t Beside(long double probability, int side) {
    const long double word = std::ldexp(probability * (1 + side * kRounding), 32) + side * 1.5;
    return static_cast<uint32_t>(std::clamp(word, 0.0L, 0x1p32L - 1));
  }

  // Whether the first attempt is accepted with this probability, and then gives this value.
  static void ExpectAttempt(const auto& sampler, const std::vector<uint32_t>& first,
                            long double probability, long double value, T least) {
    if (probability > 1e-8) {
      const std::vector<uint32_t> script = Then(first, {Beside(probability, -1)});
      ASSERT_EQ(WordsTaken(sampler, script), script.size());
      ASSERT_LT(Ulps(SampleFrom(sampler, script), value, least), 6);
    }
    if (probability < 0.999) {
      const std::vector<uint32_t> script = Then(first, {Beside(probability, 1)});
      ASSERT_GT(WordsTaken(sampler, script), script.size() + 1);
      ASSERT_FALSE(TryFrom(sampler, script).accepted);
    }
  }

  static constexpr long double kRounding = sizeof(T) == 4 ? 2e-5 : 1e-13;

  std::mt19937_64 random_{1};
};
TYPED_TEST_SUITE(RejectionTest, RealTypes);

TYPED_TEST(RejectionTest, LeewayIsSureOnlyOfWhatHolds) {
  using T = TypeParam;
  for (int i = 0; i < 200'000; ++i) {
    const T probability = std::uniform_real_distribution<T>(1e-6, 0.999)(this->random_);
    const auto word = static_cast<uint32_t>(probability * 0x1p32 + i % 1201 - 600);
    const T leeway = samplers::Leeway(probability, word);
    ASSERT_TRUE(leeway <= 1 || word + 1.0 <= probability * 0x1p32);
    ASSERT_TRUE(leeway >= -1 || word >= probability * 0x1p32);
  }
}

TEST(TrialTest, AProbabilityBelowOneWordStillHappens) {
  const auto happens = [](double probability, uint32_t further) {
    ScriptedWords words({0, further});
    return samplers::Happens(probability, 0, words);
  };
  EXPECT_TRUE(happens(0x1p-70, (1 << 26) - 1));
  EXPECT_FALSE(happens(0x1p-70, 1 << 26));
  EXPECT_FALSE(happens(0, 0));
}

TYPED_TEST(RejectionTest, VonmisesAcceptsInProportionToTheDensityOverTheProposals) {
  using T = TypeParam;
  for (const double kappa : {1e-9, 0.7, 4.0, 1e12}) {
    Vonmises<T>{0, kappa}.WithDirectSampler([&](const auto& sampler) {
      const long double width = sampler.width;
      // A wrapped Cauchy density is in proportion to 1 / (least + 2 kappa sin^2(angle / 2)).
      const long double least =
          kappa < 0.5 ? 1 - kappa : 2 * kappa * width * width / (1 - width * width);
      for (int i = 0; i < 2000; ++i) {
        const auto [words, u] = this->Uniform();
        const long double half = std::atan(-width / std::tan(kPi * u));
        const long double c = least + 2 * kappa * std::sin(half) * std::sin(half);
        this->ExpectAttempt(sampler, words, c * std::exp(1 - c), 2 * half, 2 * sampler.width);
      }
    });
  }
}

TYPED_TEST(RejectionTest, AFarSliceKeepsTheDigitsOfItsDistanceFromTheBound) {
  using T = TypeParam;
  for (const auto& [start, width] :
       {std::pair(3.0L, 1e6L), {5.5L, 0.25L}, {1e9L, 1.0L}, {0.0L, 1e-4L}}) {
    const long double touch = std::min(width / 2, 2 / (start + std::sqrt(start * start + 4)));
    const long double rate = start + touch;
    TruncatedNormal<T>{static_cast<double>(-start), 1, 0, static_cast<double>(width)}.WithSampler(
        [&](const auto& sampler) {
          for (int i = 0; i < 2000; ++i) {
            const auto [words, u] = this->Uniform();
            const long double t = -std::log1p(u * std::expm1(-rate * width)) / rate;
            this->ExpectAttempt(sampler, words, std::exp(-(t - touch) * (t - touch) / 2), t,
                                Format<T>::kMinNormal);
          }
        });
  }
}

TYPED_TEST(RejectionTest, WaldChoosesBetweenItsTwoRoots) {
  using T = TypeParam;
  for (const T spread : {1e-6, 0.5, 2.0}) {
    const samplers::Wald<T> sampler = {3, spread};
    for (int i = 0; i < 2000; ++i) {
      const std::vector<uint32_t> words = this->Uniform().first;
      const auto [z, plain] = TryFrom(samplers::Normal<T>{0, 1}, words);
      if (!plain || std::abs(z) < 0.001) continue;
      const long double ratio =
          std::exp(2 * std::asinh(std::abs(static_cast<long double>(z)) * spread));
      const auto at = [&](int side) {
        return SampleFrom(sampler, Then(words, {this->Beside(1 / (1 + ratio), side)}));
      };
      ASSERT_LT(Ulps(at(-1), 3 * ratio), 6);
      ASSERT_LT(Ulps(at(1), 3 / ratio), 6);
    }
  }
}

TEST(WaldTest, ItsHeavySideGoesOnWhileWordsAreZero) {
  // The value is near 1 / z^2, here for z = 2^-13 * 2^-65.
  Wald<double>{1e150, 1}.WithSampler([](const auto& sampler) {
    EXPECT_NEAR(std::log2(SampleFrom(sampler, {1, 0, 0, 0, 0x80000000, 0, ~0u})), 156, 1e-6);
  });
}

}  // namespace
}  // namespace variate
