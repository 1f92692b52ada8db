// Sources and numbers from text.
#include "client/cpp/arguments.h"

#include "client/cpp/whole_number.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "variate/v1/reductions.pb.h"

namespace variate::client {
namespace {

using ::testing::HasSubstr;

TEST(WholeNumber, IsExactBeyondADoublesPrecision) {
  EXPECT_EQ(ParseWholeNumber<uint64_t>("18446744073709551615"), ~uint64_t{0});
  EXPECT_EQ(ParseWholeNumber<uint64_t>("9.007199254740993e15"), (uint64_t{1} << 53) + 1);
  EXPECT_EQ(ParseWholeNumber<int64_t>("-2.5E+3"), -2500);
  EXPECT_EQ(ParseWholeNumber<int64_t>("010"), 10);
  EXPECT_EQ(ParseWholeNumber<int64_t>("5.0"), 5);
}

TEST(WholeNumber, RefusesWhatItWouldHaveToRoundOrGuess) {
  for (const char* text :
       {"", "-", ".", "e3", "1e", "1.5", "1.25e1", "1e-1", "-1", "1.000", "1,000", "0x10", "1e2.0",
        "1.0.0e3", "nan", "18446744073709551616", "1e20", "1e2000000000"}) {
    EXPECT_EQ(ParseWholeNumber<uint64_t>(text), std::nullopt) << text;
  }
}

TEST(Distribution, KeepsEveryBitOfItsArgumentsAndLeavesTheRestUnset) {
  const Source source = Distribution("uniform", {{"high", 0.1 + 0.2}});
  EXPECT_EQ(source.message().distribution().uniform().high(), 0.1 + 0.2);
  EXPECT_FALSE(source.message().distribution().uniform().has_low());
  EXPECT_EQ(Distribution("poisson", {{"lam", 0.1F}}).message().distribution().poisson().lam(),
            0.1F);
  EXPECT_TRUE(Distribution("bits").message().distribution().has_bits());
}

TEST(Distribution, PutsLargeBoundsInTheUnsignedFields) {
  const Source source =
      Distribution("integers", {{"low", -1e6}, {"high", ~uint64_t{0}}, {"endpoint", true}});
  const v1::Integers& bounds = source.message().distribution().integers();
  EXPECT_EQ(bounds.low(), -1'000'000);
  EXPECT_EQ(bounds.unsigned_high(), ~uint64_t{0});
  EXPECT_TRUE(bounds.endpoint());
}

TEST(Distribution, NamesWhatIsWrong) {
  const auto error = [](std::string_view name, const std::vector<Argument>& arguments) {
    return std::string(Distribution(name, arguments).status().message());
  };
  EXPECT_EQ(error("normal", {{"loc", 1}, {"loc", 2}}), "normal: loc is given twice");
  EXPECT_EQ(error("bits", {{"n", 1}}), "bits: parameter n is unknown: it takes none");
  EXPECT_THAT(error("integers", {{"high", 2.5}}), HasSubstr("high = 2.5 is not allowed"));
  EXPECT_THAT(error("integers", {{"endpoint", "maybe"}}), HasSubstr("true or false"));
  EXPECT_THAT(error("normal", {{"scale", ""}}), HasSubstr("must be a number"));
}

TEST(AssignArguments, FillsListsInAMessageThatItHasNeverSeen) {
  v1::Histogram message;
  const Argument arguments[] = {{"edges", "1,2.5,3"}, {"counts", "4,1e3"}};
  v1::Source source;
  ASSERT_TRUE(AssignArguments(arguments, message, *source.mutable_arrays()).ok());
  EXPECT_THAT(message.edges(), ::testing::ElementsAre(1, 2.5, 3));
  EXPECT_THAT(message.counts(), ::testing::ElementsAre(4, 1000));
}

}  // namespace
}  // namespace variate::client
