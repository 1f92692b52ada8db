// Segments, transforms and matrix products.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/reductions/reducing.h"

namespace variate::testing {
namespace {

using client::Distribution;
using client::FromSeed;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Segments : public Reducing {
 protected:
  // `values_of(i)` are those of result i.
  static void ExpectEach(const Reduction& reduction, const Reduced& reduced, size_t results,
                         const auto& values_of) {
    std::vector<std::vector<double>> series;
    for (size_t i = 0; i < reduced.segments.size(); ++i)
      ASSERT_EQ(series.emplace_back(reduced.Series(i)).size(), results);
    for (size_t i = 0; i < results && !HasFailure(); ++i) {
      std::vector<double> found;
      for (const std::vector<double>& each : series) found.push_back(each[i]);
      ExpectOracle(reduction, found, values_of(i));
    }
  }

  // Of a drawn matrix, and of the same as an array.
  void ExpectAxis(v1::Axis axis, size_t rows, size_t columns, Reduction reduction) {
    SCOPED_TRACE(std::to_string(rows) + " by " + std::to_string(columns));
    const std::vector<float> values = Draw<float>(kSource, rows * columns);
    reduction.axis = axis;
    reduction.dtype = Dtype::kFloat32;
    Upload("a", values, {rows, columns});
    const Reduced stored = Of("a", reduction);
    const bool by_row = axis == v1::AXIS_ROWS;
    ExpectEach(reduction, stored, by_row ? rows : columns, [&](size_t i) {
      std::vector<double> own(by_row ? columns : rows);
      for (size_t j = 0; j < own.size(); ++j)
        own[j] = values[by_row ? i * columns + j : j * columns + i];
      return own;
    });
    reduction.row_length = columns;
    const Reduced drawn = Must(Try(kSource, FromSeed(1), rows * columns, reduction));
    for (size_t i = 0; i < stored.segments.size(); ++i)
      EXPECT_TRUE(drawn.segments[i].values() == stored.segments[i].values());
  }

  void ExpectRagged(const std::vector<uint64_t>& offsets) {
    const std::vector<double> values = Draw<double>(kSource, offsets.back() + 3);
    Reduction reduction = Everything(/*extremes=*/false);
    reduction.offsets = offsets;
    const auto values_of = [&](size_t i) {
      return std::vector(&values[offsets[i]], &values[offsets[i + 1]]);
    };
    ExpectEach(reduction, Must(Try(kSource, FromSeed(1), values.size(), reduction)),
               offsets.size() - 1, values_of);
    Upload("a", values);
    Upload("offsets", offsets);
    reduction = {.statistics = {STATISTIC_SUM},
                 .offsets_array = "offsets",
                 .transform = "row * 1e6 + column + 0 * x"};
    const std::vector<double> sums = Of("a", reduction).Series();
    for (size_t i = 0; i + 1 < offsets.size(); ++i) {
      const auto length = static_cast<double>(offsets[i + 1] - offsets[i]);
      ASSERT_EQ(sums[i], length * (static_cast<double>(i) * 1e6 + (length - 1) / 2)) << i;
    }
  }

  const client::Source kSource = Distribution("lognormal", {{"sigma", 0.1}});
};

TEST_F(Segments, ShortRows) {
  for (const size_t length : {1, 4, 13, 64, 100})
    ExpectAxis(v1::AXIS_ROWS, 301, length, Everything());
}

TEST_F(Segments, LongRows) {
  for (const size_t length : {700, 8193, 270'000})
    ExpectAxis(v1::AXIS_ROWS, 2, length, Everything());
  ExpectAxis(v1::AXIS_ROWS, 2, 600'000, {{STATISTIC_SUM, STATISTIC_VARIANCE}});
}

TEST_F(Segments, Columns) {
  for (const auto& [rows, columns] :
       {std::pair(3, 500), {50, 9}, {600, 3}, {9000, 11}, {270'000, 2}}) {
    ExpectAxis(v1::AXIS_COLUMNS, rows, columns, Everything());
  }
}

TEST_F(Segments, RaggedWithEmptyOnesAndAGiant) {
  std::mt19937 random(1);
  std::vector<uint64_t> offsets = {5};
  for (int i = 0; i < 6000; ++i) {
    offsets.push_back(offsets.back() + (i == 3000       ? 270'000
                                        : i % 1000 == 7 ? 8000 + random() % 20'000
                                        : i % 100 == 3  ? random() % 300
                                                        : random() % 6));
  }
  ExpectRagged(offsets);
  ExpectRagged({0, 0, 0});
  ExpectRagged({2});
  EXPECT_THAT(ErrorOf("a", {.statistics = {STATISTIC_SUM}, .offsets = {0, 3, 2}}),
              HasSubstr("offsets[2] = 2"));
  EXPECT_THAT(ErrorOf("a", {.statistics = {STATISTIC_SUM}, .offsets = {0, 6}}),
              HasSubstr("the count, 5"));
  EXPECT_THAT(ErrorOf("a", {.statistics = {STATISTIC_MIN}, .offsets = {1, 1}}),
              HasSubstr("empty segment"));
}

TEST_F(Segments, ManyResultsComeInBatchesOrStayInArrays) {
  constexpr uint64_t kResults = 300'000;
  for (const v1::Axis axis : {v1::AXIS_ROWS, v1::AXIS_COLUMNS}) {
    const bool by_row = axis == v1::AXIS_ROWS;
    Reduction reduction = {.statistics = {STATISTIC_SUM, STATISTIC_MAX},
                           .row_length = by_row ? 2 : kResults,
                           .axis = axis,
                           .transform = by_row ? "3 * row + column" : "3 * column + row"};
    const Reduced streamed =
        Must(Try(client::NoValues(), client::FromIndex(0), 2 * kResults, reduction));
    const std::vector<double> sums = streamed.Series(0);
    reduction.into = {"sums", "maxima"};
    Must(client_.Reduce(client::NoValues(), client::FromIndex(0), 2 * kResults, reduction));
    std::vector<int64_t> maxima(kResults);
    Must(client_.DownloadArray("maxima", maxima));
    ASSERT_EQ(sums.size(), kResults);
    for (size_t i = 0; i < kResults; ++i)
      ASSERT_TRUE(sums[i] == 6.0 * i + 1 && maxima[i] == 3.0 * i + 1) << i;
  }
}

TEST_F(Segments, EachOutputOfAProgramHasItsSeries) {
  const client::Source source =
      client::Program("output int a; output double b[2]; a = row % 4; b[1] = row;");
  const Reduced reduced = Must(Try(source, FromSeed(1), 6,
                                   {.statistics = {STATISTIC_SUM},
                                    .histogram = {{2, 0, 2}},
                                    .row_length = 3,
                                    .axis = v1::AXIS_ROWS}));
  ASSERT_EQ(reduced.segments.size(), 4);
  EXPECT_THAT(reduced.Series(0), ElementsAre(3, 4));
  EXPECT_THAT(reduced.Series(1), ElementsAre(0, 1, 2, 0, 0, 0, 1, 1, 1, 0));
  EXPECT_THAT(reduced.Series(2), ElementsAre(0, 3, 0, 12));
  EXPECT_THAT(reduced.segments[3].shape(), ElementsAre(2, 2, 5));
  const client::Source failing = client::Program("output int a; a = 1 / (700000 - row);");
  EXPECT_THAT(Try(failing, FromSeed(1), 1'000'000,
                  {.statistics = {STATISTIC_SUM}, .row_length = 10, .axis = v1::AXIS_ROWS})
                  .status()
                  .message(),
              HasSubstr("row 700000"));
}

TEST_F(Segments, AccumulatorsAreWideAndTheOrderIsFixed) {
  const Reduction means = {.statistics = {STATISTIC_MEAN},
                           .dtype = Dtype::kFloat32,
                           .row_length = 20'000'000,
                           .axis = v1::AXIS_ROWS};
  EXPECT_THAT(
      Must(Try(Distribution("normal", {{"loc", 1}, {"scale", 0}}), FromSeed(1), 40'000'000, means))
          .Series(),
      ElementsAre(1, 1));

  Upload("a", std::vector(500'010, 0.1));
  const std::vector<double> sums =
      Of("a", {.statistics = {STATISTIC_SUM}, .offsets = {0, 250'000, 250'003, 500'003}}).Series();
  EXPECT_NEAR(sums[0], 25000, 2.5e-9);
  EXPECT_EQ(sums[2], sums[0]);
  EXPECT_EQ(Must(Try(client::Elements("a"), client::FromIndex(7), 250'000,
                     {{STATISTIC_SUM}}))[STATISTIC_SUM],
            sums[0]);

  Upload("a", std::vector<int64_t>(4, int64_t{1} << 62), {2, 2});
  EXPECT_THAT(ErrorOf("a", {.statistics = {STATISTIC_SUM}, .axis = v1::AXIS_ROWS}),
              HasSubstr("does not fit 64 bits"));
}

TEST_F(Segments, OnlyQuantilesRefuseACostlyTransform) {
  Upload("a", std::vector<double>{1, 2, 3, 4}, {2, 2});
  Reduction reduction = {.statistics = {STATISTIC_SUM}, .axis = v1::AXIS_ROWS, .transform = "x"};
  for (int i = 1; i <= 20; ++i) *reduction.transform += " + lgamma(x + " + std::to_string(i) + ")";
  EXPECT_EQ(Of("a", reduction).Series(0).size(), 2);
  reduction.statistics = {STATISTIC_QUANTILE};
  reduction.probabilities = {0.5};
  EXPECT_THAT(ErrorOf("a", reduction), HasSubstr("at most 2000 for quantiles of segments"));
}

TEST_F(Segments, ATransformStaysAnExpressionAndItsErrorsPointIntoIt) {
  Upload("a", std::vector<float>{0, 0, 1, 1, 1, 2}, {3, 2});
  Upload("b", std::vector<float>{1, 2, 3});
  const auto with = [](const std::string& expression) {
    return Reduction{.statistics = {STATISTIC_SUM, STATISTIC_PRODUCT},
                     .axis = v1::AXIS_ROWS,
                     .transform = expression,
                     .arrays = {{"w", "b"}}};
  };
  const Reduced reduced = Of("a", with("x * w[row] // weighted"));
  EXPECT_THAT(reduced.Series(0), ElementsAre(0, 4, 9));
  EXPECT_THAT(reduced.Series(1), ElementsAre(0, 4, 18));
  EXPECT_EQ(Of("a", with("x > 0")).segments[0].dtype(), v1::DTYPE_INT64);
  const std::pair<std::string, std::string> cases[] = {
      {"x * v[row]", "line 1, column 5"},
      {"x); for (;;) (x", "line 1, column 2"},
      {"x *", "not complete"},
      {"", "not complete"},
      {"x + normal()", "draws"},
      {"w[index]", "(at index 3)"},
  };
  for (const auto& [expression, message] : cases)
    EXPECT_THAT(ErrorOf("a", with(expression)), HasSubstr(message));
  EXPECT_THAT(ErrorOf("a", {.statistics = {STATISTIC_SUM},
                            .transform = "x",
                            .arrays = {{"v[]; input float u", "b"}}}),
              HasSubstr("array name"));
}

TEST_F(Segments, MultipliesMatricesInEveryOrientation) {
  constexpr size_t kRows = 259, kDepth = 70, kColumns = 3;
  const std::vector<double> left = Draw<double>(kSource, kRows * kDepth);
  const std::vector<double> right = Draw<double>(kSource, kDepth * kColumns, 2);
  for (const int turns : {0, 1, 2, 3}) {
    const bool turn_left = turns & 1, turn_right = turns & 2;
    Upload("a", left, turn_left ? client::Shape{kDepth, kRows} : client::Shape{kRows, kDepth});
    Upload("b", right,
           turn_right ? client::Shape{kColumns, kDepth} : client::Shape{kDepth, kColumns});
    EXPECT_THAT(Must(client_.MultiplyMatrices({"a", "b", "c", turn_left, turn_right})).shape,
                ElementsAre(kRows, kColumns));
    std::vector<double> product(kRows * kColumns);
    Must(client_.DownloadArray("c", product));
    for (size_t at = 0; at < product.size(); ++at) {
      const size_t i = at / kColumns, j = at % kColumns;
      double sum = 0;
      for (size_t k = 0; k < kDepth; ++k)
        sum += left[turn_left ? k * kRows + i : i * kDepth + k] *
               right[turn_right ? j * kDepth + k : k * kColumns + j];
      ASSERT_NEAR(product[at], sum, 1e-12);
    }
  }
  EXPECT_THAT(client_.MultiplyMatrices({"a", "a", "c"}).status().message(),
              HasSubstr("as many columns"));
  Upload("none", std::vector<double>(), {2, 0});
  Must(client_.MultiplyMatrices({"none", "none", "c", false, true}));
  std::vector<double> zeros(4, 1);
  Must(client_.DownloadArray("c", zeros));
  EXPECT_THAT(zeros, Each(0));
}

TEST_F(Segments, ADeepProductKeepsItsDigitsInFloat32) {
  const uint64_t rows = BackendUnderTest() == "cuda" ? 1000 : 20;
  Must(client_.FillArrays(Distribution("normal", {{"loc", 0.01}, {"scale", 0}}), FromSeed(1),
                          {{rows, 100'000}, {"a"}, Dtype::kFloat32}));
  Must(client_.MultiplyMatrices({"a", "a", "c", false, true}));
  std::vector<float> tens(rows * rows);
  Must(client_.DownloadArray("c", tens));
  const auto [min, max] = std::ranges::minmax(tens);
  EXPECT_NEAR(min, 10, 1e-3);
  EXPECT_NEAR(max, 10, 1e-3);
}

}  // namespace
}  // namespace variate::testing
