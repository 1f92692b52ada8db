#include "variate/engines/philox.h"

#include <fstream>
#include <set>
#include <sstream>

#include "gmock/gmock.h"
#include "tests/kernels/backends.h"
#include "variate/engines/words.h"

namespace variate {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;

TEST(PhiloxTest, GivesRandom123sKnownAnswers) {
  std::ifstream file("../shared/data/philox_known_answers.txt");
  if (!file) GTEST_SKIP() << "../shared/data/philox_known_answers.txt is absent";
  int checked = 0;
  for (std::string line; std::getline(file, line);) {
    constexpr std::string_view kPrefix = "philox4x32 10 ";
    if (!line.starts_with(kPrefix)) continue;
    std::istringstream fields(line.substr(kPrefix.size()));
    Block counter = {};
    Block expected = {};
    uint64_t key[2] = {};
    for (uint32_t& word : counter.word) fields >> std::hex >> word;
    fields >> key[0] >> key[1];
    for (uint32_t& word : expected.word) fields >> word;
    EXPECT_THAT(Philox(counter, key[1] << 32 | key[0]).word, ElementsAreArray(expected.word));
    ++checked;
  }
  EXPECT_GE(checked, 3);
}

using WordsTest = EachBackendTest;
VARIATE_ON_EACH_BACKEND(WordsTest);

TEST_P(WordsTest, TheCounterHas64Bits) {
  const auto words = [&](uint64_t offset) {
    return Draw<uint32_t>(backend(), Source("bits", {}), {.seed = 1234, .offset = offset}, 4);
  };
  EXPECT_THAT(words(0), ElementsAre(0x2090b348, 0xda7cf0ab, 0x4401906f, 0xcbca470e));
  EXPECT_THAT(words(uint64_t{1} << 32),
              ElementsAre(0x942eb417, 0xfb96bc4b, 0x7c0cae14, 0xad0b60c3));
  EXPECT_THAT(words(uint64_t{1} << 34),
              ElementsAre(0x70c51b59, 0x3fbee9a5, 0x3a338d15, 0x56fb64a6));
}

TEST_P(WordsTest, TheSeedHas64Bits) {
  EXPECT_NE(Draw<uint32_t>(backend(), Source("bits", {}), {.seed = 1}, 4),
            Draw<uint32_t>(backend(), Source("bits", {}), {.seed = 1 + (uint64_t{1} << 40)}, 4));
}

template <int kWords>
void ReadWords(uint64_t offset, std::vector<uint32_t>& all) {
  SampleWords<kWords> words({.seed = 9, .offset = offset});
  for (int i = 0; i < 11; ++i) all.push_back(words.Next());
}

TEST(AddressTest, DifferentOffsetsShareNoWordsWhateverTheirSamplers) {
  for (int phase = 0; phase < 3; ++phase) {
    std::vector<uint32_t> all;
    for (uint64_t offset = 0; offset < 200; ++offset) {
      constexpr void (*kReaders[])(uint64_t, std::vector<uint32_t>&) = {ReadWords<1>, ReadWords<2>,
                                                                        ReadWords<4>};
      kReaders[(offset + phase) % 3](offset, all);
    }
    EXPECT_EQ(std::set(all.begin(), all.end()).size(), all.size());
  }
}

TEST(AddressTest, ChildrenDifferInSeedAndSubsequenceAndIgnoreTheParentsOffset) {
  const Address parent = {.seed = 7, .subsequence = 3, .offset = 99};
  std::set<uint64_t> seeds = {parent.seed};
  std::set<uint32_t> subsequences;
  constexpr size_t kChildren = 200'000;
  for (uint64_t i = 0; i < kChildren; ++i) {
    seeds.insert(Child(parent, i).seed);
    subsequences.insert(Child(parent, i).subsequence);
  }
  EXPECT_EQ(seeds.size(), kChildren + 1);
  EXPECT_GT(subsequences.size(), kChildren - 30);
  EXPECT_EQ(Child(parent, 5), Child({.seed = 7, .subsequence = 3}, 5));
  EXPECT_NE(Child(parent, 5).seed, Child({.seed = 7, .subsequence = 4}, 5).seed);
  const Block block = Philox(Block{{5, 0, 3, 0x30000000}}, 7);
  EXPECT_EQ(Child(parent, 5), (Address{.seed = uint64_t{block.word[1]} << 32 | block.word[0],
                                       .subsequence = block.word[2]}));
}

TEST(AddressTest, ARangeMayEndAtTheLastOffsetButNotWrap) {
  EXPECT_TRUE(RangeFits(~uint64_t{0} - 5, 5));
  EXPECT_FALSE(RangeFits(~uint64_t{0} - 5, 6));
  EXPECT_TRUE(RangeFits(~uint64_t{0}, 0));
}

}  // namespace
}  // namespace variate
