#include "client/cli/value_formats.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace variate::cli {
namespace {

constexpr std::pair<std::string_view, Format> kFormats[] = {
    {"", Format::kText},   {"text", Format::kText}, {"txt", Format::kText},
    {"csv", Format::kCsv}, {"json", Format::kJson}, {"npy", Format::kNpy},
    {"raw", Format::kRaw}, {"bin", Format::kRaw}};

// Such as -2.2250738585072014e-308, and the punctuation of a row and a field.
constexpr size_t kLongestNumber = 24;
constexpr size_t kLongestPunctuation = 8;

// How many of the last axes begin at this element, and so how many end before it.
size_t AxesThatBeginAt(const client::Shape& shape, uint64_t element) {
  size_t axes = 0;
  for (auto size = shape.rbegin(); size != shape.rend() && element % *size == 0; ++size, ++axes) {
    element /= *size;
  }
  return axes;
}

char* Put(std::string_view text, char* out) { return std::ranges::copy(text, out).out; }

}  // namespace

absl::StatusOr<Format> ChooseFormat(std::string_view name, std::string_view path) {
  const std::string extension =
      absl::AsciiStrToLower(std::filesystem::path(path).extension().string().erase(0, 1));
  for (const auto& [known, format] : kFormats) {
    if (known == (name.empty() ? extension : name)) return format;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(name.empty() ? absl::StrCat("the extension of ", path, " names no format")
                                : absl::StrCat("format ", name, " is unknown"),
                   ": --format must be one of text, csv, json, npy, raw"));
}

std::vector<std::string> ColumnNames(std::span<const client::Field> fields) {
  std::vector<std::string> names;
  for (const client::Field& field : fields) {
    for (uint64_t element = 0; element < client::ElementsOf(field.shape); ++element) {
      std::string& name = names.emplace_back(field.name);
      uint64_t stride = client::ElementsOf(field.shape);
      for (const uint64_t size : field.shape) {
        stride /= size;
        absl::StrAppend(&name, "[", element / stride % size, "]");
      }
    }
  }
  return names;
}

std::string CsvHeader(std::span<const client::Field> fields) {
  if (fields.front().name.empty()) return "";
  return absl::StrCat(absl::StrJoin(ColumnNames(fields), ","), "\n");
}

TextEncoder::TextEncoder(Format format, std::span<const client::Field> fields)
    : format_(format), fields_(fields.begin(), fields.end()) {
  for (const client::Field& field : fields) {
    room_ = std::max(
        room_, kLongestNumber + kLongestPunctuation + field.name.size() + 2 * field.shape.size());
  }
}

std::string_view TextEncoder::Encode(const absl::Cord& values) {
  absl::CopyCordToString(values, &bytes_);
  size_t written = 0;
  for (size_t at = 0; at < bytes_.size();) {
    if (text_.size() < written + room_) text_.resize(2 * (written + room_));
    const char* number = &bytes_[at];
    at += SizeOf(fields_[field_].dtype);
    written = WriteNumber(number, &text_[written]) - text_.data();
  }
  return {text_.data(), written};
}

char* TextEncoder::WriteNumber(const char* bytes, char* out) {
  const client::Field& field = fields_[field_];
  const bool json = format_ == Format::kJson;
  const bool object = json && fields_.size() > 1;
  const bool opens_row = field_ == 0 && element_ == 0;
  if (!opens_row || (json && !first_row_)) *out++ = format_ == Format::kText ? ' ' : ',';
  if (object && element_ == 0)
    out = Put("\":", Put(field.name, Put(opens_row ? "{\"" : "\"", out)));
  if (json) out = std::fill_n(out, AxesThatBeginAt(field.shape, element_), '[');
  out = VisitDtype(field.dtype, [&](auto value) {
    std::memcpy(&value, bytes, sizeof(value));
    return json && !std::isfinite(value) ? Put("null", out)
                                         : std::to_chars(out, out + kLongestNumber, value).ptr;
  });
  const size_t closed = AxesThatBeginAt(field.shape, ++element_);
  if (json) out = std::fill_n(out, closed, ']');
  if (closed < field.shape.size()) return out;
  element_ = 0;
  if (++field_ < fields_.size()) return out;
  field_ = 0;
  first_row_ = false;
  return Put(object ? "}" : json ? "" : "\n", out);
}

}  // namespace variate::cli
