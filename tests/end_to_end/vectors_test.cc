// Lists, populations and parameters for each sample, through the client and the command line.
#include <algorithm>
#include <array>
#include <numeric>

#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/end_to_end/relay.h"
#include "tests/end_to_end/server.h"
#include "variate/distributions/normal.h"
#include "variate/distributions/poisson.h"
#include "variate/draws.h"

namespace variate::testing {
namespace {

using client::Distribution;
using client::FromSeed;
using client::FromStream;
using client::Stored;
using ::testing::AnyOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class Vectors : public WithServer {
 protected:
  template <typename T>
  std::vector<T> Drawn(const client::Source& source, size_t numbers,
                       const client::Origin& origin = FromSeed(7)) {
    std::vector<T> values(numbers);
    Must(client_.Draw(source, origin, values));
    return values;
  }
};

TEST_F(Vectors, EachSampleTakesItsOwnParametersOnEveryRoute) {
  const std::vector<float> rates = {0, 3.5, 40, 1e6, 0.25};
  std::vector<int64_t> expected(5003);
  for (size_t row = 0; row < expected.size(); ++row) {
    expected[row] = Draws({.seed = 7, .offset = 3 + row})(Poisson<int64_t>{rates[row % 5]});
  }
  Must(client_.UploadArray("rates", rates));
  client::Client in_pieces = server_.Connect({.piece_bytes = 1024});
  for (const client::Source& source : {Distribution("poisson", {{"lam", rates}}),
                                       Distribution("poisson", {{"lam", Stored{"rates"}}})}) {
    std::vector<int64_t> values(expected.size());
    Must(in_pieces.Draw(source, FromSeed(7, 3), values));
    EXPECT_EQ(values, expected);
    Must(client_.FillArrays(source, FromSeed(7, 3), {.shape = {5003}, .names = {"counts"}}));
    EXPECT_EQ(Drawn<int64_t>(client::Elements("counts"), 5003, client::FromIndex(0)), expected);
    EXPECT_EQ(Must(client_.Reduce(source, FromSeed(7, 3), 5003,
                                  {.statistics = {v1::STATISTIC_SUM}}))[v1::STATISTIC_SUM],
              std::reduce(expected.begin(), expected.end()));
  }
}

TEST_F(Vectors, ArraysOfSeveralSizesAndScalarsMix) {
  const auto values =
      Drawn<float>(Distribution("normal", {{"loc", "[1,2,3,4]"}, {"scale", "[0,5]"}}), 4);
  EXPECT_THAT(values, ElementsAre(1, Draws({.seed = 7, .offset = 1})(Normal<float>{2, 5}), 3,
                                  Draws({.seed = 7, .offset = 3})(Normal<float>{4, 5})));
  EXPECT_THAT(Drawn<int32_t>(Distribution("integers", {{"low", "[1,1]"}}), 3), Each(0));
  EXPECT_THAT(Drawn<int32_t>(Distribution("integers", {{"low", "[-2147483648,2147483647]"},
                                                       {"high", 2147483647},
                                                       {"endpoint", true}}),
                             2)[1],
              2147483647);
}

TEST_F(Vectors, ABinomialGridHasTheMeansOfItsCells) {
  std::vector<double> p(size_t{640} * 480, 0.9);
  constexpr int kFirst = 540 * 480;
  std::fill_n(p.begin(), kFirst, 0.1);
  const auto k = Drawn<int32_t>(Distribution("binomial", {{"n", 100}, {"p", p}}), p.size());
  EXPECT_NEAR(std::reduce(k.begin(), k.begin() + kFirst, 0.0) / kFirst, 10, 0.03);
  EXPECT_NEAR(std::reduce(k.begin() + kFirst, k.end(), 0.0) / (100 * 480), 90, 0.07);
}

TEST_F(Vectors, ABadElementIsNamedAndMovesNoStream) {
  Must(client_.CreateStream("s", {.seed = 7}));
  std::vector<double> rates(200'000, 1);
  Must(client_.UploadArray("rates", rates));
  Drawn<int64_t>(Distribution("poisson", {{"lam", Stored{"rates"}}}), 1);
  rates[123'456] = -10;
  Must(client_.UploadArray("rates", rates));
  for (const auto& [words, cause] : std::vector<std::pair<std::string, std::string>>{
           {"poisson lam=array:rates", "lam[123456] = -10 is not allowed"},
           {"categorical p=array:rates", "p[123456] = -10 is not allowed"},
           {"uniform low=[0,5] high=1", "high = 1 is not allowed with low[1] = 5"},
           {"integers low=0 high=[4,0]", "high[1] = 0 is not allowed"},
           {"integers high=[4,1.5]", "must hold integers"},
           {"binomial n=[3,4.5] p=0.5", "n[1] = 4.5"},
           {"binomial n=[3,4]", "p is missing"},
           {"normal loc=[1,2,3] scale=[1,2]", "divides the largest"},
           {"poisson lam=[1,2] --dtype float32", "must be int64 or int32"},
           {"multinomial n=[1,2] pvals=1", "name a list or the population"},
           {"choice a=[0.5,1.5] --dtype int64", "must be float64"},
           {"poisson lam=array:none", "none"},
           {"poisson lam=@none.csv", "none.csv"}}) {
    EXPECT_THAT(workspace_.Run("variate sample --stream s " + words), FailsWith(cause)) << words;
  }
  EXPECT_EQ(OffsetOf("s"), 0);
}

TEST_F(Vectors, NumbersThatOutgrowAMessageAreUploadedOnceAndRemoved) {
  std::vector<double> weights(Must(client_.GetServerInfo()).limits().message_bytes() / 8 + 1);
  weights[5] = weights.back() = 1;
  v1::Source message;
  message.mutable_distribution()->mutable_categorical()->mutable_p()->Assign(weights.begin(),
                                                                             weights.end());
  for (const client::Source& source :
       {Distribution("categorical", {{"p", weights}}), client::Source(message)}) {
    client::Client other = server_.Connect();
    std::vector<int32_t> values(100);
    Must(other.Draw(source, FromSeed(1), values));
    const std::vector<client::Array> uploaded = Must(client_.ListArrays()).arrays;
    ASSERT_THAT(uploaded, SizeIs(1));
    Must(other.DrawAsync(source, FromSeed(2), values).get());
    EXPECT_EQ(Must(client_.ListArrays()).arrays, uploaded);
    ASSERT_TRUE(client_.DeleteArray(uploaded[0].name).ok());
    Must(other.Draw(source, FromSeed(3), values));
    EXPECT_THAT(values, Each(AnyOf(5, std::ssize(weights) - 1)));
  }
  EXPECT_THAT(Must(client_.ListArrays()).arrays, IsEmpty());
}

TEST_F(Vectors, AKeptTableFollowsItsArraysAndHoldsNoneOfThem) {
  const client::Source source = Distribution("choice", {{"a", Stored{"a"}}, {"p", Stored{"p"}}});
  Must(client_.UploadArray("a", std::array{0.5f, 1.5f}));
  Must(client_.UploadArray("p", std::array{1, 0}));
  EXPECT_THAT(Drawn<float>(source, 9), Each(0.5));
  Must(client_.UploadArray("p", std::array{0, 1}));
  EXPECT_THAT(Drawn<float>(source, 9), Each(1.5));
  Must(client_.UploadArray("a", std::array{0.5f, 2.5f}));
  EXPECT_THAT(Drawn<float>(source, 9), Each(2.5));
  ASSERT_TRUE(client_.DeleteArray("a").ok() && client_.DeleteArray("p").ok());
  EXPECT_TRUE(Eventually([&] { return Must(client_.ListArrays()).used_bytes == 0; }));
}

TEST_F(Vectors, SamplesLargerThanAChunkComeWholeAndEqualThoseOfAFill) {
  constexpr size_t kItems = 600'001;
  const client::Source source = Distribution("permutation", {{"x", kItems}});
  Must(client_.CreateStream("s", {.seed = 7}));
  const auto values = Drawn<int64_t>(source, 2 * kItems, FromStream("s"));
  EXPECT_EQ(OffsetOf("s"), 2);
  const client::Filled filled =
      Must(client_.FillArrays(source, FromSeed(7), {.shape = {2}, .names = {"orders"}}));
  EXPECT_THAT(filled.arrays[0].shape, ElementsAre(2, kItems));
  EXPECT_TRUE(Drawn<int64_t>(client::Elements("orders"), 2 * kItems, client::FromIndex(0)) ==
              values);
  EXPECT_EQ(std::reduce(values.begin(), values.end()), kItems * (kItems - 1));
  Shell("variate sample permutation x=600001 --seed 7 -n 2 --connections 1 -o x.raw");
  EXPECT_TRUE(workspace_.Read("x.raw") ==
              std::string_view(reinterpret_cast<const char*>(values.data()), 16 * kItems));
}

TEST_F(Vectors, ADrawThatBreaksWithinASampleResumes) {
  const client::Source source = Distribution("choice", {{"a", 1000}, {"size", 300'000}});
  const auto expected = Drawn<int64_t>(source, size_t{5} * 300'000);
  const Relay relay(server_.port(), {.break_after_bytes = 3'000'000});
  client::Client broken =
      Must(client::Client::Connect({.server = relay.address(), .connections = 1}));
  std::vector<int64_t> values(expected.size());
  Must(broken.Draw(source, FromSeed(7), values));
  EXPECT_GT(relay.breaks(), 0);
  EXPECT_TRUE(values == expected);
}

TEST_F(Vectors, TheCommandLineWritesAVectorALine) {
  const std::string sample = "variate sample dirichlet alpha=1,2,3 --seed 7 -n 4 ";
  const auto values =
      Drawn<double>(Distribution("dirichlet", {{"alpha", std::array{1, 2, 3}}}), 12);
  const std::vector<std::string> lines = absl::StrSplit(Shell(sample), '\n', absl::SkipEmpty());
  ASSERT_THAT(lines, SizeIs(4));
  EXPECT_EQ(std::stod(lines[3].substr(lines[3].rfind(' '))), values.back());
  EXPECT_THAT(Shell(sample + "--format npy"), HasSubstr("'shape': (4, 3)"));
  EXPECT_EQ(nlohmann::json::parse(Shell(sample + "--json"))["values"][1][2], values[5]);
  EXPECT_THAT(Shell("variate reduce multinomial n=9 pvals=0,1 -n 5 --stat sum"), HasSubstr("45"));
  EXPECT_THAT(workspace_.Run(sample + "--plot"), FailsWith("one number a sample"));
  EXPECT_THAT(workspace_.Run("variate check poisson lam=[1,2]"), FailsWith("cannot be arrays"));
  EXPECT_THAT(workspace_.Run(sample + "--engine xorwow"), FailsWith("on the engine xorwow"));
}

TEST_F(Vectors, TheCommandLineReadsListsAndParametersFromFiles) {
  workspace_.Write("cov.csv", "0,0\n0,0\n");
  EXPECT_EQ(Shell("variate sample multivariate_normal mean=1,2.5 cov=@cov.csv"), "1 2.5\n");
  workspace_.Write("loc.txt", "1.5\n2\n-3\n");
  EXPECT_EQ(Shell("variate sample normal loc=@loc.txt scale=0"), "1.5\n2\n-3\n");
  EXPECT_EQ(Shell("variate sample choice a=@loc.txt p=0,0,1 size=2"), "-3 -3\n");
}

}  // namespace
}  // namespace variate::testing
