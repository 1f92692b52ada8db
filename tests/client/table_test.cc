#include "client/cli/table.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/server/temporary_folder.h"

namespace variate::cli {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

absl::StatusOr<Table> Read(const std::string& bytes, const TableOptions& options = {}) {
  const server::TemporaryFolder folder;
  const std::string path = std::string(folder.path()) + "/table";
  std::ofstream(path, std::ios::binary) << bytes;
  return ReadTable(path, options);
}

TEST(Table, ReadsEveryFormAsTheCleanFile) {
  for (const std::string text : {
           "a,b\n1.5,-2\n3,4e2\n",
           "a\tb\r\n1.5\t-2\r\n3\t4e2",
           "a;b\r1,5;-2\r3;4e2\r",
           "\xEF\xBB\xBF\"a\",\"b\"\n\"1.5\",\"-2\"\n\"3\",\"400\"\n",
           "Report of 2026; final\nMade,2026-01-01,by,us\n\na,b\n1.5,-2\n\n,\n3,400\n\n",
           "Title;;\n;;\na;b;\n1,5;\u22122;\n3;+400;\n",
           "a, b\n\"1,5\", -2\n3, 400\n",
           "# a b\n1.5e+00 -2.0e+00\n3.0e+00  4.0e+02\n",
       }) {
    SCOPED_TRACE(text);
    const absl::StatusOr<Table> table = Read(text);
    ASSERT_TRUE(table.ok()) << table.status();
    EXPECT_THAT(table->Names(), ElementsAre("a", "b"));
    EXPECT_THAT(table->Column(0), ElementsAre(1.5, 3));
    EXPECT_THAT(table->Column(1), ElementsAre(-2, 400));
  }
}

TEST(Table, NumbersTheColumnsWithoutAHeaderAndKeepsIntegersExact) {
  const Table table = Read("0,0\n1,1\n1,2\n").value();
  EXPECT_THAT(table.Names(), ElementsAre("1", "2"));
  EXPECT_THAT(table.array.shape, ElementsAre(3, 2));
  EXPECT_EQ(table.array.dtype, Dtype::kInt64);
  EXPECT_THAT(Read("A title\n1.5,2\n").value().Column(0), ElementsAre(1.5));
  EXPECT_THAT(Read("Height in cm\n1.5\n2\n").value().Names(), ElementsAre("Height in cm"));
  EXPECT_THAT(Read("x\n1,5\n2\n", {.decimal_mark = ','}).value().Column(0), ElementsAre(1.5, 2));
}

TEST(Table, TakesAColumnAfterTheFilesName) {
  const server::TemporaryFolder folder;
  const std::string path = std::string(folder.path()) + "/12:00.csv";
  std::ofstream(path) << "Height (in),Weight\n64,136\n62.5,215\n";
  EXPECT_THAT(ReadTable(path).value().Names(), ElementsAre("Height (in)", "Weight"));
  EXPECT_THAT(ReadTable(path + ":Height (in)").value().Column(0), ElementsAre(64, 62.5));
  EXPECT_THAT(ReadTable(path + ":2", {.columns = {"1"}}).value().Column(0), ElementsAre(136, 215));
  std::ofstream(path) << "Time (h:m),\"Weight, kg\",n\n1,2,3\n";
  EXPECT_THAT(ReadTable(path + ":Time (h:m)").value().Column(0), ElementsAre(1));
  EXPECT_THAT(ReadTable(path, {.columns = {"Weight, kg", "n,1"}}).value().Names(),
              ElementsAre("Weight, kg", "n", "Time (h:m)"));
  EXPECT_THAT(ReadTable(path + ":").status().message(), HasSubstr("no column is named"));
}

TEST(Table, ReadsOnlyTheChosenColumns) {
  const std::string text = "name,x,note\n\"Doe,\nJo\",1,\nAl,2.5,5\n";
  EXPECT_THAT(Read(text, {.columns = {"x"}}).value().Column(0), ElementsAre(1, 2.5));
  EXPECT_THAT(Read(text, {.columns = {"2"}}).value().array.shape, ElementsAre(2));
  EXPECT_THAT(Read(text, {.columns = {"y"}}).status().message(), HasSubstr("name, x, note"));
  EXPECT_THAT(Read("x,note\n1,ok\n2.5,late; rerun\n", {.columns = {"x"}}).value().Column(0),
              ElementsAre(1, 2.5));
  EXPECT_THAT(Read("name,x\nAl,TRUE\nJo,False\n", {.columns = {"x"}}).value().Column(0),
              ElementsAre(1, 0));

  const client::Field field = {"", Dtype::kInt32, {2}};
  const std::string npy =
      NpyHeader({&field, 1}, 2) + std::string("\1\0\0\0\2\0\0\0\3\0\0\0\4\0\0\0", 16);
  EXPECT_THAT(Read(npy, {.columns = {"2"}}).value().Column(0), ElementsAre(2, 4));
}

TEST(Table, FindsExpectedColumnsByNameUnderAHeader) {
  const TableOptions options = {.expected = {"a", "b"}};
  EXPECT_THAT(Read("b,note,a\n1,x,2\n", options).value().Column(0), ElementsAre(2));
  EXPECT_THAT(Read("1,2\n", options).value().Column(0), ElementsAre(1));
  EXPECT_THAT(Read("a,c\n1,2\n", options).status().message(), HasSubstr("must be named \"b\""));
}

TEST(Table, LeavesOutTheRowLabelsOfPandasAndR) {
  for (const char* text : {",x\n0,1.5\n1,2.5\n", "\"\",\"x\"\n\"Al\",1.5\n\"Jo\",2.5\n"}) {
    EXPECT_THAT(Read(text).value().array.shape, ElementsAre(2)) << text;
    EXPECT_THAT(Read(text).value().Column(0), ElementsAre(1.5, 2.5)) << text;
  }
  EXPECT_THAT(Read(",x\n0,1.5\n1,2.5\n", {.columns = {"1"}}).value().Column(0), ElementsAre(0, 1));
}

TEST(Table, DoesNotTakeTotalsForValues) {
  for (const std::string label : {"Total", "TOTAL:", "Grand total", "Sum"}) {
    EXPECT_THAT(
        Read("name,x\nAl,1\nJo,2\n" + label + ",3\n", {.columns = {"x"}}).status().message(),
        HasSubstr("line 4: \"" + label + "\" may mark a row of totals"));
  }
  EXPECT_THAT(Read("name,x\nTotal,1\nSumner,2\n", {.columns = {"x"}}).value().Column(0),
              ElementsAre(1, 2));
}

TEST(Table, NeitherLosesAFirstRowNorReadsAHeaderAsOne) {
  const auto refusal = [](const std::string& text) {
    return std::string(Read(text, {.columns = {"2"}}).status().message());
  };
  for (const std::string cell : {"", "NA", "#N/A", "pending"}) {
    EXPECT_THAT(refusal(absl::StrCat("name;y\nAl;", cell, "\nEd;", cell, "\nJo;2,5\nMo;4\n")),
                HasSubstr("line 2, column y: \"" + cell + "\" is "));
  }
  EXPECT_THAT(refusal("name,y,note\nAl,1,\nEd,,\nJo,2,x\nMo,3,y\n"), HasSubstr("line 3, column y"));
  EXPECT_THAT(refusal("name;2023;y\nAl;1;2\n"), HasSubstr("may be a header or values"));
  EXPECT_THAT(Read("Sales\nEU,NA\n1,2\n").value().Names(), ElementsAre("EU", "NA"));
}

TEST(Table, NamesTheLineAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"a,b\n1,2\n3\n5,6\n", "line 3: the row is ragged"},
      {"1.5\n3,4,7\n5,6,7\n", "line 1: the row is ragged"},
      {"a,b\r\n1,2\r\n3,4,5\r\n", "line 3: the row is ragged"},
      {"a,b\n1,\n3,4\n", "line 2, column b: \"\" is a missing value"},
      {"x\n1\n\"\"\n3\n", "line 3: \"\" is a missing value"},
      {"NA\n1\n2\n", "line 1, column 1: \"NA\" is a missing value"},
      {"x\n#DIV/0!\n2\n", "line 2, column x: \"#DIV/0!\" is a missing value"},
      {"1,x\n3,4\n", "line 1, column 2: \"x\" is not a number"},
      {"a;b\n1.234;2\n", "line 2, column a: \"1.234\" is ambiguous"},
      {"a,b\n\"1,234\",2\n", "\"1,234\" is ambiguous"},
      {"a;b\n1,5;2.5\n", "\"2.5\" is not a number with a decimal comma"},
      {"x\n1,5\n2,25\n", "line 2: \"1,5\" is ambiguous"},
      {"price\n1,234.50\n2,500.25\n", "separators of thousands"},
      {"price\n1 000\n2 500\n", "separators of thousands"},
      {"id,2019,2020\n1,2,3\n", "may be a header or values"},
      {"a,b\n1,5\" pipe\n2,6\" pipe\n", "line 2: a quote stands inside a cell"},
      {"a,b\n1,\"2\n", "line 2: a quote is never closed"},
      {"a,b\n", "no numbers"},
      {"", "no numbers"},
      {std::string("1\0\n\0", 4), "UTF-16"},
  };
  for (const auto& [text, message] : cases) {
    EXPECT_THAT(Read(text).status().message(), HasSubstr(message)) << text;
  }
}

}  // namespace
}  // namespace variate::cli
