// `variate stream`.
#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class StreamCommands : public WithServer {
 protected:
  StreamCommands() { Shell("variate stream create job-7 --seed 123"); }

  std::string Next(int count) {
    return Shell("variate sample normal --stream job-7 --count " + std::to_string(count));
  }
  Outcome Stream(const std::string& arguments) {
    return workspace_.Run("variate stream " + arguments);
  }
};

TEST_F(StreamCommands, AStreamContinuesReplaysAndStartsAgain) {
  const std::string whole = Shell("variate sample normal --seed 123 --count 10");
  EXPECT_EQ(Shell("variate sample normal --seed 123 --count 10"), whole);
  const std::string first = Next(3);
  const std::string second = Next(7);
  EXPECT_EQ(first + second, whole);

  EXPECT_EQ(Shell("variate sample normal --stream job-7 --offset 3 --count 7"), second);
  EXPECT_EQ(
      Stream("get job-7 --json").out,
      R"({"id":"job-7","engine":"philox","seed":"123","subsequence":0,"offset":"10","values_version":1})"
      "\n");
  Stream("seek job-7 3");
  EXPECT_EQ(Next(7), second);
  Stream("reseed job-7 --seed 124");
  EXPECT_EQ(Next(10), Shell("variate sample normal --seed 124 --count 10"));
  Stream("reseed job-7 --seed 123");
  EXPECT_THAT(Stream("reserve job-7 --count 3 --json").out, HasSubstr(R"("offset":"0")"));
  EXPECT_EQ(Next(7), second);
}

TEST_F(StreamCommands, SurprisingNumbersNeedToBeAskedFor) {
  Next(5);
  EXPECT_THAT(Stream("create job-7"), FailsWith("ALREADY_EXISTS"));
  EXPECT_THAT(Stream("create job-7 --allow-existing").out, ContainsRegex("offset +5\n"));
  EXPECT_THAT(Stream("create twin --seed 123"), FailsWith("job-7"));
  EXPECT_EQ(Stream("create twin --seed 123 --allow-duplicate-seed").status, 0);
  EXPECT_THAT(Stream("reserve job-7 1 --expected-offset 4"), FailsWith("ABORTED"));
  EXPECT_THAT(Stream("seek job-7"), FailsWith("offset"));
  EXPECT_THAT(Stream("create $'\\xff'"), FailsWith("UTF-8"));
  EXPECT_EQ(OffsetOf("job-7"), 5);
  EXPECT_EQ(Stream("delete job-7").status, 0);
  EXPECT_THAT(workspace_.Run("variate sample normal --stream job-7"), FailsWith("NOT_FOUND"));
}

TEST_F(StreamCommands, AChildIsTheHeaderLibrarysChild) {
  Stream("create job-7/rank-3 --parent job-7 --child 3");
  EXPECT_EQ(Must(client_.GetStream("job-7/rank-3")).next,
            client::VersionedAddress{Child({.seed = 123}, 3)});
  EXPECT_THAT(Stream("list --prefix job-7/").out,
              ::testing::MatchesRegex("engine.* id\nphilox [^\n]* job-7/rank-3\n"));
  EXPECT_THAT(Stream("create x --parent job-7 --child 4 --seed 1"), FailsWith("from its parent"));
}

TEST_F(StreamCommands, AnExportRestoresOnAnotherServer) {
  Must(client_.CreateStream("π \"quoted\"", {.seed = ~uint64_t{0}, .subsequence = 9}));
  Next(5);
  Stream("export --output backup.json");
  const std::string following = Next(5);
  EXPECT_THAT(Stream("import backup.json"), FailsWith("allow_rewind"));
  EXPECT_EQ(OffsetOf("job-7"), 10);

  const Server other(workspace_, {.state = ".other"});
  EXPECT_EQ(Stream("import backup.json --dry-run").status, 0);
  EXPECT_THAT(Stream("get job-7"), FailsWith("NOT_FOUND"));
  EXPECT_THAT(Stream("import backup.json").err, HasSubstr("--skip-ahead"));
  EXPECT_EQ(Stream("export").out, workspace_.Read("backup.json"));
  EXPECT_EQ(Next(5), following);
  EXPECT_EQ(Stream("import - --skip-ahead 1e6 --json < backup.json").out, "{\"imported\":2}\n");
  EXPECT_THAT(Stream("get job-7").out, ContainsRegex("offset +1000005\n"));

  Shell("head -c 100 backup.json > cut.json");
  EXPECT_THAT(Stream("import cut.json"), FailsWith("cut.json: parse error at line 2"));
}

}  // namespace
}  // namespace variate::testing
