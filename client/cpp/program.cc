// Programs as sources.
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <limits>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/whole_number.h"
#include "variate/client/source.h"

namespace variate::client {
namespace {

constexpr size_t kMaxTextBytes = size_t{64} << 10;

// The server knows the parameter's type, and checks the number against it.
std::optional<v1::Number> ParseNumber(std::string_view text) {
  v1::Number number;
  const std::optional<int64_t> integer = ParseWholeNumber<int64_t>(text);
  const std::optional<uint64_t> large = ParseWholeNumber<uint64_t>(text);
  double real = 0;
  if (text == "true" || text == "false") {
    number.set_truth(text == "true");
  } else if (!absl::SimpleAtod(text, &real) ||
             (std::isinf(real) && std::ranges::any_of(text, absl::ascii_isdigit))) {
    return std::nullopt;
  } else if (real != 0 && integer) {  // Only a real keeps the sign of zero.
    number.set_integer(*integer);
  } else if (real != 0 && large) {
    number.set_unsigned_integer(*large);
  } else {
    number.set_real(real);
  }
  return number;
}

}  // namespace

Source Program(std::string_view text, const ProgramOptions& options) {
  if (text.size() > kMaxTextBytes) {
    return Source(absl::InvalidArgumentError(
        absl::StrCat("the program is too long: it must be at most ", kMaxTextBytes, " bytes")));
  }
  v1::Source source;
  v1::Program& program = *source.mutable_program();
  program.set_text(text);
  for (const auto& [name, value, array] : options.parameters) {
    if (array) {
      return Source(absl::InvalidArgumentError(
          absl::StrCat(name, " is not allowed as an array: a program takes arrays as inputs")));
    }
    const std::optional<v1::Number> number = ParseNumber(value);
    if (!number) {
      return Source(absl::InvalidArgumentError(absl::StrCat(
          name, " = ", value,
          " is not allowed: it must be true, false or a number, such as 10.7 or 1e-3")));
    }
    if (!program.mutable_parameters()->emplace(name, *number).second) {
      return Source(absl::InvalidArgumentError(absl::StrCat(name, " is given twice")));
    }
  }
  for (const auto& [input, array] : options.inputs) {
    (*program.mutable_inputs())[input].set_name(array);
  }
  for (const std::string& output : options.outputs) program.add_outputs(output);
  return Source(std::move(source));
}

Source ProgramFile(const std::string& path, const ProgramOptions& options) {
  std::ifstream file(path, std::ios::binary);
  // One byte more than is allowed shows that there are too many.
  std::string text(kMaxTextBytes + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    return Source(absl::ErrnoToStatus(errno, absl::StrCat("cannot read \"", path, "\"")));
  }
  text.resize(file.gcount());
  return Program(text, options);
}

}  // namespace variate::client
