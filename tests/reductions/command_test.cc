// `variate reduce` on users' files.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "nlohmann/json.hpp"
#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

class ReduceCommand : public WithServer {
 protected:
  json Json(const std::string& arguments) const {
    return json::parse(Shell("variate reduce --json " + arguments));
  }
};

TEST_F(ReduceCommand, TransformsTheRowsOfAFile) {
  workspace_.Write("a.csv", "0,0\n1,1\n1,2\n");
  workspace_.Write("b.csv", "1\n2\n3\n");
  const json rows =
      Json("--input a.csv --by-row --stat sum,product --array b=b.csv --transform 'x * b[row]'");
  EXPECT_EQ(rows["sum"], json({0, 4, 9}));
  EXPECT_EQ(rows["product"], json({0, 4, 18}));
  EXPECT_EQ(Json("--input b.csv --dot b.csv")["sum"], 14);
  EXPECT_EQ(
      Json("--shape 3,3 --by-row --array b=b.csv --transform 'abs(b[row] - b[column])' --stat max")
          ["max"],
      json({2, 1, 2}));
  workspace_.Write("offsets.txt", "0\n1\n3\n");
  EXPECT_EQ(Json("--input b.csv --offsets offsets.txt --stat sum")["sum"], json({1, 5}));
  EXPECT_TRUE(Must(client_.ListArrays()).arrays.empty());
}

TEST_F(ReduceCommand, ATransformLeavesTheAddressAlone) {
  const std::string options = "normal --dtype float32 --seed 1 -n 99 --transform 'x > 1'";
  EXPECT_EQ(Json(options)["dtype"], "float32");
  EXPECT_THAT(workspace_.Run("variate reduce " + options).err, HasSubstr("--dtype float32"));
}

TEST_F(ReduceCommand, HigherMomentsKeepTheLowBitsOfLargeIntegers) {
  workspace_.Write("t.csv", "1700000000000000100\n1700000000000000200\n");
  const json found = Json("--input t.csv --stat variance,skewness,kurtosis");
  EXPECT_EQ(found["variance"], 2500);
  EXPECT_EQ(found["skewness"], 0);
  EXPECT_EQ(found["kurtosis"], -2);
}

TEST_F(ReduceCommand, RefusesOptionsThatWouldMisreadAFile) {
  workspace_.Write("t.csv", "a,b\n1,2\n3,5\n4,4\n");
  workspace_.Write("wide.csv", "1,3,4\n2,5,4\n");
  Shell("variate sample poisson -n 3 -o n.npy");
  EXPECT_THAT(workspace_.Run("variate reduce --input t.csv --offset 1 --count 4"),
              FailsWith("a multiple of the 2 columns"));
  EXPECT_THAT(workspace_.Run("variate reduce --input t.csv --dot wide.csv"),
              FailsWith("be the source's, 3 by 2"));
  EXPECT_THAT(workspace_.Run("variate reduce --input n.npy --dtype float64 --transform x/2"),
              FailsWith("n.npy holds int64"));
}

TEST_F(ReduceCommand, ATableGivesAResultForEachColumn) {
  workspace_.Write("t.csv", "Trial 3\r\n\r\nx;y\r\n1,5;2\r\n2,5;6\r\n");
  const json columns = Json("--input t.csv --stat mean --quantile 0.25 --covariance --edges 0,2,9");
  EXPECT_EQ(columns["columns"], json({"x", "y"}));
  EXPECT_EQ(columns["mean"], json({2, 4}));
  EXPECT_EQ(columns["quantile"]["0.25"], json({1.75, 3}));
  EXPECT_EQ(columns["covariance"], json::parse("[[0.25, 1], [1, 4]]"));
  EXPECT_EQ(columns["histogram"]["counts"], json::parse("[[1, 1], [0, 2]]"));
  EXPECT_EQ(Json("--input t.csv --column y --stat variance --ddof 1")["variance"], 8);
  EXPECT_EQ(Json("--input t.csv --whole --stat sum")["sum"], 12);
  EXPECT_EQ(Shell("variate reduce --input t.csv --stat min"),
            "column  min\nx       1.5\ny       2.0\n");
  workspace_.Write("t.csv", "x,y\n1,2\n3\n");
  EXPECT_THAT(workspace_.Run("variate reduce --input t.csv"),
              FailsWith("t.csv: line 3: the row is ragged"));
}

TEST_F(ReduceCommand, ASourceEqualsItsDownloadedValues) {
  const std::string source = "gamma shape=0.5 --seed 2 --offset 5 --count 20001 --dtype float32";
  const std::string asked =
      " --stat sum,std,kurtosis,argmax,logsumexp,median,lower_tail_mean --quantile 0.01";
  Shell("variate sample " + source + " --output x.npy");
  const json drawn = Json(source + asked);
  const json read = Json("--input x.npy" + asked);
  ASSERT_EQ(read.size(), 8);
  for (const auto& [name, value] : read.items()) EXPECT_EQ(value, drawn[name]) << name;
}

