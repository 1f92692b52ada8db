#include "server/arrays/shapes.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "server/errors.h"

namespace variate::server {
namespace {

constexpr size_t kMaxRank = 5;
// A fill adds up the bytes of 32 arrays of 8-byte elements.
constexpr uint64_t kMaxElements = uint64_t{1} << 48;

}  // namespace

absl::StatusOr<uint64_t> CountElements(std::span<const uint64_t> shape) {
  if (shape.empty() || shape.size() > kMaxRank) {
    return NotAllowed("the number of sizes in the array's shape", absl::StrCat(shape.size()),
                      absl::StrCat("be from 1 to ", kMaxRank));
  }
  uint64_t product = 1;
  for (const uint64_t size : shape) {
    if (size > kMaxElements / product) {
      return NotAllowed("shape", absl::StrCat("(", absl::StrJoin(shape, ", "), ")"),
                        "have sizes whose product, leaving out zeros, is at most 2^48");
    }
    product *= std::max<uint64_t>(size, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : product;
}

}  // namespace variate::server
