// The types that values can have.
#ifndef VARIATE_DTYPE_H_
#define VARIATE_DTYPE_H_

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "variate/portability.h"

namespace variate {

// The numbers equal those of the API.
enum class Dtype : uint32_t { kFloat32 = 1, kFloat64, kInt32, kInt64, kUint32, kUint64 };

inline constexpr Dtype kDtypes[] = {Dtype::kFloat32, Dtype::kFloat64, Dtype::kInt32,
                                    Dtype::kInt64,   Dtype::kUint32,  Dtype::kUint64};

// Calls `visit` with a zero of the dtype's C++ type.
template <typename Visitor>
constexpr decltype(auto) VisitDtype(Dtype dtype, Visitor&& visit) {
  switch (dtype) {
    case Dtype::kFloat32:
      return visit(float{});
    case Dtype::kFloat64:
      return visit(double{});
    case Dtype::kInt32:
      return visit(int32_t{});
    case Dtype::kInt64:
      return visit(int64_t{});
    case Dtype::kUint32:
      return visit(uint32_t{});
    case Dtype::kUint64:
      break;
  }
  return visit(uint64_t{});
}

template <typename T>
  requires(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8))
inline constexpr Dtype kDtypeOf =
    std::is_floating_point_v<T> ? (sizeof(T) == 4 ? Dtype::kFloat32 : Dtype::kFloat64)
    : std::is_signed_v<T>       ? (sizeof(T) == 4 ? Dtype::kInt32 : Dtype::kInt64)
                                : (sizeof(T) == 4 ? Dtype::kUint32 : Dtype::kUint64);

constexpr std::size_t SizeOf(Dtype dtype) {
  return VisitDtype(dtype, [](auto zero) { return sizeof(zero); });
}

constexpr bool IsReal(Dtype dtype) { return dtype == Dtype::kFloat32 || dtype == Dtype::kFloat64; }

// NumPy's name.
constexpr std::string_view NameOf(Dtype dtype) {
  constexpr std::string_view kNames[] = {"float32", "float64", "int32",
                                         "int64",   "uint32",  "uint64"};
  return kNames[static_cast<uint32_t>(dtype) - 1];
}

}  // namespace variate

#endif  // VARIATE_DTYPE_H_
