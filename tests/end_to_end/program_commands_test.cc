// Programs and arrays on the command line.
#include "nlohmann/json.hpp"
#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

class ProgramCommands : public WithServer {
 protected:
  ProgramCommands() {
    workspace_.Write("p.vc", R"(param float step = 0.1; param bool up = true;
                                output int n = row; output float v[2] = {step * 5, up ? row : -row};)");
  }

  json Json(const std::string& arguments) const {
    return json::parse(Shell("variate " + arguments + " --json"));
  }
};

TEST_F(ProgramCommands, ASampleIsARowInEveryFormat) {
  const std::string sample = "variate sample --program p.vc step=0.5 -n 2 ";
  EXPECT_EQ(Shell(sample), "0 2.5 0\n1 2.5 1\n");
  EXPECT_EQ(Shell(sample + "up=false --select v,n --format csv"),
            "v[0],v[1],n\n2.5,0,0\n2.5,-1,1\n");
  EXPECT_EQ(json::parse(Shell(sample + "--json"))["values"],
            json::parse(R"([{"n": 0, "v": [2.5, 0]}, {"n": 1, "v": [2.5, 1]}])"));
  EXPECT_THAT(Shell(sample + "--select v --format npy"), HasSubstr("'shape': (2, 2)"));
  const std::string many = "variate sample --program p.vc -n 3000 ";
  const std::string file = Shell(many + "--piece-bytes 1024 -o x.npy; cat x.npy");
  EXPECT_THAT(file, HasSubstr("[('n', '<i4'), ('v', '<f4', (2,))]"));
  EXPECT_THAT(file, EndsWith(" \n" + Shell(many + "--format raw")));
}

TEST_F(ProgramCommands, ThePrintedAddressRepeatsTheDraw) {
  workspace_.Write("r.vc", "output float z = normalf(); output long k = poisson(4);");
  const Outcome first = workspace_.Run("variate sample --program r.vc -n 3");
  ASSERT_EQ(first.status, 0) << first;
  EXPECT_EQ(Shell("variate sample --program r.vc " + first.err.substr(first.err.find("--"))),
            first.out);
}

TEST_F(ProgramCommands, StatisticsAreNamedByOutputIfThereAreSeveral) {
  const std::string reduce = "reduce --program p.vc -n 5 --stat mean,max ";
  EXPECT_EQ(Json(reduce + "--select n")["mean"], 2);
  EXPECT_EQ(Json(reduce)["outputs"], json::parse(R"({"n": {"mean": 2, "max": 4},
      "v[0]": {"mean": 0.5, "max": 0.5}, "v[1]": {"mean": 2, "max": 4}})"));
  EXPECT_EQ(Json(reduce + "--histogram 2:0:4")["outputs"]["v[1]"]["histogram"]["counts"],
            json({2, 3}));
  EXPECT_EQ(Shell("variate " + reduce),
            "output  mean  max\nn       2.0   4\nv[0]    0.5   0.5\nv[1]    2.0   4.0\n");
  EXPECT_THAT(Shell("variate sample --program p.vc -n 4 --select n --plot"),
              AllOf(HasSubstr("3   0.25000  ▒"), Not(HasSubstr("exact"))));
}

TEST_F(ProgramCommands, CheckPrintsTheSignature) {
  workspace_.Write("q.vc",
                   "param float r = 0.05; param ulong k; param bool b = true;"
                   "input double m[][3]; output int y[2];");
  EXPECT_EQ(Shell("variate program check q.vc"),
            "param float32 r = 0.05\nparam uint64 k\nparam bool b = true\n"
            "input float64 m[][3]\noutput int32 y[2]\n");
  EXPECT_EQ(Json("program check q.vc")["inputs"][0]["shape"], json::parse("[null, 3]"));
}

TEST_F(ProgramCommands, ErrorsPointIntoTheFile) {
  workspace_.Write("bad.vc", "output double y;\ny = norml(0, 2);\n");
  for (const std::string command : {"program check", "sample --program", "reduce -n 1 --program"}) {
    EXPECT_THAT(workspace_.Run("variate " + command + " bad.vc"),
                AllOf(FailsWith("bad.vc:2:5: error: unknown function"),
                      FailsWith("\ny = norml(0, 2);\n    ^\n")));
  }
  workspace_.Write("index.vc", "output int y; int v[3];\ny = v[row];");
  EXPECT_THAT(workspace_.Run("variate reduce --program index.vc -n 9 --seed 1 --offset 10"),
              AllOf(FailsWith("index.vc:2: error: "), FailsWith("offset 13")));
}

