#include "client/cli/value_formats.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace variate::cli {
namespace {

constexpr std::pair<std::string_view, Format> kFormats[] = {
    {"", Format::kText},    {"text", Format::kText}, {"txt", Format::kText},
    {"csv", Format::kText}, {"json", Format::kJson}, {"npy", Format::kNpy},
    {"raw", Format::kRaw},  {"bin", Format::kRaw}};

// Such as -2.2250738585072014e-308, with its separator.
constexpr size_t kLongestValue = 25;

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

// Version 1.0 of the format that `numpy.lib.format` describes.
std::string NpyHeader(Dtype dtype, uint64_t count) {
  constexpr std::string_view kMagic("\x93NUMPY\x01\x00", 8);
  constexpr int kLength = 128 - kMagic.size() - sizeof(uint16_t);
  const std::string fields =
      absl::StrFormat("{'descr': '<%c%d', 'fortran_order': False, 'shape': (%d,), }",
                      NameOf(dtype).front(), SizeOf(dtype), count);
  return absl::StrFormat("%s%c%c%-*s\n", kMagic, kLength, 0, kLength - 1, fields);
}

std::string_view TextEncoder::Encode(const client::Chunk& chunk) {
  absl::CopyCordToString(chunk.values, &bytes_);
  text_.resize(std::max(text_.size(), bytes_.size() / SizeOf(chunk.range.dtype) * kLongestValue));
  char* end = text_.data();
  VisitDtype(chunk.range.dtype, [&](auto value) {
    for (size_t at = 0; at < bytes_.size(); at += sizeof(value)) {
      std::memcpy(&value, &bytes_[at], sizeof(value));
      if (json_ && (at != 0 || chunk.index != 0)) *end++ = ',';
      end = json_ && !std::isfinite(value) ? std::copy_n("null", 4, end)
                                           : std::to_chars(end, end + kLongestValue - 1, value).ptr;
      if (!json_) *end++ = '\n';
    }
  });
  return {text_.data(), end};
}

}  // namespace variate::cli
