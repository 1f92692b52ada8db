// The file formats of values.
#ifndef VARIATE_CLIENT_CLI_VALUE_FORMATS_H_
#define VARIATE_CLIENT_CLI_VALUE_FORMATS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/cord.h"
#include "variate/client/field.h"

namespace variate::cli {

enum class Format : uint8_t { kText, kCsv, kJson, kNpy, kRaw };

// The format of the given name, or else that of the path's extension. With neither, text.
absl::StatusOr<Format> ChooseFormat(std::string_view name, std::string_view path);

// The name of each number, such as "payoff", "path[0]" and "path[1]".
std::vector<std::string> ColumnNames(std::span<const client::Field> fields);

// A line of those names. Empty for an unnamed field.
std::string CsvHeader(std::span<const client::Field> fields);

// Writes rows of `fields` in the shortest decimals that read back to the same bits in their dtype.
class TextEncoder {
 public:
  // kText and kCsv make a line of each row, with spaces or commas. kJson makes the items of an
  // array: an object for several fields, nested lists for a field's axes, and null for what is not
  // finite.
  TextEncoder(Format format, std::span<const client::Field> fields);

  // Takes the next whole numbers, which may end within a row. Valid until the next call.
  std::string_view Encode(const absl::Cord& values);

 private:
  char* WriteNumber(const char* bytes, char* out);

  Format format_;
  std::vector<client::Field> fields_;
  // More than any number takes, with its punctuation.
  size_t room_ = 0;
  // Where the next number stands.
  bool first_row_ = true;
  size_t field_ = 0;
  uint64_t element_ = 0;
  std::string bytes_;
  std::string text_;
};

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_VALUE_FORMATS_H_
