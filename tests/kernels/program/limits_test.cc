#include <pthread.h>

#include <ctime>
#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "kernels/program/compile.h"
#include "kernels/program/translation.h"
#include "tests/kernels/program/compiling.h"

namespace variate::program {
namespace {

using ::testing::HasSubstr;

#ifdef __SANITIZE_ADDRESS__
constexpr int kSanitizerCost = 16;
#else
constexpr int kSanitizerCost = 1;
#endif

const std::string kHead = "param int n; output int y; int a[2]; int f(int v) { return v; }\n";

// In `piece`, $0 stands for 0, 1, ... and $1 for the number after it.
std::string Repeat(std::string_view piece, int count) {
  std::string text;
  for (int i = 0; i < count; ++i) absl::SubstituteAndAppend(&text, piece, i, i + 1);
  return text;
}

// Compiles on a small stack, and expects that to take little of the processor's time.
std::string Verdict(const std::string& source) {
  std::string verdict;
  std::function<void()> work = [&] { verdict = RefusalOf(source); };
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{kSanitizerCost} * 256 << 10);
  const std::clock_t start = std::clock();
  pthread_t thread;
  if (pthread_create(&thread, &attributes, run, &work) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_LT(std::clock() - start, kSanitizerCost * CLOCKS_PER_SEC / 2) << source.substr(0, 200);
  return verdict;
}

struct Nest {
  std::string_view before, open, core, close, after;

