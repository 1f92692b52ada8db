// The tables of strips, checked by calculation against densities written anew in long double.
#include <cmath>
#include <functional>
#include <numbers>

#include "gtest/gtest.h"
#include "tests/kernels/distributions/scripted_words.h"
#include "variate/continuous.h"
#include "variate/distributions/exponential.h"
#include "variate/distributions/gamma.h"

namespace variate::samplers {
namespace {

using Density = std::function<long double(long double)>;

// The sampler of one shape, with its type out of the way.
struct Subject {
  long double Edge(uint32_t strip) const { return Half(2 * strip); }
  long double Stretch(uint32_t strip) const { return Half(2 * strip + 1); }
  double Half(uint32_t cell) const { return BitCast<double>(uint64_t{table.cells[cell]} << 32); }

  StripTable table;
  Outline outline;
  // In strips' areas.
  Density density;
  std::function<double(std::vector<uint32_t>)> sample;
  std::function<Attempt<double>(std::vector<uint32_t>)> attempt;
};

void ForEachSubject(const std::function<void(const Subject&)>& check) {
  const auto with = [&](const char* name, double parameter, const auto& shape,
                        const Density& density) {
    SCOPED_TRACE(testing::Message() << name << " " << parameter);
    WithStrips(shape, Affine(), [&](const auto& sampler) {
      const Outline outline = shape.Describe();
      const long double unit =
          sampler.per_area * shape.Density(outline.mode) / density(outline.mode);
      check({sampler, outline, [&](long double x) { return unit * density(x); },
             [&](auto words) { return SampleFrom(sampler, std::move(words)); },
             [&](auto words) { return TryFrom(sampler, std::move(words)); }});
    });
  };
  using L = long double;
  with("exponential", 0, ExponentialShape(), [](L x) { return std::exp(-x); });
  with("gumbel", 0, GumbelShape(), [](L x) { return std::exp(-x - std::exp(-x)); });
  with("laplace", 0, LaplaceShape(), [](L x) { return std::exp(-std::abs(x)); });
  with("logistic", 0, LogisticShape(), [](L x) { return 1 / (1 + std::cosh(x)); });
  with("rayleigh", 0, RayleighShape(), [](L x) { return x * std::exp(-x * x / 2); });
  with("cauchy", 0, CauchyShape(), [](L x) { return 1 / (1 + x * x); });
  for (const double kappa : {0.0, 1e-3, 4.0, 1e6, 1e300}) {
    with("vonmises", kappa, VonmisesShape{kappa}, [=](L x) {
      return std::exp(-2 * kappa * std::pow(std::sin(std::numbers::pi_v<L> * x), 2));
    });
  }
  for (const double a : {0.125, 1.0, 2.5, 1e3, 1e8}) {
    with("gamma", a, GammaShape{a}, [=](L x) { return std::exp(a * (x - std::expm1(x))); });
    for (const double b : {0.125, 7.0, 1e8}) {
      with("ratio", a / b, GammaRatioShape{a, b}, [=](L x) {
        return std::exp(-a * std::log1p(b * std::expm1(-x) / (L{a} + b)) -
                        b * std::log1p(a * std::expm1(x) / (L{a} + b)));
      });
    }
  }
}

std::vector<uint32_t> Pick(uint32_t strip, long double place) {
  return Split(uint64_t{strip} << 53 | static_cast<uint64_t>(std::ldexp(place, 52)));
}

TEST(StripsTest, TheDensityLiesBetweenEachFloorAndHat) {
  ForEachSubject([](const Subject& it) {
    long double floors = 0;
    for (uint32_t strip = 0; strip < it.table.used; ++strip) {
      const long double left = it.Edge(strip);
      const long double right = it.Edge(strip + 1);
      const long double width = right - left;
      ASSERT_GT(width, 0);
      const long double peak = std::clamp<long double>(it.outline.mode, left, right);
      for (const long double x : {left, peak, left + width / 3, right}) {
        ASSERT_LE(it.density(x), 1 / width) << strip;
        ASSERT_GE(it.density(x) + 1e-300, 1 / it.Stretch(strip)) << strip;
      }
      floors += width / it.Stretch(strip);
    }
    EXPECT_GT(floors / StripTable::kStrips, 0.98);
  });
}

TEST(StripsTest, TheStripsReachEachEndOrLeaveATailThatItsHatCovers) {
  ForEachSubject([](const Subject& it) {
    for (const auto& [tail, edge, end] :
         {std::tuple(it.table.below, it.Edge(0), it.outline.lowest),
          std::tuple(it.table.above, it.Edge(it.table.used), it.outline.highest)}) {
      if (std::isfinite(end)) {
        EXPECT_EQ(edge, end);
        EXPECT_EQ(tail.reach, 0);
        continue;
      }
      ASSERT_EQ(tail.start, edge);
      ASSERT_GT(tail.reach * end, 0);
      for (long double far = 1; far < 1e30; far *= 1.1) {
        const long double density = it.density(tail.start + (far - 1) * tail.reach);
        ASSERT_FALSE(density * std::abs(tail.reach) * far * far > 1) << far;
      }
    }
  });
}

TEST(StripsTest, TheShortcutStaysOnTheFloor) {
  ForEachSubject([](const Subject& it) {
    for (uint32_t strip = 0; strip < StripTable::kStrips; ++strip) {
      const long double sure = it.table.cells[2 * strip + 1] % 1024 / 1024.0L;
      ASSERT_FALSE(it.attempt(Pick(strip, sure)).accepted);
      if (sure == 0) continue;
      ASSERT_LT(strip, it.table.used);
      const auto [last, accepted] = it.attempt(Pick(strip, sure - 0x1p-60L));
      ASSERT_TRUE(accepted);
      ASSERT_LT(last, it.Edge(strip + 1));
      ASSERT_GE(it.attempt(Pick(strip, 0)).value, it.Edge(strip));
    }
  });
}

TEST(StripsTest, ACapAcceptsExactlyWhatLiesUnderTheDensity) {
  ForEachSubject([](const Subject& it) {
    for (uint32_t strip = 0; strip < it.table.used; strip += strip < 9 ? 1 : 97) {
      const long double width = it.Edge(strip + 1) - it.Edge(strip);
      const long double floor = width / it.Stretch(strip);
      const auto x = static_cast<double>(it.Edge(strip) + width / 2);
      const long double share = (it.density(x) * width - floor) / (1 - floor);
      const auto accepts = [&](long double level) {
        const auto words = Then(Then(Pick(strip, 1 - 0x1p-60L), {1u << 31, 0}), Digits(level));
        return std::abs(it.sample(words) - x) <= 1e-12 * width;
      };
      if (share > 1e-6) {
        EXPECT_TRUE(accepts(share - 1e-7)) << strip;
      }
      if (share < 1 - 1e-6) {
        EXPECT_FALSE(accepts(share + 1e-7)) << strip;
      }
    }
  });
}

TEST(StripsTest, NeitherATailNorTheDigitsNearZeroAreCut) {
  const std::vector<uint32_t> lowest_level(40);
  WithStrips(CauchyShape(), Affine(), [&](const auto& sampler) {
    const auto far =
        Then(Then(Pick(StripTable::kStrips - 1, 0), {0, 0, 0, 0, 1u << 31, 0}), lowest_level);
    EXPECT_GT(SampleFrom(sampler, far), 1e40);
  });
  WithStrips(ExponentialShape(), Affine(), [&](const auto& sampler) {
    const auto far = Then(Then(Pick(StripTable::kStrips - 1, 0), {1u << 25, 0}), lowest_level);
    EXPECT_GT(SampleFrom(sampler, far), 100);
    const double tiny = SampleFrom(sampler, Then(Pick(0, 0), {0, 0, 0, 0, 1u << 31, 0, 0}));
    EXPECT_GT(tiny, 0);
    EXPECT_LT(tiny, 1e-40);
  });
}

}  // namespace
}  // namespace variate::samplers
