// Doubles from a density with one peak, by a table of upright strips: Ahrens, "A one-table method
// for sampling from continuous and discrete distributions" (1995).
#ifndef VARIATE_DISTRIBUTIONS_STRIPS_H_
#define VARIATE_DISTRIBUTIONS_STRIPS_H_

#include "variate/distributions/sampler.h"

namespace variate::samplers {

struct Outline {
  double lowest;
  double mode;
  double highest;
  // Roughly, the density's area over its peak.
  double width;
};

inline constexpr double kEndless = Format<double>::kInfinity;

// The strips have equal areas and cover the density. Each has a *floor*, which lies wholly under
// it, and a *cap* above.
struct StripTable {
  // The last two stand for the tails, and those from `used` up to them are spare.
  static constexpr uint32_t kStrips = kMaxCells / 2;
  // A strip's two cells are the upper halves of two doubles: its left edge, and its *stretch*,
  // which is its width over the floor's share. The lowest bits of the second also say how many
  // 1024ths that share surely has.
  static constexpr int kShareBits = 10;

  // At start + t * reach, for t above 0, the density is under a hat that falls as 1 / (1 + t)^2 and
  // has a strip's area.
  struct Tail {
    double start;
    double reach;
  };

  VARIATE_INLINE static constexpr uint32_t cell_count() { return 2 * kStrips; }

  const uint32_t* cells;
  // One over a strip's area.
  double per_area;
  uint32_t used;
  Tail below;
  Tail above;
};

// Two words pick a strip and a place in it. The floor's share of those places is stretched over the
// strip's width, so about 99 values in 100 need no density.
//
// A `Shape` has `Density(x)`, which may be any multiple of it, and on the host `Describe()`, which
// gives its `Outline`. Towards an endless side, one over the density's root must be convex, as it
// is for every log-concave density. A `Map` turns lanes of x into the samples by `At`, at its
// `kCost`. No floor reaches far into a tail, so there it need not guard against underflow and
// overflow.
template <typename Shape, typename Map>
struct Strips : StripTable {
  using Value = double;
  static constexpr int kWords = 2;
  static constexpr Table kTable = Table::kCells;
  static constexpr int kCost = 3 + Map::kCost;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<double, Words>> Try(const Tables& tables, Words& words) const {
    const auto [x, on_floor] = FromBits(tables, NextBits<double>(words));
    return {map.template At<true>(x), on_floor};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE double Sample(const Tables& tables, Words& words) const {
    return map.template At<false>(Unmapped(tables, words));
  }

  Shape shape;
  Map map;

 private:
  template <typename Tables, typename Words>
  VARIATE_INLINE double Unmapped(const Tables& tables, Words& words) const {
    while (true) {
      const uint64_t bits = NextBits<double>(words);
      const uint32_t strip = StripOf(bits);
      const auto [edge, stretch] = tables.Pair(cells, strip);
      const double end = Widened(tables.Pair(cells, (strip + 1) % kStrips).first);
      double x = FromBits(tables, bits).value;
      if (strip < used && x < end) return x;
      if (strip >= used && strip < kStrips - 2) continue;

      // At x the hat is as high as a strip of this width, and the floor takes floor / whole of
      // that.
      const double fraction = Fraction(words);
      double width = end - Widened(edge);
      double floor = width;
      double whole = Widened(stretch);
      x = Fma(fraction, width, Widened(edge));
      if (strip >= used) {
        const Tail tail = strip % 2 == 0 ? below : above;
        const double far = 1 / fraction;
        x = Fma(far - 1, tail.reach, tail.start);
        width = Mul(Mul(Abs(tail.reach), far), far);
        floor = 0;
        whole = 1;
      }
      const double covered = Mul(Mul(shape.Density(x), per_area), width);
      if (Fma(Fraction(words), whole - floor, floor) < Mul(covered, whole)) return x;
    }
  }

  template <typename Words>
  VARIATE_INLINE static double Fraction(Words& words) {
    return Mul(AddFraction(words.Next(), words), 0x1p-32);
  }

  template <typename W>
  VARIATE_INLINE static Like<double, W> Widened(W upper_half) {
    return BitCast<double>(Convert<uint64_t>(upper_half) << 32);
  }

  template <typename U>
  VARIATE_INLINE static Like<uint32_t, U> StripOf(U bits) {
    return Convert<uint32_t>(bits >> 53);
  }

  // The lowest 52 bits give the place.
  template <typename Tables, typename U>
  VARIATE_INLINE Attempt<Like<double, U>> FromBits(const Tables& tables, U bits) const {
    const auto [edge, stretch] = tables.Pair(cells, StripOf(bits));
    const auto place = FromOneToTwo(bits) - (1 - 0x1p-53);
    return {Fma(place, Widened(stretch), Widened(edge)),
            Holds(Convert<uint32_t>(bits >> 32) << 12 < stretch << (32 - kShareBits))};
  }
};

// The commonest map.
struct Affine {
  static constexpr int kCost = 0;

  template <bool kOnFloor, typename V>
  VARIATE_INLINE V At(V x) const {
    return Fma(x, V(scale), V(loc));
  }

  double loc = 0;
  double scale = 1;
};

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_STRIPS_H_
