// xtensor's reader does not serve: it allocates what a header claims, and does not notice a file
// that ends early.
#include "client/cli/npy.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"

namespace variate::cli {
namespace {

using client::Field;
using client::Shape;
using nlohmann::json;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;
constexpr size_t kMaxHeaderBytes = 0xFFFF;
constexpr size_t kBlockBytes = size_t{16} << 20;

// Such as "f4".
std::string TypeCode(Dtype dtype) {
  return absl::StrCat(NameOf(dtype).substr(0, 1), SizeOf(dtype));
}

std::string Tuple(const Shape& shape) {
  return absl::StrCat("(", absl::StrJoin(shape, ", "), shape.size() == 1 ? ",)" : ")");
}

std::string StructuredType(std::span<const Field> fields) {
  const auto append = [](std::string* text, const Field& field) {
    absl::StrAppend(text, "('", field.name, "', '<", TypeCode(field.dtype), "'",
                    field.shape.empty() ? "" : ", " + Tuple(field.shape), ")");
  };
  return absl::StrCat("[", absl::StrJoin(fields, ", ", append), "]");
}

// Memory grows with what the file holds, not with what it claims.
absl::StatusOr<std::string> Read(std::istream& file, absl::uint128 count, std::string_view part) {
  std::string bytes;
  bytes.reserve(static_cast<size_t>(
      std::min<absl::uint128>(count, std::max<std::streamsize>(file.rdbuf()->in_avail(), 0))));
  while (bytes.size() < count) {
    const size_t before = bytes.size();
    bytes.resize(before +
                 static_cast<size_t>(std::min<absl::uint128>(count - before, kBlockBytes)));
    if (file.read(&bytes[before], static_cast<std::streamsize>(bytes.size() - before))) continue;
    if (file.bad()) return absl::ErrnoToStatus(errno, "it cannot be read");
    return absl::InvalidArgumentError(absl::StrCat("it is cut short: it has ",
                                                   before + file.gcount(), " of the ", count,
                                                   " bytes of its ", part));
  }
  return bytes;
}

// The header is a Python literal, which differs from JSON only in its spelling.
json ParseLiteral(std::string text) {
  std::erase_if(text, absl::ascii_isspace);
  // Python 2 wrote long integers with an L.
  text = absl::StrReplaceAll(text, {{"'", "\""},
                                    {"(", "["},
                                    {")", "]"},
                                    {"L)", "]"},
                                    {"L,", ","},
                                    {"True", "true"},
                                    {"False", "false"}});
  return json::parse(absl::StrReplaceAll(text, {{",]", "]"}, {",}", "}"}}), nullptr,
                     /*allow_exceptions=*/false);
}

absl::StatusOr<json> ReadHeader(std::istream& file) {
  const absl::StatusOr<std::string> start = Read(file, kMagic.size() + 2, "header");
  if (file.bad()) return start.status();
  if (!start.ok() || !start->starts_with(kMagic)) {
    return absl::InvalidArgumentError(
        start.ok() && start->starts_with("PK")
            ? "it is a .npz or another zip file: save one array with numpy.save"
            : "it is not a .npy file: save the array with numpy.save");
  }
  const int version = static_cast<unsigned char>((*start)[kMagic.size()]);
  if (version < 1 || version > 3) {
    return absl::InvalidArgumentError(
        absl::StrCat("its format version ", version, " is unknown: it must be 1, 2 or 3"));
  }
  ABSL_ASSIGN_OR_RETURN(const std::string digits,
                        Read(file, version == 1 ? 2 : 4, "header's length"));
  uint32_t length = 0;
  std::memcpy(&length, digits.data(), digits.size());
  absl::Status damaged = absl::InvalidArgumentError("its header is damaged");
  if (length > kMaxHeaderBytes) return damaged;
  ABSL_ASSIGN_OR_RETURN(std::string text, Read(file, length, "header"));
  // Whatever changes line ends also shifts the values.
  if (!text.ends_with('\n')) return damaged;
  json header = ParseLiteral(std::move(text));
  if (!header.is_object() || header["descr"].is_null() || !header["fortran_order"].is_boolean() ||
      !header["shape"].is_array() ||
      !std::ranges::all_of(header["shape"], &json::is_number_unsigned)) {
    return damaged;
  }
  return header;
}

absl::StatusOr<Dtype> ParseType(const json& descr) {
  for (const Dtype dtype : kDtypes) {
    for (const char* order : {"<", ">", "="}) {
      if (descr == order + TypeCode(dtype)) return dtype;
    }
  }
  return absl::InvalidArgumentError(absl::StrCat(
      descr.is_string() ? absl::StrCat("its dtype ", descr.dump()) : "a structured dtype",
      " is not allowed: convert the array with astype to one of float32, float64, "
      "int32, int64, uint32, uint64"));
}

// From column-major order, in which the first axis varies fastest.
std::string ToRowMajor(const std::string& values, const Shape& shape, size_t size) {
  Shape strides(shape.size(), size);
  for (size_t axis = 1; axis < shape.size(); ++axis)
    strides[axis] = strides[axis - 1] * shape[axis - 1];
  std::string ordered(values.size(), '\0');
  Shape index(shape.size());
  for (size_t to = 0, from = 0; to < ordered.size(); to += size) {
    std::memcpy(&ordered[to], &values[from], size);
    for (size_t axis = shape.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < shape[axis]) break;
      from -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
  return ordered;
}

}  // namespace

// Version 1.0. The limits on a program's outputs keep the header within its 64 KiB.
std::string NpyHeader(std::span<const Field> fields, uint64_t rows) {
  const std::optional<Dtype> dtype = client::CommonDtype(fields);
  Shape shape = {rows};
  if (fields.size() == 1) {
    shape.insert(shape.end(), fields[0].shape.begin(), fields[0].shape.end());
  } else if (dtype) {
    shape.push_back(client::NumbersOf(fields));
  }
  std::string text = absl::StrFormat(
      "{'descr': %s, 'fortran_order': False, 'shape': %s, }",
      dtype ? absl::StrCat("'<", TypeCode(*dtype), "'") : StructuredType(fields), Tuple(shape));
  const size_t before = kMagic.size() + 4;
  text.append(kHeaderAlignment - 1 - (before + text.size()) % kHeaderAlignment, ' ') += '\n';
  return absl::StrFormat("%s%c%c%c%c%s", kMagic, 1, 0, text.size() & 0xFF, text.size() >> 8, text);
}

absl::StatusOr<NpyArray> ReadNpy(std::istream& file) {
  ABSL_ASSIGN_OR_RETURN(const json header, ReadHeader(file));
  ABSL_ASSIGN_OR_RETURN(const Dtype dtype, ParseType(header["descr"]));
  Shape shape = header["shape"];
  if (shape.empty()) shape = {1};
  const size_t size = SizeOf(dtype);
  ABSL_ASSIGN_OR_RETURN(std::string values,
                        Read(file, absl::uint128(client::ElementsOf(shape)) * size, "values"));
  if (file.peek() != std::istream::traits_type::eof()) {
    return absl::InvalidArgumentError(absl::StrCat("it goes on after the values of its shape ",
                                                   Tuple(shape), ": it must hold one array"));
  }
  if (header["descr"].get<std::string>().starts_with('>')) {
    for (size_t at = 0; at < values.size(); at += size)
      std::ranges::reverse(std::span(&values[at], size));
  }
  if (header["fortran_order"].get<bool>()) values = ToRowMajor(values, shape, size);
  return NpyArray{dtype, std::move(shape), std::move(values)};
}

}  // namespace variate::cli
