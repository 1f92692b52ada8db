// What the command line reads and writes.
#include <array>
#include <filesystem>
#include <limits>
#include <sstream>

#include "absl/strings/str_replace.h"
#include "client/cli/output_file.h"
#include "client/cli/stream_json.h"
#include "client/cli/terminal.h"
#include "client/cli/value_formats.h"
#include "client/cpp/file_writer.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/end_to_end/workspace.h"

namespace variate::cli {
namespace {

using ::testing::HasSubstr;

template <typename T>
std::string Encode(Format format, const std::vector<T>& values, const client::Shape& shape = {}) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(T));
  // A number at a time, since a chunk may end within a row.
  TextEncoder encoder(format, {{{"", kDtypeOf<T>, shape}}});
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    text += encoder.Encode(absl::Cord(bytes.substr(at, sizeof(T))));
  }
  return text;
}

TEST(ValueFormats, TextHasTheFewestDigitsThatReadBack) {
  EXPECT_EQ(Encode<float>(Format::kText, {0.1F, -0.0F}), "0.1\n-0\n");
  EXPECT_EQ(Encode<double>(Format::kText, {-std::numeric_limits<double>::min()}),
            "-2.2250738585072014e-308\n");
  EXPECT_EQ(Encode<int64_t>(Format::kText, {std::numeric_limits<int64_t>::min()}),
            "-9223372036854775808\n");
  EXPECT_EQ(Encode<double>(Format::kJson, {0.5, std::numeric_limits<double>::infinity()}),
            "0.5,null");
}

TEST(ValueFormats, ARowKeepsItsAxes) {
  const std::vector<int> values = {1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_EQ(Encode(Format::kText, values, {2, 2}), "1 2 3 4\n5 6 7 8\n");
  EXPECT_EQ(Encode(Format::kCsv, values, {4}), "1,2,3,4\n5,6,7,8\n");
  EXPECT_EQ(Encode(Format::kJson, values, {2, 1, 2}), "[[[1,2]],[[3,4]]],[[[5,6]],[[7,8]]]");
  EXPECT_EQ(CsvHeader({{{"x", Dtype::kInt32}, {"m", Dtype::kInt32, {2, 2}}}}),
            "x,m[0][0],m[0][1],m[1][0],m[1][1]\n");
}

TEST(ValueFormats, ANameOverridesTheExtension) {
  EXPECT_EQ(*ChooseFormat("", "runs.v2/X.NPY"), Format::kNpy);
  EXPECT_EQ(*ChooseFormat("", "runs.v2/values"), Format::kText);
  EXPECT_EQ(*ChooseFormat("raw", "x.f32"), Format::kRaw);
  EXPECT_FALSE(ChooseFormat("", "x.npz").ok());
}

TEST(Terminal, ControlCharactersAndBrokenUtf8AreEscaped) {
  EXPECT_EQ(Printable("é π £ \"a\\b\""), "é π £ \"a\\b\"");
  EXPECT_EQ(Printable("\x1b[2J\n\x7f \xc2\x9b \xff é\xc2"),
            "\\x1b[2J\\x0a\\x7f \\xc2\\x9b \\xff é\\xc2");
}

TEST(OutputFile, ReplacesALinksTargetOnlyOnCommitAndKeepsItsMode) {
  namespace fs = std::filesystem;
  const testing::Workspace workspace;
  workspace.Write("target", "old");
  fs::permissions(workspace.PathOf("target"), fs::perms(0660));
  fs::create_symlink("target", workspace.PathOf("link"));
  OutputFile file = OutputFile::Open(workspace.PathOf("link")).value();
  ASSERT_TRUE(client::WriteAll(file.descriptor(), "new").ok());
  EXPECT_EQ(workspace.Read("target"), "old");
  ASSERT_TRUE(file.Commit().ok());
  EXPECT_EQ(workspace.Read("target"), "new");
  EXPECT_EQ(fs::status(workspace.PathOf("target")).permissions(), fs::perms(0660));
  EXPECT_TRUE(fs::is_symlink(workspace.PathOf("link")));
  EXPECT_THAT(workspace.List(), ::testing::ElementsAre("link", "target"));
}

TEST(OutputFile, MakesTheFileThatLinksLeadTo) {
  const testing::Workspace workspace;
  std::filesystem::create_symlink("target", workspace.PathOf("second"));
  std::filesystem::create_symlink("second", workspace.PathOf("first"));
  OutputFile file = OutputFile::Open(workspace.PathOf("first")).value();
  ASSERT_TRUE(client::WriteAll(file.descriptor(), "new").ok());
  ASSERT_TRUE(file.Commit().ok());
  EXPECT_EQ(workspace.Read("target"), "new");
}

absl::StatusOr<std::vector<client::Stream>> ParseChanged(std::string_view from,
                                                         std::string_view to) {
  std::istringstream input(absl::StrReplaceAll(
      R"({"streams":[{"id":"a","engine":"philox","seed":"18446744073709551615","subsequence":2,)"
      R"("offset":"3","values_version":1}]})",
      {{from, to}}));
  return ParseStreams(input);
}

TEST(StreamJson, ReadsWhatEditorsAndOtherProgramsSave) {
  const client::Stream expected = {"a", {{Engine::kPhilox, ~uint64_t{0}, 2, 3}, 1}};
  const std::pair<const char*, const char*> changes[] = {
      {R"({"streams")", "\xEF\xBB\xBF{\r\n\t\"streams\""},
      {R"("18446744073709551615")", "18446744073709551615"},
      {":2", R"(:"2","note":"mine")"},
  };
  for (const auto& [from, to] : changes) {
    EXPECT_THAT(ParseChanged(from, to).value(), ::testing::ElementsAre(expected)) << to;
  }
}

TEST(StreamJson, GuessesNothing) {
  const std::array<const char*, 3> faults[] = {
      {R"("offset")", R"("ofset")", "stream 1: offset is missing"},
      {R"("18446744073709551615")", "1.8446744073709552e19", "seed = 1.8446744073709552e+19"},
      {R"("18446744073709551615")", R"("1.8446E+19")", "seed = "},
      {R"("3")", "-3", "offset = -3"},
      {":2", ":4294967296", "subsequence = 4294967296"},
      {"philox", "mt19937", "mt19937 is unknown"},
      {"[{", "[null,{", "stream 1: id is missing"},
      {"streams", "items", R"(a list named "streams")"},
      {"]}", "]}{}", "line 1"},
  };
  for (const auto& [from, to, cause] : faults) {
    EXPECT_THAT(ParseChanged(from, to).status().message(), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace variate::cli
