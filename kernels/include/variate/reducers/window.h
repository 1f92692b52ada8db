// What one pass finds out about the values around a rank.
#ifndef VARIATE_REDUCERS_WINDOW_H_
#define VARIATE_REDUCERS_WINDOW_H_

#include "variate/reducers/extremes.h"

namespace variate {

// Counts the `OrderKey`s of one column that lie from `low` to `high`, in bins of 2^shift keys.
struct Window {
  static constexpr uint32_t kBins = 1024;
  // The words after the bins. All start at 0, so the least keys are complemented.
  enum Word : uint32_t {
    kBelow = kBins,
    kNans,
    kLeastInside,
    kGreatestInside,
    kLeastAbove,
    kWords
  };

  // The word for two sets of values together.
  VARIATE_INLINE static uint64_t Join(uint32_t word, uint64_t a, uint64_t b) {
    return word < kLeastInside ? a + b : Max(a, b);
  }

  uint64_t low = 0;
  uint64_t high = 0;
  uint32_t shift = 0;
  uint32_t column = 0;
};

// A window's words but for the bins, over at most 2^32 values.
template <typename T>
class WindowTally {
  using Key = UintOf<T>;

 public:
  VARIATE_INLINE explicit WindowTally(const Window& window)
      : low_(static_cast<Key>(window.low)),
        high_(static_cast<Key>(window.high)),
        shift_(window.shift) {}

  // Whether the value lies inside.
  VARIATE_INLINE bool Add(T x) {
    const Key key = OrderKey(x);
    below_ += key < low_;
    met_nan_ |= x != x;
    least_above_ = Min(least_above_, key > high_ ? key : ~Key{0});
    if (key - low_ > high_ - low_) return false;
    inside_.Add(key);
    return true;
  }

  VARIATE_INLINE uint32_t BinOf(T x) const {
    return static_cast<uint32_t>((OrderKey(x) - low_) >> shift_);
  }

  // Calls `join(word, value)` for each word.
  template <typename Join>
  VARIATE_INLINE void Report(Join join) const {
    join(Window::kBelow, below_);
    join(Window::kNans, met_nan_);
    join(Window::kLeastInside, ~uint64_t{inside_.min_key});
    join(Window::kGreatestInside, inside_.max_key);
    join(Window::kLeastAbove, ~uint64_t{least_above_});
  }

 private:
  Key low_;
  Key high_;
  uint32_t shift_;
  uint32_t below_ = 0;
  bool met_nan_ = false;
  Extremes<Key> inside_;
  Key least_above_ = ~Key{0};
};

}  // namespace variate

#endif  // VARIATE_REDUCERS_WINDOW_H_