  std::string Text(int depth) const {
    return absl::StrCat(kHead, before, Repeat(open, depth), core, Repeat(close, depth), after);
  }
};

constexpr Nest kNests[] = {
    {"y = ", "(", "n", ")", ";"},
    {"y = ", "- ", "n", "", ";"},
    {"y = ", "(long)", "n", "", ";"},
    {"y = ", "int(", "n", ")", ";"},
    {"y = ", "f(", "n", ")", ";"},
    {"y = ", "abs(", "n", ")", ";"},
    {"y = ", "a[", "n", "]", ";"},
    {"y = ", "n + ", "n", "", ";"},
    {"y = ", "n && ", "n", "", ";"},
    {"y = ", "n ? 1 : ", "n", "", ";"},
    {"y = ", "n||n&&n|n^n&n==n<n<<n+n*(", "n", ")", ";"},
    {"", "y += ", "n", "", ";"},
    {"", "{", "y = n;", "}", ""},
    {"", "if (n) ", "y = n;", "", ""},
    {"", "if (n) y = 1; else ", "y = n;", "", ""},
    {"", "while (n) ", "y = n;", "", ""},
    {"", "for (int i = 0; i < 2; ++i) ", "y = n;", "", ""},
    {"", "do ", "y = n;", " while (n);", ""},
};

TEST(LimitsTest, NestingIsAcceptedAndThenRefused) {
  for (const Nest& nest : kNests) {
    int depth = 1;
    while (Verdict(nest.Text(depth)) == "accepted") ++depth;
    EXPECT_GT(depth, nest.open.starts_with("n||") ? 10 : 120) << nest.open;
    const int most = 60'000 / (nest.open.size() + nest.close.size());
    EXPECT_THAT(Verdict(nest.Text(depth)), HasSubstr("nested more than")) << nest.open;
    EXPECT_THAT(Verdict(nest.Text(most)), HasSubstr("nested more than")) << nest.open;
  }
  for (const std::string& source :
       {"y = a" + Repeat("[0]", 20'000), "y" + Repeat("++", 30'000),
        "int b[1] = " + Repeat("{", 60'000), Repeat("int g(){", 8000)}) {
    EXPECT_THAT(Verdict(kHead + source), HasSubstr("nested more than"));
  }
}

TEST(LimitsTest, ChainsOfCallsAreAcceptedAndThenRefused) {
  for (const std::string_view link :
       {"int g$1(int v) { return g$0(v); }\n", "int g$1(int v) { return v ? g$0(v) : 1; }\n",
        "int g$1(int v) { while (v) return g$0(v); return 1; }\n"}) {
    const auto chain = [&](int length) {
      return absl::StrCat(kHead, "int g0(int v) { return v; }\n", Repeat(link, length), "y = g",
                          length, "(n);");
    };
    int length = 1;
    while (Verdict(chain(length)) == "accepted") ++length;
    EXPECT_GT(length, 40);
    EXPECT_THAT(Verdict(chain(length)), HasSubstr("fewer levels of functions"));
  }
}

TEST(LimitsTest, InliningCannotExplode) {
  const auto doubling = [](std::string_view body, int levels) {
    return absl::StrCat(kHead, "void g0() {", body, "}\n",
                        Repeat("void g$1() { g$0(); g$0(); }\n", levels), "g", levels, "();");
  };
  EXPECT_THAT(Verdict(doubling("", 64)), HasSubstr("call a function in a loop"));
  EXPECT_EQ(Verdict(doubling("", 14)), "accepted");
  EXPECT_THAT(Verdict(doubling("a[a[a[a[a[n]]]]]++;", 12)), HasSubstr("the limit is 10000"));
  EXPECT_THAT(Verdict(doubling("while (y) y--;", 12)), HasSubstr("the limit is 10000"));
}

TEST(LimitsTest, DepthDoesNotMultiplyTheWork) {
  const std::string large = absl::StrCat(kHead, "void g0() { a[a[a[a[a[n]]]]]++; }\n",
                                         Repeat("void g$1() { g$0(); g$0(); }\n", 12));
  for (const std::string_view level :
       {"if (true) ", "if (n) ", "for (int i = 0; i < 2; ++i) ", "while (n) "}) {
    EXPECT_THAT(Verdict(large + Repeat(level, 100) + "g12();"), HasSubstr("the limit is 10000"));
  }
}

TEST(LimitsTest, InstructionsAreLimited) {
  EXPECT_EQ(Verdict(kHead + Repeat("y*=n;", 4900)), "accepted");
  EXPECT_THAT(Verdict(kHead + Repeat("y*=n;", 5001)), HasSubstr("the limit is 10000"));
}

TEST(LimitsTest, TheSourceIsLimited) {
  std::string source = kHead;
  source.resize(kMaxSourceBytes, ' ');
  EXPECT_EQ(Verdict(source), "accepted");
  EXPECT_THAT(Verdict(source + " "), HasSubstr("65537 bytes, and the limit is 65536"));
  EXPECT_THAT(Verdict(std::string(size_t{16} << 20, '(')), HasSubstr("the limit is 65536"));
  EXPECT_THAT(Verdict("int " + std::string(101, 'a')), HasSubstr("at most 100 characters"));
}

TEST(LimitsTest, ManyNamesAreQuick) {
  const std::string stem(90, 'a');
  EXPECT_THAT(Verdict(Repeat("int " + stem + "$0;", 600) + stem + " = 1;"),
              HasSubstr("did you mean"));
  EXPECT_EQ(Verdict(kHead + Repeat("int v$0;", 6000)), "accepted");
}

TEST(LimitsTest, TheInterfaceIsLimited) {
  const std::tuple<std::string_view, int, std::string_view> limits[] = {
      {"param int p$0;", kMaxParameters, "at most 128 params"},
      {"input int i$0[];", kMaxInputs, "at most 32 inputs"},
      {"output int o$0;", kMaxOutputs - 1, "at most 32 outputs"}};
  for (const auto& [declaration, most, refusal] : limits) {
    EXPECT_EQ(Verdict("output int y;" + Repeat(declaration, most)), "accepted");
    EXPECT_THAT(Verdict("output int y;" + Repeat(declaration, most + 1)), HasSubstr(refusal));
  }
}

TEST(LimitsTest, ArraysShareOneAllowanceAndCallsShareTheirArrays) {
  const std::string full = "output float y[512]; void g() { double b[256]; } g(); g();";
  EXPECT_EQ(Verdict(full), "accepted");
  EXPECT_THAT(Verdict(full + "bool c[1];"), HasSubstr("4100 bytes, and the limit is 4096"));
  EXPECT_THAT(Verdict("output int y[4][1l << 40][1l << 40];"), HasSubstr("larger than the 4096"));
}

TEST(LimitsTest, AFaultOfAPassIsAnErrorAndNoCrash) {
  const absl::Status status =
      WithText("", [](std::string_view text) { static_cast<void>(text.at(1)); });
  EXPECT_EQ(status.code(), absl::StatusCode::kInternal);
}

}  // namespace
}  // namespace variate::program