TEST_F(ReduceCommand, TheMedianIsAQuantile) {
  workspace_.Write("x.txt", "4\n1\n9\n2\n");
  EXPECT_EQ(Shell("variate reduce --input x.txt --stat median"), "quantile(0.5)  3.0\n");
  EXPECT_EQ(Json("--input x.txt --stat median,quantile --quantile 1,0.5")["quantile"],
            json::parse(R"({"0.5": 3, "1.0": 9})"));
}

TEST_F(ReduceCommand, KeepsResultsOnTheServerAndMultipliesThem) {
  Shell(
      "variate reduce --shape 2,3 --by-row --transform 'row + column' --histogram 1:0:2 --into h");
  EXPECT_EQ(Shell("variate array download h"), "0 3 0 0\n0 2 1 0\n");
  Shell("variate array fill a normal loc=0.5 scale=0 --shape 2,8 --seed 1");
  Shell("variate array multiply a a --transpose-right --into c");
  EXPECT_EQ(Shell("variate array download c"), "2 2\n2 2\n");
}

TEST_F(ReduceCommand, StopsAtAStandardError) {
  const json stopped = Json("normal --seed 1 --count 1e15 --target-stderr 0.002");
  EXPECT_EQ(stopped["count"], 1 << 18);
  EXPECT_EQ(stopped["mean"], Json("normal --seed 1 --count 262144")["mean"]);
}

TEST_F(ReduceCommand, ShowsTheRunningEstimateOnOneLineOfATerminal) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const winsize size = {.ws_row = 24, .ws_col = 90, .ws_xpixel = 0, .ws_ypixel = 0};
  ASSERT_EQ(ioctl(terminal, TIOCSWINSZ, &size), 0);
  const Process watched(workspace_,
                        std::string("exec variate reduce normal loc=7.5 --count 1e15 --stat "
                                    "sum,min,max,variance,mean,stderr 2>") +
                            ptsname(terminal));
  // Each redraw starts by erasing the line.
  const std::string erase = "\r\033[K";
  std::string shown;
  size_t mean = 0;
  EXPECT_TRUE(Eventually([&] {
    for (char byte = 0; read(terminal, &byte, 1) == 1;) shown += byte;
    mean = shown.find("mean ");
    return shown.find(erase, mean) != std::string::npos;
  }));
  close(terminal);
  ASSERT_NE(mean, std::string::npos) << shown;
  EXPECT_NEAR(std::stod(shown.substr(mean + 5)), 7.5, 0.1);
  const size_t start = shown.rfind(erase, mean) + erase.size();
  const std::string line = shown.substr(start, shown.find('\r', mean) - start);
  EXPECT_THAT(line, HasSubstr(", stderr "));
  EXPECT_LT(line.size(), size.ws_col) << line;
}

TEST_F(ReduceCommand, GivesTheCertifiedValuesOfNist) {
  const std::filesystem::path folder = std::filesystem::absolute("../shared/data/nist");
  std::ifstream file(folder / "certified.json");
  if (!file) GTEST_SKIP() << "../shared/data/nist is absent";
  const json certified = json::parse(file);
  for (const auto& [name, set] : certified["datasets"].items()) {
    const json found =
        Json("--stat mean,std --ddof 1 --input " + (folder / (name + ".values.txt")).string());
    const double mean = std::stod(set["mean"].get<std::string>());
    const double sd = std::stod(set["sd"].get<std::string>());
    // The certified values have 15 digits.
    EXPECT_NEAR(found["mean"], mean, 5e-15 * std::abs(mean)) << name;
    EXPECT_NEAR(found["std"], sd,
                sd * (1e-14 + 1.1 * set["rel_sd_error_from_float64_input"].get<double>()))
        << name;
  }
}

TEST_F(ReduceCommand, TheExampleBootstrapsAMedian) {
  workspace_.LinkExamples();
  Shell("(echo v; seq 401) > t.csv");
  const std::string out = Shell("client/examples/bootstrap_median.sh t.csv v 2000");
  EXPECT_THAT(out, HasSubstr("quantile(0.5)  201.0"));
  // For n uniform values over a range r it is r / (2 sqrt(n)).
  EXPECT_NEAR(std::stod(out.substr(out.find("std") + 3)), 10, 0.8);
  EXPECT_TRUE(Must(client_.ListArrays()).arrays.empty());
}

}  // namespace
}  // namespace variate::testing
