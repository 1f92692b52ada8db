// All that one column of a tile adds up, and the `State` that a tile makes of it.
#ifndef VARIATE_REDUCERS_TALLY_H_
#define VARIATE_REDUCERS_TALLY_H_

#include "variate/reducers/column.h"
#include "variate/reducers/state.h"

namespace variate {

// What all the columns of a tile share.
struct TileFrame {
  // `Need`s.
  uint32_t needs = 0;
  // `PivotFor` the first value, and for the first of the other values.
  double pivot = 0;
  double other_pivot = 0;
  // The tail holds the values at or beyond this. A NaN here makes its mean NaN.
  double tail_start = 0;
  bool upper_tail = false;
};

// Merging with an empty tally changes no bit, so a short tile may leave out its empty columns.
template <typename T>
struct Tally {
  using Key = UintOf<T>;

  // `place` counts from the tile's start. `other` is for a covariance.
  VARIATE_INLINE void Add(const TileFrame& frame, T x, uint32_t place, double other = 0) {
    const uint32_t needs = frame.needs;
    const auto wide = static_cast<double>(x);
    const double deviation = Column<T>::Deviation(x, frame.pivot);
    if (needs & kNeedSum) column.Add(x, frame.pivot);
    if (needs & kNeedExtremes) extremes.Add(OrderKey(x));
    if (needs & kNeedPlaces) {
      first_min.Merge({wide == wide ? OrderKey(x) : Key{0}, place});
      first_max.Merge({wide == wide ? ~OrderKey(x) : Key{0}, place});
    }
    if (needs & kNeedPowers) {
      const double square = Mul(deviation, deviation);
      powers[0] = powers[0] + deviation;
      powers[1] = powers[1] + square;
      powers[2] = Fma(square, deviation, powers[2]);
      powers[3] = Fma(square, square, powers[3]);
    }
    if (needs & kNeedProduct) product.Merge(ScaledProduct::Of(wide));
    if (needs & kNeedLogSum) log_sum.Merge({wide, 1});
    if (needs & kNeedNonzero) nonzero += x != 0;
    if ((needs & kNeedTail) &&
        (frame.upper_tail ? wide >= frame.tail_start : wide <= frame.tail_start)) {
      tail_sum = tail_sum + wide;
      ++tail_count;
    }
    if (needs & kNeedCross) {
      other_deviations = other_deviations + (other - frame.other_pivot);
      cross = Fma(deviation, other - frame.other_pivot, cross);
    }
  }

  // Each of the other's numbers goes through `get`, which lets a GPU take it from another lane.
  template <typename Get>
  VARIATE_INLINE void Merge(uint32_t needs, const Tally& other, Get get) {
    if (needs & kNeedSum) {
      const Column<T>& sums = other.column;
      const bool spread = needs & kNeedSquares;
      column.Merge({get(sums.sum), sums.kHalves ? get(sums.high_sum) : 0,
                    spread && sums.kAddsDeviations ? get(sums.deviations) : 0,
                    spread ? get(sums.squares) : 0});
    }
    if (needs & kNeedExtremes) {
      extremes.Merge({get(other.extremes.min_key), get(other.extremes.max_key)});
    }
    if (needs & kNeedPlaces) {
      first_min.Merge({get(other.first_min.key), get(other.first_min.place)});
      first_max.Merge({get(other.first_max.key), get(other.first_max.place)});
    }
    if (needs & kNeedPowers) {
      VARIATE_UNROLL
      for (int i = 0; i < 4; ++i) powers[i] = powers[i] + get(other.powers[i]);
    }
    if (needs & kNeedProduct) {
      product.Merge({get(other.product.fraction), get(other.product.exponent)});
    }
    if (needs & kNeedLogSum) log_sum.Merge({get(other.log_sum.largest), get(other.log_sum.scaled)});
    if (needs & kNeedNonzero) nonzero += get(other.nonzero);
    if (needs & kNeedTail) {
      tail_sum = tail_sum + get(other.tail_sum);
      tail_count += get(other.tail_count);
    }
    if (needs & kNeedCross) {
      other_deviations = other_deviations + get(other.other_deviations);
      cross = cross + get(other.cross);
    }
  }

  VARIATE_INLINE void Merge(uint32_t needs, const Tally& other) { Merge(needs, other, Same()); }

  // This is all the columns of a tile of `count` values, merged.
  VARIATE_INLINE State Summarise(const TileFrame& frame, uint32_t count) const {
    if (count == 0) return {};
    Column<T> sums = column;
    if (!(frame.needs & kNeedSquares)) sums.deviations = sums.squares = 0;
    State state = {SummariseTile(count, frame.pivot, sums, extremes)};
    if (!(frame.needs & kNeedSquares)) state.deviations = state.squares = 0;
    if (frame.needs & kNeedPowers) {
      const double mean = powers[0] / count;
      state.cubes = Horner(mean, powers[2], Mul(-3.0, powers[1]), Mul(2.0, powers[0]));
      state.fourths =
          Horner(mean, powers[3], Mul(-4.0, powers[2]), Mul(6.0, powers[1]), Mul(-3.0, powers[0]));
    }
    state.first_min = {first_min.key, first_min.place};
    state.first_max = {first_max.key, first_max.place};
    state.product = product;
    state.log_sum = log_sum;
    state.nonzero = nonzero;
    state.tail_sum = tail_sum;
    state.tail_count = tail_count;
    if (frame.needs & kNeedCross) {
      state.other_pivot = frame.other_pivot;
      state.other_deviations = other_deviations;
      state.cross = cross - Mul(state.deviations, other_deviations) / count;
    }
    return state;
  }

  struct Same {
    template <typename V>
    VARIATE_INLINE V operator()(V value) const {
      return value;
    }
  };

  Column<T> column;
  Extremes<Key> extremes;
  FirstLeast<Key, uint32_t> first_min;
  FirstLeast<Key, uint32_t> first_max;
  // The sums of the first four powers of the distances from the pivot.
  double powers[4] = {};
  ScaledProduct product;
  LogSum log_sum;
  uint32_t nonzero = 0;
  uint32_t tail_count = 0;
  double tail_sum = 0;
  double other_deviations = 0;
  double cross = 0;
};

}  // namespace variate

#endif  // VARIATE_REDUCERS_TALLY_H_
