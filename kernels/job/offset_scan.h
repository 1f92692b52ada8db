// What a backend finds in ragged offsets, which stay in its memory.
#ifndef VARIATE_KERNELS_JOB_OFFSET_SCAN_H_
#define VARIATE_KERNELS_JOB_OFFSET_SCAN_H_

#include <cstdint>
#include <vector>

#include "variate/reducers/summary.h"

namespace variate {

// A segment, and the sample that it starts at.
struct Mark {
  uint64_t segment = 0;
  uint64_t sample = 0;
};

inline constexpr uint64_t kMaxMarks = uint64_t{1} << 23;

// Each `stride`th segment has a mark, and so have one that reaches a multiple of the tile's size
// and the next. So between two marks lies one segment, or less than a tile. `stride` is a power of
// two.
VARIATE_INLINE bool HasMark(const uint64_t* offsets, uint64_t segment, uint64_t stride) {
  const uint64_t before = offsets[segment - (segment > 0)];
  return before / kTileSize != offsets[segment + 1] / kTileSize || (segment & (stride - 1)) == 0;
}

// Of some segments. The default describes none.
struct OffsetDigest {
  VARIATE_INLINE void Add(const uint64_t* offsets, uint64_t segment) {
    const uint64_t start = offsets[segment];
    const uint64_t end = offsets[segment + 1];
    Merge({end - start, end - start, end < start ? segment : ~uint64_t{0}});
  }

  VARIATE_INLINE void Merge(const OffsetDigest& other) {
    shortest = Min(shortest, other.shortest);
    longest = Max(longest, other.longest);
    first_fall = Min(first_fall, other.first_fall);
    marks += other.marks;
  }

  uint64_t shortest = ~uint64_t{0};
  uint64_t longest = 0;
  // The first segment that ends before it starts.
  uint64_t first_fall = ~uint64_t{0};
  uint64_t marks = 0;
};

struct OffsetScan : OffsetDigest {
  // In order. Incomplete if there are more than kMaxMarks.
  std::vector<Mark> found = {};
};

}  // namespace variate

#endif  // VARIATE_KERNELS_JOB_OFFSET_SCAN_H_