TEST_F(ProgramCommands, BadInputNamesItsCauseAndMovesNothing) {
  Shell(
      "variate stream create s; variate array fill x normal -n 3; variate sample normal -n 99 "
      "--format npy > cut.npy; truncate -s 500 cut.npy");
  workspace_.Write("in.vc", "input float x[]; output float y = x[row];");
  const std::string before = Shell("variate array list");
  const std::pair<std::string, std::string> draws[] = {
      {"sample", "a distribution or --program"},
      {"sample --program absent.vc", "No such file"},
      {"sample --program .", "Is a directory"},
      {"sample --program /dev/zero", "at most 65536 bytes"},
      {"sample normal --program p.vc", "NAME=VALUE"},
      {"sample --program p.vc stride=1", "no parameter stride"},
      {"sample --program p.vc step=0,5", "step = 0,5"},
      {"sample --program p.vc step=1e999", "step = 1e999"},
      {"sample --program p.vc step=1 step=2", "twice"},
      {"sample --program p.vc --select w", "no output w"},
      {"sample --program p.vc --dtype float32", "gives int32 n, float32 v[2]"},
      {"sample --program p.vc --plot", "--select"},
      {"sample normal --select v", "--program"},
      {"sample --program in.vc", "float32"},
      {"sample --program in.vc --bind x", "INPUT=ARRAY"},
      {"sample --program in.vc --bind x=absent", "absent"},
      {"reduce --program p.vc", "--count"},
      {"reduce --from-array x", "--from-array"},
      {"array fill normal -n 3", "an array's name and a distribution"},
      {"array fill x normal", "--count or --shape"},
      {"array fill x normal --shape 2,-1", "--shape -1"},
      {"array fill x normal --shape 1e7,1e7", "RESOURCE_EXHAUSTED"},
      {"array fill --program p.vc -n 3 --into w=x", "the outputs are n, v"},
      {"array fill --program p.vc -n 3 --repeat 1e19", "2^64"},
  };
  for (const auto& [arguments, cause] : draws) {
    EXPECT_THAT(workspace_.Run("variate " + arguments + " --stream s"), FailsWith(cause))
        << arguments;
  }
  EXPECT_THAT(workspace_.Run("variate array upload x cut.npy"),
              FailsWith("cut.npy: it is cut short"));
  EXPECT_THAT(workspace_.Run("variate array upload x p.vc"),
              FailsWith("p.vc: it holds no numbers"));
  EXPECT_THAT(workspace_.Run("variate array download absent -o p.vc --format npy"),
              FailsWith("absent"));
  EXPECT_THAT(workspace_.Read("p.vc"), HasSubstr("param float step"));
  EXPECT_EQ(OffsetOf("s"), 0);
  EXPECT_EQ(Shell("variate array list"), before);
}

TEST_F(ProgramCommands, AnArrayKeepsItsShapeAndBitsThroughAFile) {
  const json made =
      Json("array fill a poisson lam=9 --dtype int32 --shape 700,3 --seed 1")["arrays"][0];
  EXPECT_EQ(made["shape"], json({700, 3}));
  EXPECT_EQ(Json("array get a"), made);
  Shell(
      "variate array download a -o a.npy --piece-bytes 1024; cat a.npy | variate array upload b -");
  EXPECT_EQ(Shell("variate array download b --piece-bytes 1024"),
            Shell("variate sample poisson lam=9 --seed 1 -n 2100 | paste -d ' ' - - -"));
  EXPECT_EQ(Json("reduce --from-array b --offset 100")["variance"],
            Json("reduce poisson lam=9 --dtype int32 --seed 1 --offset 100 -n 2000")["variance"]);
  Shell("variate array delete a");
  EXPECT_EQ(Json("array list")["arrays"], json::array({Json("array get b")}));
}

TEST_F(ProgramCommands, AnArrayComesBackFromItsCsvFile) {
  Shell("variate array fill a normal --dtype float32 --shape 70,3 --seed 1");
  Shell("variate array download a -o a.csv; variate array upload b a.csv --dtype float32");
  EXPECT_EQ(Json("array get b")["shape"], json({70, 3}));
  Shell("variate array download a -o a.npy; variate array download b -o b.npy");
  EXPECT_EQ(workspace_.Read("b.npy"), workspace_.Read("a.npy"));
  EXPECT_THAT(workspace_.Run("variate array upload b a.npy --dtype float64"),
              FailsWith("a.npy holds float32"));
}

TEST_F(ProgramCommands, RepeatedStepsTakeConsecutiveRanges) {
  workspace_.Write("sum.vc", "input ulong x[]; output ulong y = x[row] * 100 + offset;");
  Shell("variate stream create s; variate stream seek s 10");
  for (const std::string origin : {"--stream s", "--seed 1 --offset 10"}) {
    Must(client_.UploadArray("x", std::vector<uint64_t>(2)));
    EXPECT_EQ(Json("array fill --program sum.vc --into y=x --repeat 3 " + origin)["next_offset"],
              "16");
    EXPECT_EQ(Shell("variate array download x"), "101214\n111315\n");
  }
  EXPECT_EQ(OffsetOf("s"), 16);
}

}  // namespace
}  // namespace variate::testing
