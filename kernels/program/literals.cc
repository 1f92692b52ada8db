#include "kernels/program/literals.h"

#include <charconv>
#include <limits>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace variate::program {
namespace {

[[noreturn]] void FailMalformed(const Expression& number) {
  Fail(number.at, "'", number.text, "' is not a number; write, say, 12, 12u, 12l, 0xff, 1.5, ",
       "1.5e-3 or 1.5f, and '*' for a product");
}

template <typename T>
Node* ReadReal(TypedTree& tree, const Expression& number, std::string_view digits, bool is_hex) {
  T value = 0;
  const auto [stop, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value,
                      is_hex ? std::chars_format::hex : std::chars_format::general);
  if (stop != digits.data() + digits.size() || error == std::errc::invalid_argument)
    FailMalformed(number);
  if (error != std::errc()) {
    Fail(number.at, "'", number.text, "' is outside the range of a ", NameOf(kTypeOf<T>));
  }
  return tree.Constant(number.at, kTypeOf<T>, ToBits(value));
}

const Node* ReadInteger(TypedTree& tree, const Expression& number, std::string_view digits,
                        bool is_hex) {
  uint64_t value = 0;
  const auto [stop, error] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, is_hex ? 16 : 10);
  std::string_view suffix = digits.substr(stop - digits.data());
  const bool is_unsigned = absl::ConsumePrefix(&suffix, "u") || absl::ConsumeSuffix(&suffix, "u");
  const bool is_long = suffix == "l" || suffix == "ll";
  if (error == std::errc::invalid_argument || (!is_long && !suffix.empty())) FailMalformed(number);
  if (error != std::errc()) {
    Fail(number.at, "'", number.text, "' does not fit in 64 bits; add '.0' to make it a double");
  }
  if (!is_hex && digits[0] == '0' && stop - digits.data() > 1) {
    Fail(number.at, "C reads a number with a leading zero as octal; remove the zero, or use hex");
  }

  Type type = Type::kUint64;
  if (!is_unsigned && value <= std::numeric_limits<int64_t>::max()) type = Type::kInt64;
  if (!is_long && (is_unsigned || is_hex) && value >> 32 == 0) type = Type::kUint32;
  if (!is_long && !is_unsigned && value >> 31 == 0) type = Type::kInt32;
  return tree.Constant(number.at, type, value);
}

}  // namespace

const Node* CheckNumber(TypedTree& tree, const Expression& number) {
  const std::string lower = absl::AsciiStrToLower(number.text);
  std::string_view digits = lower;
  const bool is_hex = absl::ConsumePrefix(&digits, "0x");
  if (digits.find_first_of(is_hex ? "p" : ".ef") == std::string_view::npos) {
    return ReadInteger(tree, number, digits, is_hex);
  }
  if (absl::ConsumeSuffix(&digits, "f")) return ReadReal<float>(tree, number, digits, is_hex);
  Node* constant = ReadReal<double>(tree, number, digits, is_hex);
  constant->adapts = true;
  return constant;
}

}  // namespace variate::program
