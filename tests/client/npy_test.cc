#include "client/cli/npy.h"

#include <sstream>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace variate::cli {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string File(const std::string& fields, const std::string& values, char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(fields.size() + 1) +
         std::string(version == 1 ? 1 : 3, '\0') + fields + "\n" + values;
}

std::string Fields(const std::string& descr, const std::string& shape, bool fortran = false) {
  return "{'descr': " + descr + ", 'fortran_order': " + (fortran ? "True" : "False") +
         ", 'shape': " + shape + ", }";
}

absl::StatusOr<NpyArray> ReadBytes(const std::string& file) {
  std::istringstream stream(file);
  return ReadNpy(stream);
}

TEST(Npy, TheHeaderIsTheOneThatNumPyWrites) {
  EXPECT_EQ(NpyHeader({{{"", Dtype::kUint32}}}, 3),
            File(Fields("'<u4'", "(3,)") + std::string(60, ' '), ""));
  const client::Field matrix = {"m", Dtype::kFloat32, {2, 4}};
  EXPECT_THAT(NpyHeader({{matrix}}, 3), HasSubstr(Fields("'<f4'", "(3, 2, 4)")));
  EXPECT_THAT(NpyHeader({{matrix, {"x", Dtype::kFloat32}}}, 3),
              HasSubstr(Fields("'<f4'", "(3, 9)")));
  const std::string mixed = NpyHeader({{matrix, {"n", Dtype::kInt64}}}, 3);
  EXPECT_THAT(mixed, HasSubstr(Fields("[('m', '<f4', (2, 4)), ('n', '<i8')]", "(3,)")));
  EXPECT_EQ(mixed.size() % 64, 0);
}

TEST(Npy, EveryOrderAndVersionGivesTheSameValues) {
  const std::string rows = "a123b123c123d123e123f123g123h123i123j123k123l123";
  const std::string files[] = {
      File(Fields("'<i4'", "(2, 3, 2)"), rows),
      File(Fields("'<i4'", "(2L, 3L, 2L)"), rows, 2),
      File(R"({"shape":(2,3,2),"fortran_order":False,"descr":"<i4"})", rows, 3),
      File(Fields("'>i4'", "(2, 3, 2)", true), "321a321g321c321i321e321k321b321h321d321j321f321l"),
  };
  for (const std::string& file : files) {
    EXPECT_THAT(ReadBytes(file).value(),
                ::testing::FieldsAre(Dtype::kInt32, ElementsAre(2, 3, 2), rows))
        << file;
  }
  EXPECT_THAT(ReadBytes(File(Fields("'<f8'", "()"), "12345678")).value().shape, ElementsAre(1));
  EXPECT_THAT(ReadBytes(File(Fields("'<f8'", "(3, 0)", true), "")).value().shape,
              ElementsAre(3, 0));
}

TEST(Npy, AnythingElseIsRefusedWithItsCause) {
  const std::string good = File(Fields("'<f4'", "(2,)"), "12345678");
  const std::pair<std::string, std::string> cases[] = {
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\3\4 and so on", ".npz"},
      {good + good, "one array"},
      {File(Fields("'<f4'", "(2,)"), "", 4), "version 4"},
      {File(Fields("'<f2'", "(2,)"), "1234"), "\"<f2\" is not allowed"},
      {File(Fields("'|O'", "(2,)"), ""), "\"|O\" is not allowed"},
      {File(Fields("[('a', '<f4')]", "(1,)"), "1234"), "structured"},
      {File(Fields("'<f4'", "(-1,)"), ""), "damaged"},
      {File("{'descr': '<f4'}", ""), "damaged"},
      {File("[]", ""), "damaged"},
      {File(Fields("'<f4'", "(1000000000000,)"), "1234"), "4 of the 4000000000000 bytes"},
      {File(Fields("'<f4'", "(4294967296, 4294967296)"), ""), "cut short"},
  };
  for (const auto& [file, cause] : cases)
    EXPECT_THAT(ReadBytes(file).status().message(), HasSubstr(cause));
  for (size_t size = 0; size < good.size(); ++size)
    EXPECT_FALSE(ReadBytes(good.substr(0, size)).ok());
  EXPECT_TRUE(ReadBytes(good).ok());
}

}  // namespace
}  // namespace variate::cli
