// What to draw.
#ifndef VARIATE_CLIENT_SOURCE_H_
#define VARIATE_CLIENT_SOURCE_H_

#include <array>
#include <charconv>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "variate/client/values.h"
#include "variate/v1/source.pb.h"

namespace variate::client {

// An array on the server, as a distribution's parameter. With a version, any other is refused.
struct Stored {
  std::string name;
  std::optional<uint64_t> version = {};
};

// One parameter of a distribution or a program. Numbers are kept as text that reads back exactly.
struct Argument {
  // `value` is a number such as "10.7" or "3e9", "true" or "false", or a list such as "1,2,3".
  Argument(std::string name, std::string value) : name(std::move(name)), value(std::move(value)) {}

  template <typename T>
    requires std::is_arithmetic_v<T>
  Argument(std::string name, T number) : name(std::move(name)) {
    using Exact = std::conditional_t<std::is_floating_point_v<T>, double, decltype(+number)>;
    std::array<char, 32> text;
    value.assign(text.data(),
                 std::to_chars(text.begin(), text.end(), static_cast<Exact>(number)).ptr);
  }

  // A distribution's list or population, or else one value for each sample. `numbers` is copied.
  Argument(std::string name, Values numbers);
  Argument(std::string name, const Stored& stored);

  std::string name;
  std::string value;
  // In place of `value`.
  std::optional<v1::ParameterArray> array;
};

// An immutable source of samples, or the reason why it could not be built, which any call that uses
// it then returns. Cheap to copy.
class Source {
 public:
  // The dtype of `message` is ignored: each call gives its own.
  explicit Source(v1::Source message);
  // `error` must not be OK.
  explicit Source(absl::Status error);

  const absl::Status& status() const { return state_->status; }
  const v1::Source& message() const { return state_->message; }
  // The serialized message. Sources with the same bytes are the same.
  std::string_view bytes() const { return state_->bytes; }
  // Expires with the last copy.
  std::weak_ptr<const void> lifetime() const { return state_; }

 private:
  struct State {
    absl::Status status;
    v1::Source message;
    std::string bytes;
  };

  std::shared_ptr<const State> state_;
};

// A distribution under NumPy's names and defaults: `Distribution("poisson", {{"lam", 10.7}})`.
// The names and types are checked here, and the ranges by the server. Numbers that outgrow a
// message are uploaded at their first use, and count against the quota of arrays while the source
// lives.
Source Distribution(std::string_view name, const std::vector<Argument>& arguments = {});

// Each distribution with its parameters and their defaults, such as "normal loc=0 scale=1".
std::vector<std::string> DescribeDistributions();

struct ProgramOptions {
  // Values for its `param`s. Changing them compiles nothing.
  std::vector<Argument> parameters = {};
  // The name of the array for each `input`. Default: the input's own name.
  std::map<std::string, std::string> inputs = {};
  // The outputs that make up a sample, in order. Default: all.
  std::vector<std::string> outputs = {};
};

// A program in the language of docs/programs.md, of which one run is one sample. The server checks
// the text.
Source Program(std::string_view text, const ProgramOptions& options = {});
Source ProgramFile(const std::string& path, const ProgramOptions& options = {});

// The elements of an array on the server, to be drawn or reduced from `FromIndex`. With a version,
// any other is refused.
Source Elements(std::string_view array, std::optional<uint64_t> version = {});

}  // namespace variate::client

#endif  // VARIATE_CLIENT_SOURCE_H_
