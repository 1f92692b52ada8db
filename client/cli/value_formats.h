// The file formats of values.
#ifndef VARIATE_CLIENT_CLI_VALUE_FORMATS_H_
#define VARIATE_CLIENT_CLI_VALUE_FORMATS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "variate/client/values.h"

namespace variate::cli {

// A value a line is also a CSV file of one column.
enum class Format : uint8_t { kText, kJson, kNpy, kRaw };

// The format of the given name, or else that of the path's extension. With neither, text.
absl::StatusOr<Format> ChooseFormat(std::string_view name, std::string_view path);

// Everything in a .npy file before the values.
std::string NpyHeader(Dtype dtype, uint64_t count);

// Writes chunks in the shortest decimals that read back to the same bits in their dtype.
class TextEncoder {
 public:
  // kText ends each value with a newline. kJson makes the items of an array, with null for what is
  // not finite.
  explicit TextEncoder(Format format) : json_(format == Format::kJson) {}

  // Valid until the next call.
  std::string_view Encode(const client::Chunk& chunk);

 private:
  bool json_;
  std::string bytes_;
  std::string text_;
};

}  // namespace variate::cli

#endif  // VARIATE_CLIENT_CLI_VALUE_FORMATS_H_
