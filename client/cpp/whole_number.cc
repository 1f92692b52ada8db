#include "client/cpp/whole_number.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace variate::client {

std::optional<absl::int128> ParseWholeNumber(std::string_view text) {
  constexpr int kMaxDigits = std::numeric_limits<absl::int128>::digits10;
  int exponent = 0;
  const size_t mark = text.find_first_of("eE");
  if (mark != std::string_view::npos && (!absl::SimpleAtoi(text.substr(mark + 1), &exponent) ||
                                         exponent < 0 || exponent > kMaxDigits)) {
    return std::nullopt;
  }
  std::string digits(text.substr(0, mark));
  if (std::ranges::none_of(digits, absl::ascii_isdigit)) return std::nullopt;

  size_t decimals = 0;
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    // "1.000" is a thousand in much of the world, so only "5.0" passes without an exponent.
    if (mark == std::string_view::npos && digits.size() - point > 2) return std::nullopt;
    digits.erase(point, 1);
    decimals = digits.size() - point;
  }
  digits.append(exponent, '0');
  const size_t whole = digits.size() - decimals;
  absl::int128 number = 0;
  if (digits.find_first_not_of('0', whole) != std::string::npos ||
      !absl::SimpleAtoi(digits.substr(0, whole), &number)) {
    return std::nullopt;
  }
  return number;
}

}  // namespace variate::client
