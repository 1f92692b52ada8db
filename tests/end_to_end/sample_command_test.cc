// `variate sample` and `variate reduce`.
#include <fcntl.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/end_to_end/server.h"

namespace variate::testing {
namespace {

using nlohmann::json;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class SampleCommand : public WithServer {
 protected:
  template <typename T>
  void ExpectEveryFormatHolds(const std::string& distribution) {
    std::vector<T> expected(600'001);
    Must(client_.Draw(client::Distribution(distribution), client::FromSeed(1, 1000), expected));
    const std::string raw(reinterpret_cast<const char*>(expected.data()),
                          expected.size() * sizeof(T));
    const std::string command =
        absl::StrCat("variate sample ", distribution,
                     " --seed 1 --offset 1000 --count 600001 --dtype ", NameOf(kDtypeOf<T>));
    const std::string text = Shell(command);
    std::vector<T> parsed;
    for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
      ASSERT_EQ(std::from_chars(line.begin(), line.end(), parsed.emplace_back()).ptr, line.end());
    }
    EXPECT_TRUE(parsed == expected);
    EXPECT_TRUE(Shell(command + " --output x.csv; cat x.csv") == text);
    EXPECT_TRUE(Shell(command + " --format raw") == raw);
    EXPECT_TRUE(Shell(command + " --output x.raw; cat x.raw") == raw);
    const std::string npy = Shell(command + " --output x.npy; cat x.npy");
    EXPECT_THAT(npy.substr(0, 128), HasSubstr("'shape': (600001,)"));
    EXPECT_TRUE(npy.substr(128) == raw);
    EXPECT_TRUE(Shell(command + " --format npy | cat") == npy);
  }
};

TEST_F(SampleCommand, EveryFormatHoldsTheClientsValues) {
  ExpectEveryFormatHolds<double>("lognormal");
  ExpectEveryFormatHolds<float>("normal");
  ExpectEveryFormatHolds<int32_t>("poisson");
  ExpectEveryFormatHolds<uint64_t>("bits");
}

TEST_F(SampleCommand, GivesPhiloxsKnownWords) {
  const auto words = [&](const std::string& offset) {
    return Shell(
        "variate sample bits --seed 1234 --engine philox --dtype uint32 --count 4 --format raw "
        "--offset " +
        offset + " | od -An -tx4");
  };
  EXPECT_EQ(words("0"), " 2090b348 da7cf0ab 4401906f cbca470e\n");
  EXPECT_EQ(words("17179869184"), " 70c51b59 3fbee9a5 3a338d15 56fb64a6\n");
}

TEST_F(SampleCommand, ThePrintedAddressReplaysADrawWithoutASeed) {
  const Outcome first = workspace_.Run("variate sample gamma shape=2.5 --count 5");
  ASSERT_THAT(first.err, ::testing::StartsWith("address: "));
  EXPECT_EQ(Shell("variate sample gamma shape=2.5 " + first.err.substr(9)), first.out);
  EXPECT_NE(Shell("variate sample gamma shape=2.5 --count 5"), first.out);
}

TEST_F(SampleCommand, ThePrintedAddressKeepsTheWayOfDrawing) {
  for (const std::string way : {"--inversion", "--engine scrambled_sobol --dimensions 3"}) {
    const Outcome first = workspace_.Run("variate sample poisson lam=10 --count 9 " + way);
    EXPECT_EQ(Shell("variate sample poisson lam=10 " + first.err.substr(9)), first.out) << way;
  }
}

TEST_F(SampleCommand, AFileThatTheCallerOpenedIsNotReplaced) {
  const std::string draw = "variate sample normal --seed 1 -n 2";
  for (const char* output : {"/dev/stdout >> log", "/dev/fd/3 3>> log", "/proc/self/fd/1 >> log"}) {
    workspace_.Write("log", "kept\n");
    Shell(draw + " -o " + output);
    EXPECT_EQ(workspace_.Read("log"), "kept\n" + Shell(draw)) << output;
  }
}

TEST_F(SampleCommand, AClosedStandardErrorLeavesTheValuesAlone) {
  const std::string draw = "variate sample normal --seed 1 -n 2";
  EXPECT_EQ(Shell(draw + " -o x.txt 2>&-; cat x.txt"), Shell(draw));
  EXPECT_EQ(Shell(draw + " 2>&-"), Shell(draw));
  EXPECT_NE(workspace_.Run(draw + " >&-").status, 0);
}

TEST_F(SampleCommand, JsonHoldsTheValuesAndTheirAddress) {
  const std::string command = "variate sample bits --seed 18446744073709551615 --offset 2 --json";
  const json printed = json::parse(Shell(command + " -n 300000"));
  EXPECT_TRUE(printed["values"] == ExpectedBits({.seed = ~uint64_t{0}, .offset = 2}, 300'000));
  EXPECT_EQ(printed["seed"], "18446744073709551615");
  EXPECT_EQ(json::parse(Shell(command + " -n 0"))["values"], json::array());
  EXPECT_EQ(json::parse(Shell(command + " -o x.npy"))["offset"], "2");
}

TEST_F(SampleCommand, PlotsBesideTheExactProbabilities) {
  Must(client_.CreateStream("s", {.seed = 6}));
  const std::string plot = Shell("variate sample poisson lam=10.7 --seed 6 --count 1024 --plot");
  const int tens =
      std::stoi(Shell("variate sample poisson lam=10.7 --seed 6 -n 1024 | grep -cx 10"));
  // exp(-10.7) 10.7^10 / 10! = 0.12221
  EXPECT_THAT(plot,
              ContainsRegex(absl::StrFormat("\n +10 +%.5f +0.12221 +(▒| )+●", tens / 1024.0)));
  EXPECT_EQ(Shell("variate sample poisson lam=10.7 --stream s -n 1024 --plot -o x.txt"), plot);
  EXPECT_EQ(OffsetOf("s"), 1024);
  EXPECT_THAT(Shell("variate reduce normal --seed 1 -n 1e5 --histogram 2:-1:1 --plot"),
              ContainsRegex("\n *0 to 1 +0.3[0-9]+ +0.34134 .*\n *above +0.1[0-9]+ +0.15866 "));
}

TEST_F(SampleCommand, ReducePrintsStatisticsUnderTheirNames) {
  const client::Reduced expected =
      Must(client_.Reduce(client::Distribution("normal"), client::FromSeed(1), 1'000'000,
                          {{v1::STATISTIC_MEAN, v1::STATISTIC_VARIANCE}, {{100, -6, 6}}}));
  const json printed =
      json::parse(Shell("variate reduce normal --seed 1 --count 1e6 --stat mean,variance "
                        "--histogram 100:-6:6 --json"));
  EXPECT_EQ(printed["mean"], expected[v1::STATISTIC_MEAN]);
  EXPECT_EQ(printed["variance"], expected[v1::STATISTIC_VARIANCE]);
  EXPECT_EQ(printed["histogram"]["edges"].size(), 101);
  EXPECT_EQ(printed["histogram"]["counts"], json(expected.result.histogram().counts()));
  EXPECT_EQ(Shell("variate reduce integers low=9e18 high=9e18 endpoint=true -n 3 --stat sum,min"),
            "sum  27000000000000000000\nmin  9000000000000000000\n");
}

TEST_F(SampleCommand, TenBillionValuesKeepMemoryFlat) {
  constexpr uint64_t kGiB = uint64_t{1} << 30;
  const uint64_t at_start = server_.MemoryBytes("VmRSS");
  const Outcome outcome = workspace_.Run(
      "exec variate sample uniform --dtype float32 --count 1e10 --format raw --output /dev/null");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_GE(Must(client_.GetServerInfo()).activity().samples(), 10'000'000'000);
  EXPECT_LT(outcome.peak_bytes, kGiB);
  EXPECT_LT(server_.MemoryBytes("VmHWM") - at_start, kGiB);
}

TEST_F(SampleCommand, ARunThatEndsEarlyLeavesTheOldFileAndNoOther) {
  workspace_.Write("x.txt", "old");
  const auto interrupt = [&](const std::function<Outcome(Process&)>& end) {
    Process process(workspace_, "exec variate sample normal -n 1e8 -o x.txt --retry-for 0");
    EXPECT_TRUE(
        Eventually([&] { return workspace_.Run("grep -qa . x.txt.*.partial").status == 0; }));
    const Outcome outcome = end(process);
    EXPECT_THAT(workspace_.List(), ElementsAre("x.txt"));
    EXPECT_EQ(workspace_.Read("x.txt"), "old");
    return outcome;
  };
  EXPECT_EQ(interrupt([](Process& process) { return process.Stop(SIGINT); }).status, 128 + SIGINT);
  EXPECT_THAT(workspace_.Run("trap '' XFSZ; ulimit -f 100; variate sample normal -n 1e4 -o x.txt"),
              FailsWith("File too large"));
  EXPECT_THAT(interrupt([&](Process& process) {
                server_.Stop(SIGKILL);
                return process.Wait();
              }),
              FailsWith("UNAVAILABLE"));
}

TEST_F(SampleCommand, AFullOrClosedOutputIsAFailure) {
  EXPECT_THAT(workspace_.Run("variate sample normal > /dev/full"), FailsWith("No space left"));
  EXPECT_THAT(workspace_.Run("variate info > /dev/full"), FailsWith("No space left"));
  EXPECT_EQ(workspace_.Run("variate sample normal -n 1e15 | head -1").status, 128 + SIGPIPE);
  EXPECT_TRUE(Eventually([&] { return Must(client_.ListJobs()).empty(); }));
}

TEST_F(SampleCommand, ALongJobShowsABarOnATerminalAndCanBeCancelled) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  ASSERT_TRUE(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
  const std::string command = "exec variate reduce normal --count 1e15";
  Process piped(workspace_, command);
  ASSERT_TRUE(Eventually([&] { return !Must(client_.ListJobs()).empty(); }));
  const Process watched(workspace_, absl::StrCat(command, " 2>", ptsname(terminal)));
  std::string shown;
  EXPECT_TRUE(Eventually([&] {
    for (char byte = 0; read(terminal, &byte, 1) == 1;) shown += byte;
    return shown.find("s left") != std::string::npos;
  }));
  close(terminal);

  const json oldest = json::parse(Shell("variate jobs list --json"))["jobs"][0];
  EXPECT_EQ(oldest["count"], 1'000'000'000'000'000);
  Shell("variate jobs cancel " + oldest["id"].get<std::string>());
  const Outcome cancelled = piped.Wait();
  EXPECT_THAT(cancelled, FailsWith("CANCELLED"));
  EXPECT_THAT(cancelled.err, ::testing::Not(HasSubstr("\r")));
}

TEST_F(SampleCommand, BadInputNamesItsCauseAndMovesNothing) {
  Must(client_.CreateStream("s", {.seed = 1}));
  Must(client_.SeekStream("s", 10));
  Shell("mkdir .folder.npy");
  const std::pair<std::string, std::string> cases[] = {
      {"sample gauss", "gauss is unknown: it must be one of bits, uniform"},
      {"sample normal sigma=1", "sigma is unknown: it takes loc=0 scale=1"},
      {"sample normal 0 1", "NAME=VALUE"},
      {"sample normal scale=-1", "scale = -1"},
      {"sample poisson lam=nan", "lam = nan"},
      {"sample poisson lam=inf --dtype int64 -o x.npy", "lam = inf"},
      {"sample poisson lam=10,7", "lam = 10,7"},
      {"sample gamma", "shape"},
      {"sample poisson lam=1e10 --dtype int32", "int32"},
      {"sample integers high=3e9 --dtype int32 --format npy", "high"},
      {"sample normal --dtype int32 --json", "int32"},
      {"sample normal --dtype half", "half is unknown"},
      {"sample normal --count 1.5", "--count 1.5"},
      {"sample normal --count -1", "--count -1"},
      {"sample normal --count 18446744073709551615", "2^64"},
      {"sample normal --seed 1", "--seed"},
      {"sample normal --expected-offset 3", "ABORTED"},
      {"sample normal --format xml", "xml is unknown"},
      {"sample normal --output x.parquet", "x.parquet"},
      {"sample normal --output absent/x.npy", "No such file"},
      {"sample normal --output .folder.npy", "Is a directory"},
      {"sample normal --output ''", "No such file"},
      {"sample normal --output x.npy --count 1e18", "its disk has"},
      {"sample normal --plot --json", "--plot"},
      {"sample normal --plot --count 0", "--plot"},
      {"sample normal --server unix:absent", "no server answers at unix:absent"},
      {"reduce normal", "--count"},
      {"reduce normal -n 5 --stat mode", "mode is unknown"},
      {"reduce normal -n 5 --histogram 10:1", "BINS:LOW:HIGH"},
      {"reduce normal -n 5 --histogram 10:1:0", "high"},
      {"sample $'\\e[2J'", "\\x1b[2J is unknown"},
  };
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(workspace_.Run("variate " + arguments + " --stream s"), FailsWith(cause))
        << arguments;
  }
  EXPECT_THAT(workspace_.Run("variate sample normal --offset 0"), FailsWith("--seed"));
  EXPECT_THAT(workspace_.Run("variate sample normal --engine mt"), FailsWith("mt is unknown"));
  EXPECT_THAT(workspace_.Run("variate sample normal --stream ''"), FailsWith("id"));
  EXPECT_EQ(OffsetOf("s"), 10);
  EXPECT_THAT(workspace_.List(), IsEmpty());
}

}  // namespace
}  // namespace variate::testing
