#include <string>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/kernels/program/compiling.h"

namespace variate::program {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

struct Mistake {
  // With a '`' where the caret belongs.
  std::string_view text;
  std::string_view advice;
};

constexpr Mistake kMistakes[] = {
    // Other languages, and the rest of C.
    {"`#include <math.h>", "no #include"},
    {"`#define N 4", "const int"},
    {"`# a comment", "starts with //"},
    {"int `main() { return 0; }", "there is no main"},
    {"float `*p;", "no pointers"},
    {"y = `*x;", "no pointers"},
    {"void f(float& a) {} f(`&y);", "float& x"},
    {"`printf(\"%f\\n\", y);", "assign the value to an output"},
    {"y = `'a';", "no strings or characters"},
    {"`switch (n) {}", "use if and else if"},
    {"`struct P { int a; };", "separate variables"},
    {"`auto a = 1;", "write the type"},
    {"`static int a;", "remove it"},
    {"unsigned `char c;", "use int"},
    {"`long double a;", "'long double' is no type"},
    {"`real a = 1;", "'real' is no type"},
    {"y = y `** 2;", "pow(x, y)"},
    {"y = y `^ 2;", "pow(x, y)"},
    {"y = y `% 2;", "fmod(x, y)"},
    {"y = std`::exp(y);", "no namespace"},
    {"y = x`.size();", "len(a)"},
    {"y = grid[0`, 1];", "a[i][j]"},
    {"if (n `and y) {}", "write &&"},
    {"y = 1`, y = 2;", "write ';'"},
    {"float scale; y = normal(scale `= 2);", "give them in order: normal(loc, scale)"},
    {"y = `rand();", "uniform()"},
    {"float f(float a)`;", "no prototypes"},
    // Characters and numbers.
    {"y = 1 `\u2212 y;", "Unicode minus"},
    {"y = `\u201Ca\u201D;", "smart quote"},
    {"y =`\u00A01;", "no-break"},
    {"y = 2 `\u00D7 y;", "write '*'"},
    {"y = `\u03C0;", "U+03C0"},
    {"y = `\xE9;", "not UTF-8"},
    {"y = `$0;", "'$'"},
    {"`/* y = 1;", "never closed"},
    {"y = `010;", "octal"},
    {"y = `2y;", "'*' for a product"},
    {"y = `1e;", "not a number"},
    {"y = `0x;", "not a number"},
    {"y = `1.2.3;", "not a number"},
    {"y = `1e999;", "range of a double"},
    {"y = max(y, `1e-300);", "range of the float beside it"},
    {"y = row > 0 ? y : `1e50;", "range of the float beside it"},
    {"y = `1e39f;", "range of a float"},
    {"y = `18446744073709551616;", "64 bits"},
    // Grammar.
    {"y = 1`\ny = 2;", "expected ';' after '1'"},
    {"y = 1`", "expected ';'"},
    {"y = (1 + 2`;", "expected ')'"},
    {"y = 1 + `;", "expected a value"},
    {"if (n) `{ y = 1;", "never closed"},
    {"y = 1; `}", "'{'"},
    {"if (n) y = 1; y = 2; `else y = 3;", "braces"},
    {"float `input;", "reserved word"},
    {"param `rate = 1;", "expected a type"},
    // Names.
    {"float total; y = `totl;", "did you mean 'total'?"},
    {"float a[2]; y = `size(a);", "unknown function 'size'; an array's length is len(a)"},
    {"y = `norml();", "did you mean 'normal'?"},
    {"`z = 1;", "declare it first"},
    {"y = `normal;", "call it"},
    {"y = `g(1); float g(float a) { return a; }", "before its first use"},
    {"y = `f(1, 2); float f(float a, float b) { return a; }", "'f' is defined on line 2"},
    {"float f() { return `later; } float later;", "unknown name"},
    {"for (int i = 0; i < 2; ++i) {} y = `i;", "unknown name 'i'"},
    {"int `y;", "already declared, on line 1"},
    {"y = `x(0);", "not a function"},
    // Functions.
    {"int f(int a) { return `f(a); }", "no recursion; use a loop"},
    {"int `f(int a) { if (a) return 1; }", "without returning"},
    {"int `f(int a) { while (true) { if (a) break; return 1; } }", "without returning"},
    {"int f() { `return; }", "must return a value"},
    {"`return 0;", "assign it to an output"},
    {"void f() {} y = `f();", "gives no value"},
    {"void f(int a) {} `f();", "takes 1 argument, not 0"},
    {"void f(int& a) {} f(`y);", "is int, but this is float"},
    {"void f(int& a) {} f(`1);", "needs a variable"},
    {"void f(float a[4]) {} f(`x);", "float[4], but this is float[]"},
    {"void f(float a[]) { a[0] = 1; } f(`x);", "an input, which cannot be changed"},
    {"void f(int& a) { a++; } void g(int& a) { f(a); } g(`n);", "a param, which cannot"},
    {"{ `void f() {} }", "top level"},
    {"for (;;) {} void f() { `break; }", "no loop here"},
    // Declarations.
    {"const int a = 1; `a = 2;", "is const"},
    {"`row = 2;", "built-in value"},
    {"const int `a;", "needs a value"},
    {"float a[`n];", "integer constant"},
    {"float a[`0];", "must be from 1"},
    {"float `a[];", "needs a size"},
    {"float `a[1][1][1][1][1];", "at most 4 axes"},
    {"float a[2] = {1, 2, `3};", "room for 2"},
    {"float a[2][2] = {{1, 2, `3}};", "room for 2"},
    {"float a[2] = `1;", "list in braces"},
    {"float a = `{1};", "without braces"},
    {"param float a = `normal();", "must be a constant"},
    {"param float `a[2];", "'input'"},
    {"input float `a;", "'a[]'"},
    {"input bool `a[];", "use int"},
    {"{ `output int a; }", "top level"},
    // Values.
    {"y = `x;", "x[row]"},
    {"y = x[`y];", "must be an integer"},
    {"y = y[`0];", "not an array"},
    {"y = x[`-1];", "index -1 is outside 'x'"},
    {"y = grid[0][`16];", "index 16 is outside 'grid', whose size is 16"},
    {"y = len(grid, `2);", "from 0 to 1"},
    {"y = len(`y);", "takes an array"},
    {"y = n `/ (2 - 2);", "division by zero"},
    {"y = `to_bits(n);", "a float or a double"},
    {"y = `popcount(y);", "takes integers"},
    {"y = `gamma();", "takes 1 to 2 arguments, not 0"},
    {"y = `normal(0, -1);", "scale is -1, but it must"},
    {"y = `poisson32(3e9);", "lam is 3e+09"},
    {"y = `integers(3, 3);", "high is 3, but it must be above low"},
    {"y = `integers(y);", "takes integers"},
};

TEST(ErrorsTest, PointAtTheMistakeAndGiveAdvice) {
  const std::string first = "param int n; input float x[], grid[][16]; output float y;\n";
  for (const auto& [text, advice] : kMistakes) {
    const std::string place = "line 2, column " + std::to_string(text.find('`') + 1) + ": ";
    EXPECT_THAT(RefusalOf(first + absl::StrReplaceAll(text, {{"`", ""}})),
                AllOf(StartsWith(place), HasSubstr(advice)));
  }
}

TEST(ErrorsTest, AnEmptyProgramLacksAnOutput) {
  EXPECT_THAT(RefusalOf(""), StartsWith("line 1, column 1: the program has no output"));
}

TEST(ErrorsTest, TheCaretCountsCharactersAndTheLineIsHarmless) {
  EXPECT_EQ(RefusalOf("output int y;\r\n\t/* \u00E9\x1B\xFF\u202E */ y = ;\r\n// next"),
            "line 2, column 17: expected a value before ';'\n"
            " /* \u00E9??? */ y = ;\n"
            "                ^");
}

TEST(ErrorsTest, ALongLineIsCutAroundTheCaret) {
  const std::string gap(5000, ' ');
  const std::string shown(59, ' ');
  EXPECT_EQ(RefusalOf(gap + "@" + gap), "line 1, column 5001: unexpected character '@'\n... " +
                                            shown + "@" + shown + "...\n    " + shown + "^");
}

TEST(ErrorsTest, Utf16IsNamed) {
  std::string little_endian;
  for (const char c : std::string_view("output int y;")) little_endian += {c, '\0'};
  for (const std::string& source :
       {little_endian, "\xFF\xFE" + little_endian, '\0' + little_endian}) {
    EXPECT_THAT(RefusalOf(source), HasSubstr("UTF-16; save it as UTF-8"));
  }
}

}  // namespace
}  // namespace variate::program
