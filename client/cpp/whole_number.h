// Reads integers as people write them.
#ifndef VARIATE_CLIENT_CPP_WHOLE_NUMBER_H_
#define VARIATE_CLIENT_CPP_WHOLE_NUMBER_H_

#include <limits>
#include <optional>
#include <string_view>

#include "absl/numeric/int128.h"

namespace variate::client {

// The exact value of a decimal such as "-12", "1e9" or "2.5e3", if it is whole and has at most 38
// digits. No double is involved, so a 64-bit seed keeps every bit.
std::optional<absl::int128> ParseWholeNumber(std::string_view text);

// The same, if it fits T.
template <typename T>
std::optional<T> ParseWholeNumber(std::string_view text) {
  const std::optional<absl::int128> number = ParseWholeNumber(text);
  if (!number || *number < std::numeric_limits<T>::min() ||
      *number > std::numeric_limits<T>::max()) {
    return std::nullopt;
  }
  return static_cast<T>(*number);
}

}  // namespace variate::client

#endif  // VARIATE_CLIENT_CPP_WHOLE_NUMBER_H_
