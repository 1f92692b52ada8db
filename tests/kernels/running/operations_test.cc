// Every operation and cast, on awkward values, against its scalar definition.
#include <format>
#include <limits>
#include <map>
#include <random>

#include "kernels/program/vocabulary.h"
#include "tests/kernels/running/programs.h"

namespace variate {
namespace {

using program::Type;

constexpr std::string_view kTypeNames[] = {"bool", "float", "double", "int",
                                           "long", "uint",  "ulong"};

template <typename T>
std::vector<T> AwkwardValues(uint64_t seed) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> special = {
      0, 1, 2, 31, 32, 64, T(-1), Limits::min(), Limits::lowest(), Limits::max()};
  if constexpr (Real<T>) {
    special.insert(special.end(), {-0.0, 0.5, -2.5, 0x1p31, -0x1p31, 0x1p32, 0x1p63, 0x1p64,
                                   Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                                   -Limits::quiet_NaN(), Limits::denorm_min()});
  }
  std::mt19937_64 random(seed);
  std::vector<T> values(20'000);
  for (T& value : values) {
    const uint64_t kind = random() % 3;
    value = kind == 0   ? special[random() % special.size()]
            : kind == 1 ? BitCast<T>(static_cast<UintOf<T>>(random()))
                        : static_cast<T>(static_cast<int64_t>(random() % 20'001) - 10'000) / T{999};
  }
  return values;
}

std::string Spelling(const program::Operation& operation) {
  static const std::map<std::string_view, std::string> kOperators = {
      {"Add", "a + b"},
      {"Subtract", "a - b"},
      {"Multiply", "a * b"},
      {"Negate", "-a"},
      {"And", "a & b"},
      {"Or", "a | b"},
      {"Xor", "a ^ b"},
      {"ShiftLeft", "a << b"},
      {"ShiftRight", "a >> b"},
      {"Equal", "a == b"},
      {"NotEqual", "a != b"},
      {"Less", "a < b"},
      {"LessOrEqual", "a <= b"},
      {"Divide", "real || b != 0 ? a / b : 0"},
      {"Remainder", "b != 0 ? a % b : 0"}};
  if (operation.function.empty()) return kOperators.at(operation.name);
  return std::format("{}({})", operation.function,
                     std::string_view("a, b, c").substr(0, 3 * operation.arity - 2));
}

// What the program computes for one of its outputs.
struct Case {
  std::string expression;
  Type result;
  std::function<uint64_t(std::span<const uint64_t>)> expected;
};

std::vector<Case> CasesFor(Type type) {
  std::vector<Case> cases;
  for (uint32_t op = 0; op < std::size(program::kOperations); ++op) {
    const program::Operation& operation = program::kOperations[op];
    if (!Has(operation.types, type)) continue;
    cases.push_back({Spelling(operation), operation.result == operation.kTruth ? Type::kBool : type,
                     [=](auto operands) { return Evaluate(program::Op{op}, type, operands); }});
  }
  for (uint8_t to = 0; to < program::kTypeCount; ++to) {
    cases.push_back({std::format("({})a", kTypeNames[to]), Type{to},
                     [=](auto operands) { return EvaluateCast(Type{to}, type, operands[0]); }});
  }
  return cases;
}

template <typename T>
void CheckType(Backend& backend) {
  constexpr Type kType = program::kTypeOf<T>;
  const std::vector<Case> cases = CasesFor(kType);
  std::string text = std::format(
      "input {0} as[], bs[], cs[]; {0} a = as[row], b = bs[row], c = cs[row];"
      "const bool real = {1}; output ulong bits[{2}];\n",
      kTypeNames[static_cast<int>(kType)], Real<T>, cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    const char* as_bits = Has(program::kReals, cases[i].result) ? "to_bits"
                          : cases[i].result == Type::kInt32     ? "(uint)"
                                                                : "";
    text += std::format("bits[{}] = {}({});\n", i, as_bits, cases[i].expression);
  }
  const std::vector<T> a = AwkwardValues<T>(1), b = AwkwardValues<T>(2), c = AwkwardValues<T>(3);
  ProgramSource source = Compiled(text);
  source.inputs = {
      {"as", ArrayOf(backend, a)}, {"bs", ArrayOf(backend, b)}, {"cs", ArrayOf(backend, c)}};
  const auto found = ValuesOf<uint64_t>(RunProgram(backend, source, {}, a.size()));
  for (size_t i = 0; i < cases.size(); ++i) {
    for (size_t row = 0; row < a.size(); ++row) {
      using program::ToBits;
      const uint64_t operands[] = {ToBits(a[row]), ToBits(b[row]), ToBits(c[row])};
      if (found[row * cases.size() + i] == cases[i].expected(operands)) continue;
      ADD_FAILURE() << std::format("{}: {} gives {:#x} for {}, {}, {}", NameOf(kDtypeOf<T>),
                                   cases[i].expression, found[row * cases.size() + i], a[row],
                                   b[row], c[row]);
      break;
    }
  }
}

TEST_P(ProgramTest, EveryOperationHasTheScalarsBits) {
  for (const Dtype dtype : kDtypes)
    VisitDtype(dtype, [&]<typename T>(T) { CheckType<T>(backend()); });
}

TEST(OperationsTest, ExpGapIsExpUpToItsBoundAndZeroBeyond) {
  const auto check = []<typename T>(T bound) {
    constexpr T kInfinity = std::numeric_limits<T>::infinity();
    for (const T gap : {T{0}, T{1e-9}, T{0.3}, T{41}, std::nextafter(bound, T{0})}) {
      EXPECT_EQ(ops::ExpGap(gap, T{0}), Exp(-gap)) << gap;
      EXPECT_EQ(ops::ExpGap(-gap, T{0}), Exp(-gap)) << gap;
    }
    for (const T b : {bound, T{1e30}, kInfinity, std::numeric_limits<T>::quiet_NaN()}) {
      EXPECT_EQ(ops::ExpGap(T{0}, b), 0) << b;
    }
    EXPECT_EQ(ops::ExpGap(-kInfinity, -kInfinity), 0);
  };
  check(86.0f);
  check(707.0);
}

TEST(OperationsTest, WhatCLeavesUndefinedIsDefined) {
  constexpr int32_t kMin = std::numeric_limits<int32_t>::min();
  EXPECT_EQ(ops::Divide(kMin, -1), kMin);
  EXPECT_EQ(ops::Remainder(kMin, -1), 0);
  EXPECT_EQ(ops::Subtract(kMin, 1), ~kMin);
  EXPECT_EQ(ops::ShiftLeft(1, 33), 2);
  EXPECT_EQ(ops::ShiftRight(-8, 1), -4);
  EXPECT_EQ(ops::Cast<int32_t>(0x1p31f), ~kMin);
  EXPECT_EQ(ops::Cast<int32_t>(-1e30), kMin);
  EXPECT_EQ(ops::Cast<int32_t>(-2.9), -2);
  EXPECT_EQ(ops::Cast<uint64_t>(-1.5), 0);
  EXPECT_EQ(ops::Cast<int64_t>(std::nan("")), 0);
  EXPECT_TRUE(std::signbit(ops::Smaller(0.0, -0.0)));
  EXPECT_FALSE(std::signbit(ops::Larger(-0.0, 0.0)));
  EXPECT_TRUE(std::isnan(ops::Larger(1.0, std::nan(""))));
  EXPECT_EQ(ops::Round(-2.5), -3);
  EXPECT_EQ(ops::Round(0.49999999999999994), 0);
}

}  // namespace
}  // namespace variate
