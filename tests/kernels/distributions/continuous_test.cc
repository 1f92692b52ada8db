// The real-valued samplers, checked by calculation on chosen words.
#include <numbers>
#include <random>

#include "gtest/gtest.h"
#include "kernels/job/samplers.h"
#include "tests/kernels/distributions/references.h"
#include "tests/kernels/distributions/scripted_words.h"
#include "tests/kernels/ulps.h"

namespace variate {
namespace {

template <typename T>
constexpr samplers::Normal<T> kStandardNormal = {0, 1};

// The z with the given upper tail, by Newton's method from a close start.
long double RefinedQuantile(long double tail, long double z) {
  for (int i = 0; i < 3; ++i)
    z += (NormalTail(z) - tail) * std::sqrt(2 * kPi) * std::exp(z * z / 2);
  return z;
}

// Bits with any number of leading zeros.
template <typename U>
U OfAnySize(std::mt19937_64& random) {
  return static_cast<U>(random()) >> random() % (8 * sizeof(U));
}

TEST(Float32NormalTest, InvertsItsWords) {
  std::mt19937_64 random(1);
  double worst = 0;
  for (int i = 0; i < 400'000; ++i) {
    const uint32_t from_end = (i % 2 == 0 ? OfAnySize<uint32_t>(random) : random()) & ~kHalf;
    const long double tail = std::ldexp(from_end + 0.5L, -32);
    for (const float z : {-SampleFrom(kStandardNormal<float>, {from_end, kHalf, 0}),
                          SampleFrom(kStandardNormal<float>, {~from_end, kHalf, 0})}) {
      worst = std::max(worst, Ulps(z, RefinedQuantile(tail, z), 1.0f));
    }
  }
  EXPECT_LT(worst, 3);
}

TEST(Float32NormalTest, KeepsItsSignAtTheMedian) {
  for (uint32_t step = 0; step < 5000; ++step) {
    EXPECT_GT(SampleFrom(kStandardNormal<float>, {kHalf + step}), 0);
    EXPECT_LT(SampleFrom(kStandardNormal<float>, {kHalf - 1 - step}), 0);
  }
}

TEST(Float32NormalTest, TheTailGoesOnWhileWordsAreZero) {
  std::vector<uint32_t> zeros;
  for (int words = 1; words <= 28; ++words) {
    zeros.push_back(0);
    const float z = -SampleFrom(kStandardNormal<float>, Then(zeros, {kHalf, 0}));
    EXPECT_LT(Ulps(z, RefinedQuantile(std::ldexp(0.5L, -32 * words), z)), 2) << words;
  }
  EXPECT_LT(SampleFrom(kStandardNormal<float>, {0, 0}), -9);
  EXPECT_TRUE(std::isfinite(SampleFrom(kStandardNormal<float>, std::vector<uint32_t>(100))));
}

TEST(ZigguratTest, AllLayersHaveOneArea) {
  const auto edge = [](int i) -> long double { return ZigguratEdges()[i]; };
  const auto height = [&](int i) { return std::exp(-edge(i) * edge(i) / 2); };
  const long double area = edge(1) * height(1) + std::sqrt(2 * kPi) * NormalTail(edge(1));
  EXPECT_NEAR(edge(0) * height(1) / area, 1, 1e-14);
  for (int i = 1; i < kZigguratLayers; ++i) {
    EXPECT_NEAR(edge(i) * (height(i + 1) - height(i)) / area, 1, 1e-12) << i;
  }
  EXPECT_EQ(edge(kZigguratLayers), 0);
}

TEST(ZigguratTest, AWedgeAcceptsExactlyWhatLiesUnderTheDensity) {
  const auto density = [](long double x) { return std::exp(-x * x / 2); };
  for (uint32_t layer = 1; layer < kZigguratLayers; ++layer) {
    const long double outer = ZigguratEdges()[layer];
    const long double inner = ZigguratEdges()[layer + 1];
    const auto place = static_cast<uint64_t>(std::ldexp((0.7L * inner + 0.3L * outer) / outer, 63));
    const std::vector<uint32_t> first = Split((place & ~uint64_t{kZigguratLayers - 1}) | layer);
    const auto [x, inside] = TryFrom(kStandardNormal<double>, first);
    ASSERT_FALSE(inside);
    const long double share = (density(x) - density(outer)) / (density(inner) - density(outer));
    const auto with_share = [&](long double level) {
      return SampleFrom(kStandardNormal<double>,
                        Then(first, Split(static_cast<uint64_t>(std::ldexp(level, 64)))));
    };
    EXPECT_EQ(with_share(share - 1e-10), x);
    EXPECT_NE(with_share(share + 1e-10), x);
  }
}

TEST(ZigguratTest, TheTailHasTheNormalsShapeAndNoEnd) {
  const std::vector<uint32_t> into_tail = {0, 0x7FFFFFFF};
  const long double start = ZigguratEdges()[1];
  constexpr int kDraws = 200'000;
  for (const long double beyond : {0.05, 0.3, 1.0, 1.8}) {
    int count = 0;
    for (int i = 0; i < kDraws; ++i) {
      ScriptedWords words(into_tail, i);
      count += kStandardNormal<double>.Sample(PlainTables(), words) > start + beyond;
    }
    const double expected = kDraws * NormalTail(start + beyond) / NormalTail(start);
    EXPECT_NEAR(count, expected, 5 * std::sqrt(expected));
  }
  const std::vector<uint32_t> far =
      Then(Then(into_tail, {~0u, ~0u, 0, 0, kHalf}), std::vector<uint32_t>(10));
  EXPECT_GT(SampleFrom(kStandardNormal<double>, far), 20);
}

template <typename T>
class RealTest : public testing::Test {};
TYPED_TEST_SUITE(RealTest, RealTypes);

TYPED_TEST(RealTest, UniformKeepsItsEnds) {
  using T = TypeParam;
  const auto ends = [](double low, double high) {
    return Uniform<T>{low, high}.WithSampler([](const auto& sampler) {
      return std::pair(SampleFrom(sampler, {0, 0}), SampleFrom(sampler, {~0u, ~0u}));
    });
  };
  EXPECT_EQ(ends(0, 1), std::pair(T{0}, std::nextafter(T{1}, T{0})));
  EXPECT_EQ(ends(3, 3), std::pair(T{3}, T{3}));
  for (const auto& [low, high] : {std::pair(1.0, 1.0000002), {0.7, 0.9}, {-1e30, 1e-30}}) {
    const auto [lowest, highest] = ends(low, high);
    EXPECT_GE(lowest, low);
    EXPECT_LT(highest, high);
    EXPECT_LT(highest, static_cast<T>(high));
  }
}

TYPED_TEST(RealTest, ExponentialInvertsItsWords) {
  using T = TypeParam;
  using U = UintOf<T>;
  constexpr int kBits = 8 * sizeof(T);
  const samplers::Exponential<T> sampler = {std::numbers::ln2_v<T>};
  std::mt19937_64 random(2);
  double worst = 0;
  for (int i = 0; i < 300'000; ++i) {
    const U from_end = OfAnySize<U>(random) >> 1;
    const U bits = i % 2 == 0 ? from_end : ~from_end;
    const T value = SampleFrom(sampler, Then(Split(bits), {kHalf, 0, 0, 0, 0}));
    const long double distance = std::ldexp(from_end + 0.5L, -kBits);
    worst = std::max(worst, Ulps(value, i % 2 == 0 ? -std::log1p(-distance) : -std::log(distance)));
  }
  EXPECT_LT(worst, 3);
}

TYPED_TEST(RealTest, ExponentialIsPositiveFiniteAndUncut) {
  const samplers::Exponential<TypeParam> sampler = {std::numbers::ln2_v<TypeParam>};
  const std::vector<uint32_t> zeros(100);
  EXPECT_GT(SampleFrom(sampler, zeros), 0);
  const TypeParam farthest = SampleFrom(sampler, Then(Split(~UintOf<TypeParam>{0}), zeros));
  EXPECT_GT(farthest, 600);
  EXPECT_TRUE(std::isfinite(farthest));
}

TYPED_TEST(RealTest, LognormalLosesNoDigitsToItsMean) {
  using T = TypeParam;
  for (const double mean : {-70.3, 0.0, 0.35, 80.1}) {
    Lognormal<T>{mean, 0.25}.WithDirectSampler([&](const auto& sampler) {
      for (uint64_t offset = 0; offset < 10'000; ++offset) {
        const long double z = SampleAt(kStandardNormal<T>, {.offset = offset});
        ASSERT_LT(Ulps(SampleAt(sampler, {.offset = offset}),
                       std::exp(static_cast<long double>(mean)) * std::exp(z / 4)),
                  3);
      }
    });
  }
}

// log(1 + t) - t + t^2 / 2 - t^3 / 3.
long double LogRemainder(long double t) {
  if (std::abs(t) > 0.1) return std::log1p(t) - t + t * t / 2 - t * t * t / 3;
  long double sum = 0;
  for (int power = 24; power >= 4; --power) sum -= std::pow(-t, power) / power;
  return sum;
}

TYPED_TEST(RealTest, GammaAcceptsWithTheExactProbabilityAndItsSqueezeNeverMore) {
  using T = TypeParam;
  std::mt19937_64 random(3);
  for (const double shape : {1.0, 1.001, 2.5, 30.0, 1e4, 1e9}) {
    const auto sampler = samplers::Gamma<T>::Of(shape, 1);
    for (int i = 0; i < 3000; ++i) {
      const UintOf<T> bits = random();
      const auto [z, plain] = TryFrom(kStandardNormal<T>, Split(bits));
      if (!plain) continue;
      const auto with_level = [&](uint32_t level) { return Then(Split(bits), {~level}); };
      const auto accepts = [&](uint32_t level) {
        return WordsTaken(sampler, with_level(level)) <= sampler.kWords + 2 &&
               SampleFrom(sampler, with_level(level)) == TryFrom(sampler, with_level(level)).value;
      };
      const long double t = Mul(z, sampler.c);
      if (t <= -1) {
        ASSERT_FALSE(accepts(0));
        continue;
      }
      const long double limit = std::ldexp(std::exp(3 * sampler.d * LogRemainder(t)), 32);
      if (limit >= 2) {
        ASSERT_TRUE(accepts(limit - 1.5)) << shape << " " << z;
      }
      if (limit + 2 < 0x1p32) {
        ASSERT_FALSE(accepts(limit + 1.5)) << shape << " " << z;
      }
      ASSERT_LT(Ulps(TryFrom(sampler, with_level(0)).value, sampler.d * std::pow(1 + t, 3)), 5);
    }
  }
}

}  // namespace
}  // namespace variate
