// A vector depends on its address and its source, and on nothing else.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "gmock/gmock.h"
#include "kernels/job/recipe.h"
#include "kernels/vectors/vector_sampler.h"
#include "tests/kernels/golden_cases.h"
#include "tests/kernels/vectors/sources.h"

namespace variate {
namespace {

using ::testing::HasSubstr;
using enum Dtype;

struct VectorCase {
  std::string name;
  DistributionSource source;
  uint64_t count;
  uint64_t digest;
};

// Between them they take every kernel, and each route to it.
const std::vector<VectorCase>& Cases() {
  const auto decay = [](double distance) { return std::ldexp(1, -static_cast<int>(distance)); };
  const auto wavy = [](size_t size) {
    return Tabulated(size, [](size_t i) { return i % 7 * 0.5; });
  };
  const auto shares = [](size_t size) { return Reals(size, 1.0 / static_cast<double>(size)); };
  static const std::vector<VectorCase> kCases = {
      {"dirichlet", DirichletOf({1, 2, 3}), 9001, 0xc3929cbbd93ef7a8},
      {"tiny dirichlet", As(kFloat32, DirichletOf({1e-3, 0, 1e-2, 0.5, 1e-300})), 9001,
       0xd86f1ff849e8babe},
      {"long dirichlet", As(kFloat32, DirichletOf(wavy(1001))), 131, 0x2e8068ab619a052c},
      {"long small dirichlet", DirichletOf(Reals(33, 0.1)), 301, 0xa21e9435c1228a58},
      {"dirichlet of pieces", As(kFloat32, DirichletOf(wavy(2101))), 9, 0x1b4ef8124c97ac2a},
      {"shifted dirichlet", As(kFloat32, DirichletOf(Reals(100, 0.01))), 131, 0x7c189c7ebc31146},
      {"short normal", NormalOf({1, -2, 3}, {4, 1, 0, 1, 2, -1, 0, -1, 3}), 9001,
       0x2cce0393bee77e53},
      {"normal of 13", As(kFloat32, NormalOf(13, decay)), 3001, 0xbec8c304345a3b9e},
      {"normal of 29", As(kFloat32, NormalOf(29, decay)), 1001, 0xa58b3b58ae82d956},
      {"normal of 101", As(kFloat32, NormalOf(101, decay)), 301, 0x6ce87e527c37aab8},
      {"constant normal", NormalOf(Reals(140, 1), Reals(19'600, 0)), 9, 0xee3b39b5dc767ee5},
      {"normal of 260", As(kFloat32, NormalOf(260, decay)), 131, 0xdbba29716b0f984e},
      {"normal of 131", NormalOf(131, decay), 131, 0x4073e6fdc03f39f2},
      {"singular normal", NormalOf(40, [](double) { return 2; }), 301, 0xe73eafccc873b6f5},
      {"tally", MultinomialOf(21, {0.2, 0, 0.5, 0.3}), 9001, 0x9be355374b81dc8e},
      {"long tally", As(kInt32, MultinomialOf(65535, shares(9001))), 5, 0x582368b8e2173920},
      {"multinomial", MultinomialOf(1'000'000, {0.2, 0, 0.7, 1e-5, 0.1}), 9001, 0xe2cb214533dca9ed},
      {"long multinomial", As(kInt32, MultinomialOf(9000, shares(70))), 301, 0x9afad615565afa3f},
      {"colors", ColorsOf({5, 0, 1000, 70, 1e9}, 500'000'000), 3001, 0x9ab6e2efc1abaf82},
      {"picks", ChoiceOf(10, 7, true), 9001, 0xcf7ac96629defde9},
      {"wide picks", ChoiceOf(int64_t{3} << 40, 70'001, true), 3, 0xb78a2189e1b44f77},
      {"weighted picks", As(kInt32, ChoiceOf(5000, 3, true, wavy(5000))), 9001, 0x5089390339983daa},
      {"subset", ChoiceOf(49, 6, false), 9001, 0xc060c6567e20d01c},
      {"subset of many", ChoiceOf(int64_t{1} << 60, 3000, false), 9, 0x27e14ba607dff1fe},
      {"long subset", As(kInt32, ChoiceOf(1'000'000, 70'000, false)), 3, 0x5bff5ab1c29b6229},
      {"weighted subset", ChoiceOf(1000, 50, false, wavy(1000)), 301, 0xe03fc9a16d876b83},
      {"race", ChoiceOf(30, 20, false, wavy(30)), 9001, 0xb12af1ebbcc10373},
      {"long race", ChoiceOf(4000, 2000, false, wavy(4000)), 5, 0x590816de18214da0},
      {"short permutation", PermutationOf(5), 9001, 0xa81f12fabed1a761},
      {"permutation of a block", As(kInt32, PermutationOf(3584)), 9, 0x9466cd7ed1ef5331},
      {"permutation of buckets", As(kInt32, PermutationOf(3585)), 9, 0x15c7dbcae6e9f4e3},
      {"most of few", ChoiceOf(52, 30, false), 301, 0x51774510289fdd5d},
      {"most of many", ChoiceOf(6000, 2000, false), 9, 0xf7bdc34e51cc61c2},
  };
  return kCases;
}

class VectorTest : public BackendTest, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override { Open(GetParam() ? "cuda" : "fastest"); }
};

INSTANTIATE_TEST_SUITE_P(, VectorTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "cuda" : "cpu"; });

TEST(VectorCasesTest, UseEverySamplerButThatOfAnArraysElement) {
  std::set<size_t> used;
  for (const VectorCase& each : Cases()) {
    const Recipe recipe = MakeRecipe({each.source, ValuesSink()}).value();
    used.insert(std::get<VectorRecipe>(recipe.source).sampler->any.index());
  }
  EXPECT_EQ(used.size() + 1, std::variant_size_v<decltype(vectors::VectorSampler::any)>);
}

TEST_P(VectorTest, ValuesHaveTheirDigests) {
  for (const auto& [name, source, count, digest] : Cases()) {
    const uint64_t found = Digest(DrawBytes(backend(), source, kGoldenAddress, count));
    EXPECT_EQ(found, digest) << name << " gives " << std::hex << std::showbase << found;
  }
}

TEST_P(VectorTest, ACertainOutcomeGetsEveryTrialOnEitherSideOfSixteenBits) {
  std::vector<double> certain(4096);
  certain.front() = 1;
  for (const int64_t trials : {65'535, 65'536, 65'537}) {
    std::vector<int64_t> expected(certain.size());
    expected.front() = trials;
    EXPECT_TRUE(Draw<int64_t>(backend(), MultinomialOf(trials, certain), {}, 1) == expected)
        << trials;
  }
}

TEST_P(VectorTest, OddCountsAndOffsetsArePartOfOneLongDraw) {
  for (const auto& [name, source, count, digest] : Cases()) {
    const uint64_t most = std::min<uint64_t>(count, 1003);
    const Address start = {.seed = 5, .offset = (uint64_t{1} << 32) - 2};
    const auto whole = DrawBytes(FastestCpu(), source, start, most);
    const size_t size = whole.size() / most;
    for (const uint64_t offset : {uint64_t{1}, most - 3}) {
      for (const uint64_t slice : {1, 3}) {
        const uint64_t some = std::min<uint64_t>(most - offset, 5);
        const Outcome part =
            RunJob(backend(), {source, ValuesSink()}, Advance(start, offset), some, slice);
        EXPECT_TRUE(
            std::ranges::equal(part.bytes, std::span(whole).subspan(offset * size, some * size)))
            << name << " from " << offset << " in slices of " << slice;
      }
    }
  }
}

TEST_P(VectorTest, AReductionSeesEachColumnOfTheValues) {
  const StatisticsSink sink = AllStatistics(EvenBins{9, 0, 9});
  for (const auto& [name, source, count, digest] : Cases()) {
    const Outcome values = RunJob(FastestCpu(), {source, ValuesSink()}, kGoldenAddress, count);
    const Field& field = values.fields.front();
    if (field.numbers() > kMaxReducedVector) continue;
    const Outcome reduced = RunJob(backend(), {source, sink}, kGoldenAddress, count);
    ASSERT_EQ(reduced.results.size(), field.numbers()) << name;
    const size_t size = SizeOf(field.dtype);
    for (const size_t column : {size_t{0}, field.numbers() - 1}) {
      std::vector<std::byte> bytes(count * size);
      for (size_t i = 0; i < count; ++i) {
        std::memcpy(&bytes[i * size], &values.bytes[i * field.bytes() + column * size], size);
      }
      const ArraySource array = {MakeArray(FastestCpu(), field.dtype, {count}, bytes)};
      EXPECT_EQ(Digest(reduced.results[column]),
                Digest(RunJob(FastestCpu(), {array, sink}, {}, count).results[0]))
          << name << ", column " << column;
    }
  }
}

// About ten pairs of so many keys agree in their first word.
TEST_P(VectorTest, APermutationIsTheOrderOfKeysWithTiesBrokenByFurtherWords) {
  constexpr uint32_t kItems = 300'000;
  std::vector<std::array<uint32_t, 3>> keys(kItems);
  Draws draws(kGoldenAddress);
  for (uint32_t i = 0; i < kItems; ++i) {
    const Block further =
        Philox(Counter(kGoldenAddress.offset, kGoldenAddress.subsequence, Tag::kFurther, i),
               kGoldenAddress.seed);
    keys[i] = {draws(Bits<uint32_t>{}), further.word[0], i};
  }
  std::ranges::sort(keys);
  std::vector<int32_t> expected;
  int reversed_ties = 0;
  for (size_t i = 0; i < kItems; ++i) {
    expected.push_back(static_cast<int32_t>(keys[i][2]));
    reversed_ties += i > 0 && keys[i][0] == keys[i - 1][0] && keys[i][2] < keys[i - 1][2] ? 1 : 0;
  }
  EXPECT_GT(reversed_ties, 0);
  EXPECT_TRUE(DrawVectors<int32_t>(backend(), PermutationOf(kItems), kGoldenAddress, 1) ==
              expected);
}

TEST_P(VectorTest, AGiantTakesManyLaunchesAndHoldsEachItemOnce) {
  const int32_t items = GetParam() ? 60'000'001 : 1'200'001;
  const Job job = {As(kInt32, PermutationOf(items)), ValuesSink()};
  const Outcome outcome = RunJob(backend(), job, {.seed = 9}, 1);
  EXPECT_GT(outcome.launches, 2);
  std::vector<bool> seen(items);
  for (size_t at = 0; at < outcome.bytes.size(); at += sizeof(int32_t)) {
    uint32_t item = 0;
    std::memcpy(&item, &outcome.bytes[at], sizeof(item));
    seen.at(item) = true;
  }
  EXPECT_EQ(std::ranges::count(seen, true), items);
  const auto half =
      DrawBytes(backend(), As(kInt32, ChoiceOf(items, items / 2, false)), {.seed = 9}, 1);
  EXPECT_TRUE(std::equal(half.begin(), half.end(), outcome.bytes.begin()));
  EXPECT_TRUE(!GetParam() || outcome.bytes == RunJob(FastestCpu(), job, {.seed = 9}, 1).bytes);
}

TEST_F(GpuTest, ManyVectorsEqualThoseOfTheCpu) {
  for (const auto& [name, source, count, digest] : Cases()) {
    const uint64_t many = name == "permutation of buckets" ? 4001 : 20 * count + 1;
    EXPECT_TRUE(DrawBytes(backend(), source, {.seed = 3}, many) ==
                DrawBytes(FastestCpu(), source, {.seed = 3}, many))
        << name;
  }
}

TEST_F(GpuTest, GaussianVectorsEqualThoseOfTheCpuAroundEachEdgeOfATile) {
  for (const size_t size : {33, 36, 64, 66, 100, 127, 128, 129, 200, 256, 257, 300, 521}) {
    const auto full = [](double distance) { return 1 / (1 + distance); };
    const auto of_rank_two = [](double distance) { return std::cos(distance); };
    for (const auto& law : {NormalOf(size, full), NormalOf(size, of_rank_two)}) {
      for (const Dtype dtype : {kFloat32, kFloat64}) {
        for (const uint64_t count : {1, 385}) {
          EXPECT_TRUE(DrawBytes(backend(), As(dtype, law), {.seed = 3}, count) ==
                      DrawBytes(FastestCpu(), As(dtype, law), {.seed = 3}, count))
              << count << " of " << size << " " << NameOf(dtype);
        }
      }
    }
  }
}

TEST_P(VectorTest, APopulationGivesItsElementsAtTheSameIndices) {
  const Reals weights = Tabulated(4000, [](size_t i) { return i % 3; });
  const Reals elements = Tabulated(4000, [](size_t i) { return 0.5 - static_cast<double>(i); });
  const DistributionSource lone = Source("choice", {{"a", absl::int128(4000)}});
  for (DistributionSource source :
       {lone, With(lone, "p", weights), ChoiceOf(4000, 9, true), ChoiceOf(4000, 9, false),
        ChoiceOf(4000, 2000, false, weights), PermutationOf(4000)}) {
    Reals expected;
    for (const int64_t index : DrawVectors<int64_t>(FastestCpu(), source, kGoldenAddress, 11)) {
      expected.push_back(elements[index]);
    }
    source.arguments.erase(source.name == "choice" ? "a" : "x");
    source.population =
        MakeArray(backend(), kFloat64, {40, 100}, std::as_bytes(std::span(elements)));
    EXPECT_EQ(DrawVectors<double>(backend(), source, kGoldenAddress, 11), expected);
  }
}

// Counts the words that give each index, and adds the share of the words that are left over.
TEST(CategoricalTest, TheTableGivesEachIndexItsWeightByCalculation) {
  for (const Reals& weights : {Reals{1}, Reals{1, 1e-20, 0, 1e-9, 3}, Reals{1e308, 1e308, 1e295},
                               Tabulated(5000, [](size_t i) { return std::exp(i % 97 * -0.4); })}) {
    std::vector<uint32_t> cells;
    const auto sampler = samplers::Categorical<int32_t, Table::kLongCells>::Build(weights, cells);
    std::vector<long double> words(sampler.cell_count());
    const long double capacity = 0x1p32L / words.size();
    for (uint32_t i = 0; i <= sampler.mask; ++i) {
      const uint32_t own = cells[i] / (sampler.mask + 1);
      words[i] += own;
      words[cells[i] & sampler.mask] += capacity - own;
    }
    ASSERT_EQ(words[weights.size()], sampler.spare.size);
    ASSERT_GE(sampler.spare.size, weights.size());
    words.resize(weights.size());
    for (size_t i = 0; i < words.size(); ++i) {
      words[i] += BitCast<float>(cells[sampler.cell_count() + i]);
    }
    const long double all_words = std::accumulate(words.begin(), words.end(), 0.0L);
    const long double all_weight = std::accumulate(weights.begin(), weights.end(), 0.0L);
    for (size_t i = 0; i < words.size(); ++i) {
      const long double due = weights[i] / all_weight;
      EXPECT_LE(std::abs(words[i] / all_words - due), due * 2e-7) << i;
    }
  }
}

TEST(CategoricalTest, ALeftOverWordReachesATinyWeightButNeverAZero) {
  std::vector<uint32_t> cells;
  const auto sampler =
      samplers::Categorical<int32_t, Table::kCells>::Build(Reals{1, 1e-20, 0}, cells);
  const auto after = [&](uint64_t index, uint32_t level) {
    // Cell 3 holds the words that are left over, and a word of all ones gives index 0.
    const auto pick = static_cast<uint32_t>(((2 * index + 1) << 31) / sampler.spare.size);
    std::vector<uint32_t> words = {3, pick, level, 1, 1, 1};
    words.resize(40, ~0u);
    GivenWords given = {words.data()};
    return sampler.Sample(PlainTables(), given);
  };
  EXPECT_EQ(after(1, 0), 1);
  EXPECT_EQ(after(1, 1), 0);
  EXPECT_EQ(after(2, 0), 0);
}

TEST(VectorRefusalTest, NamesTheParameterItsIndexAndItsValue) {
  DistributionSource on_xorwow = DirichletOf({1, 2});
  on_xorwow.feed.engine = Engine::kXorwow;
  const std::pair<DistributionSource, const char*> kRefusals[] = {
      {CategoricalOf({1, -2}), "p[1] = -2 is not allowed"},
      {CategoricalOf({1, 2, NAN}), "p[2] = nan"},
      {CategoricalOf({0, 0}), "have one above 0"},
      {Source("categorical", {}), "p is missing"},
      {As(kFloat32, CategoricalOf({1})), "must be int64 or int32"},
      {DirichletOf({1, INFINITY}), "alpha[1] = inf"},
      {As(kFloat32, DirichletOf({1e31})), "alpha[0] = 1e+31"},
      {DirichletOf(Reals(16385, 1)), "from 1 to 16384"},
      {on_xorwow, "not allowed on the engine xorwow"},
      {MultinomialOf(-1, {1}), "n = -1"},
      {As(kInt32, MultinomialOf(int64_t{1} << 31, {1})), "n = 2147483648"},
      {MultinomialOf(5, {0.7, 0.7, 0}), "add up to at most 1"},
      {MultinomialOf(5, {0.5, 1.5}), "pvals[1] = 1.5"},
      {ColorsOf({1, 2.5}, 1), "colors[1] = 2.5"},
      {ColorsOf({1, 2}, 4), "nsample = 4"},
      {NormalOf({0, 0}, {1, 0, 0}), "have 4"},
      {NormalOf({0, NAN}, {1, 0, 0, 1}), "mean[1] = nan"},
      {NormalOf({0, 0}, {1, 0, 0, -1}), "cov[3] = -1"},
      {NormalOf({0, 0}, {1, 0.5, 0.4, 1}), "cov[2] = 0.4"},
      {NormalOf({0, 0}, {1, 2, 2, 1}), "semidefinite"},
      {NormalOf({0, 0}, {0, 1, 1, 0}), "semidefinite"},
      {NormalOf({0, 0, 0}, {1, 1, 1, 1, 1, -1, 1, -1, 1}), "semidefinite"},
      {PermutationOf(0), "x = 0"},
      {PermutationOf((1 << 28) + 1), "x = 268435457"},
      {ChoiceOf(5, 0, true), "size = 0"},
      {ChoiceOf(5, 6, false), "size = 6"},
      {ChoiceOf(3, 3, false, {1, 0, 1}), "at most the 2 items"},
      {ChoiceOf(3, 1, true, {1, 1}), "each of the 3 items"},
      {As(kInt32, ChoiceOf(int64_t{1} << 32, 1, true)), "a = 4294967296"},
      {ChoiceOf(1 << 30, 1 << 27, false), "at most 2^24"}};
  for (const auto& [source, cause] : kRefusals) {
    const absl::Status status = MakeRecipe({source, ValuesSink()}).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << cause;
    EXPECT_THAT(status.message(), HasSubstr(cause));
  }
  EXPECT_THAT(MakeRecipe({PermutationOf(2049), AllStatistics()}).status().message(),
              HasSubstr("at most 2048"));
}

}  // namespace
}  // namespace variate
