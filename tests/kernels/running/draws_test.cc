// The draws inside programs, and those of the header library.
#include <set>

#include "tests/kernels/golden_cases.h"
#include "tests/kernels/running/programs.h"
#include "variate/variate.h"

namespace variate {
namespace {

// Its runs cross a carry between the position's words.
constexpr Address kFarAddress = {.seed = 0x123456789, .subsequence = 5, .offset = 0xFFFFF000 + 7};

constexpr std::string_view kEveryDraw = R"(
  param double spread;
  output double x[18];
  double r = 1 + spread * (row % 97);
  for (long i = 0; i < (spread > 0 ? row % 5 : 2); ++i) bits32();
  x[0] = bits(); x[1] = bits32();
  x[2] = uniform(-r, r); x[3] = uniformf(1, 1 + r);
  x[4] = normal(r, 2); x[5] = normalf(-1, r);
  x[6] = lognormal(r / 100, 1); x[7] = lognormalf(0, r / 100);
  x[8] = exponential(r); x[9] = exponentialf(r);
  x[10] = gamma(r / 3, 2); x[11] = gammaf(r / 3); x[12] = gamma(r + 1);
  x[13] = poisson(r); x[14] = poisson32(40 * r);
  x[15] = integers(-3, (int)r); x[16] = integers((long)r * 90000000000000000);
  x[17] = integers(3000000000u);
)";

std::vector<double> EveryDraw(double spread, int count) {
  std::vector<double> x;
  for (int row = 0; row < count; ++row) {
    Draws draw(Advance(kFarAddress, row));
    const double r = 1 + spread * (row % 97);
    for (int i = 0; i < (spread > 0 ? row % 5 : 2); ++i) draw(Bits<uint32_t>{});
    [&](auto... each) { (x.push_back(static_cast<double>(draw(each))), ...); }(
        Bits<uint64_t>{}, Bits<uint32_t>{}, Uniform<double>{-r, r}, Uniform<float>{1, 1 + r},
        Normal<double>{r, 2}, Normal<float>{-1, r}, Lognormal<double>{r / 100, 1},
        Lognormal<float>{0, r / 100}, Exponential<double>{r}, Exponential<float>{r},
        Gamma<double>{r / 3, 2}, Gamma<float>{r / 3}, Gamma<double>{r + 1}, Poisson<int64_t>{r},
        Poisson<int32_t>{40 * r}, Integers<int32_t>{-3, static_cast<int>(r) - 1},
        Integers<int64_t>{0, static_cast<int64_t>(r) * 90'000'000'000'000'000 - 1},
        Integers<uint32_t>{0, 2'999'999'999});
    EXPECT_FALSE(draw.failed());
  }
  return x;
}

TEST_P(ProgramTest, DrawsAreThoseOfTheHeaderLibrary) {
  // With a spread, each run has its own parameters and its own place in its words.
  for (const double spread : {0.0, 1.0}) {
    const ProgramSource source = Compiled(kEveryDraw, {{"spread", spread}});
    EXPECT_TRUE(ValuesOf<double>(RunProgram(backend(), source, kFarAddress, 30'001)) ==
                EveryDraw(spread, 30'001));
  }
}

TEST(DrawsTest, HaveTheirDigest) {
  const std::vector<double> values = EveryDraw(1, 30'001);
  EXPECT_EQ(Digest(std::as_bytes(std::span(values))), 0xEBDD5C7463AE2293);
}

TEST(DrawsTest, NoParameterShiftsTheLaterDraws) {
  for (uint64_t offset = 0; offset < 2000; ++offset) {
    std::set<uint64_t> later;
    for (const double parameter : {0.01, 0.99, 1.0, 31.0, 33.0, 1e9}) {
      Draws draw({.offset = offset});
      draw(Gamma<double>{parameter});
      draw(Poisson<int64_t>{parameter});
      draw(Integers<uint32_t>{0, static_cast<uint32_t>(3 * parameter)});
      later.insert(draw(Bits<uint64_t>{}));
    }
    ASSERT_EQ(later.size(), 1);
  }
}

TEST(DrawsTest, NoWordsAreSharedBetweenDrawsRunsOrPlainSamples) {
  std::set<uint64_t> seen;
  for (uint64_t offset = 0; offset < 50; ++offset) {
    const Address address = {.offset = offset};
    SampleWords<2> plain(address);
    Draws draw(address);
    for (uint32_t before = 0; before < 40; before += 2) {
      const std::array<uint64_t, 2> first = {NextBits<uint64_t>(plain), draw(Bits<uint64_t>{})};
      for (const uint64_t bits : first) ASSERT_TRUE(seen.insert(bits).second);
      DrawWords<2> further(address, {{}, before});
      NextBits<uint64_t>(further);
      for (int i = 0; i < 8; ++i) ASSERT_TRUE(seen.insert(NextBits<uint64_t>(further)).second);
    }
  }
}

TEST(DrawsTest, RefusedParametersFailTheRun) {
  Draws draw({});
  EXPECT_TRUE(std::isnan(draw(Gamma<float>{-1})));
  EXPECT_TRUE(draw.failed());
  EXPECT_EQ(draw(Poisson<int32_t>{std::nan("")}), 0);
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(, ProgramTest, testing::Values("baseline", "avx2", "avx512", "cuda"),
                         [](const auto& info) { return info.param; });

}  // namespace variate
