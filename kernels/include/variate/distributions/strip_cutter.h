// Builds the table of `Strips`, on the host.
#ifndef VARIATE_DISTRIBUTIONS_STRIP_CUTTER_H_
#define VARIATE_DISTRIBUTIONS_STRIP_CUTTER_H_

#include "variate/distributions/strips.h"

#ifndef __CUDACC_RTC__
#include <algorithm>
#include <type_traits>
#include <vector>

namespace variate::samplers {

template <typename Shape>
class StripCutter {
 public:
  // The table points into `cells`. At most `spare` strips go unused, if a few cuts can achieve it.
  static StripTable Cut(const Shape& shape, double spare, std::vector<uint32_t>& cells) {
    StripCutter cutter(shape);
    double area = Mul(cutter.peak_, cutter.outline_.width) / 128;
    for (int cuts = 0;; ++cuts) {
      cutter.CutAll(area);
      const auto used = static_cast<double>(cutter.edges_.size() - 1);
      if (used <= kMostUsed && (used >= kMostUsed - spare || cuts >= 4)) {
        return cutter.Write(area, cells);
      }
      // Half of each cap lies above the density. Those halves add up to about the same number of
      // strips in any cut, and to two more in a fine cut than in the first.
      const double wasted = Mul(cutter.Caps(area), 0.5);
      const double room = Mul(spare, 0.5) + (cuts == 0 ? 2 : cuts / 4);
      area = Mul(area, used - wasted) / (kMostUsed - room - wasted);
    }
  }

 private:
  // Leaves room for the tails, and for the last strip's right edge.
  static constexpr double kMostUsed = StripTable::kStrips - 3;
  // Covers the rounding of the density.
  static constexpr double kMargin = 1 + 0x1p-30;

  struct Edge {
    double x;
    double density;
  };

  explicit StripCutter(const Shape& shape)
      : shape_(shape), outline_(shape.Describe()), peak_(shape.Density(outline_.mode)) {}

  // The nearest double whose lower half is 0, from x in this direction.
  static double Rounded(double x, double direction) {
    const uint64_t away = (x < 0) == (direction < 0) ? 0xFFFFFFFF : 0;
    return BitCast<double>((BitCast<uint64_t>(x) + away) >> 32 << 32);
  }
  static uint32_t UpperHalf(double x) { return BitCast<uint64_t>(x) >> 32; }

  void CutAll(double area) {
    const double start = Rounded(outline_.mode, -1);
    edges_ = {{start, shape_.Density(start)}};
    below_ = CutSide(area, -1, outline_.lowest);
    std::ranges::reverse(edges_);
    above_ = CutSide(area, 1, outline_.highest);
    // A strip at an end gets no floor. Its values then keep all their digits, however near 0.
    if (outline_.lowest > -kEndless) edges_.front().density = 0;
    if (outline_.highest < kEndless) edges_.back().density = 0;
  }

  // Adds the edges from the mode outwards.
  StripTable::Tail CutSide(double area, double direction, double end) {
    for (double height = peak_; Mul(end - edges_.back().x, direction) > 0;) {
      const Edge inner = edges_.back();
      const double x = Rounded(inner.x + Mul(area, direction) / Mul(height, kMargin), -direction);
      if (Mul(end - x, direction) <= 0) {
        edges_.push_back({Rounded(end, direction), 0});
        break;
      }
      height = shape_.Density(x);
      edges_.push_back({x, height});
      if (Abs(end) < kEndless || height > Mul(peak_, 0.25)) continue;
      // Further out, one over the density's root stays above the line through these two edges.
      const double reach = Abs(x - inner.x) / (1 - Sqrt(height / inner.density));
      if (Mul(Mul(reach, height), kMargin) <= area) return {x, Mul(reach, direction)};
    }
    return {0, 0};
  }

  double Floor(size_t strip) const { return Min(edges_[strip].density, edges_[strip + 1].density); }
  double Width(size_t strip) const { return edges_[strip + 1].x - edges_[strip].x; }

  // In strips.
  double Caps(double area) const {
    double caps = 0;
    for (size_t i = 0; i + 1 < edges_.size(); ++i) caps += 1 - Mul(Floor(i), Width(i)) / area;
    return caps;
  }

  StripTable Write(double area, std::vector<uint32_t>& cells) const {
    constexpr uint32_t kParts = 1 << StripTable::kShareBits;
    const size_t used = edges_.size() - 1;
    cells.assign(StripTable::cell_count(), 0);
    for (size_t i = 0; i <= used; ++i) cells[2 * i] = UpperHalf(edges_[i].x);
    for (size_t i = 0; i < used; ++i) {
      const uint32_t least = UpperHalf(Min(Mul(area / Floor(i), kMargin), 0x1p1000));
      const uint32_t stretch = (least + kParts) & ~(kParts - 1);
      const double share = Width(i) / BitCast<double>(uint64_t{stretch + kParts} << 32);
      cells[2 * i + 1] = stretch + static_cast<uint32_t>(Mul(share, double{kParts}));
    }
    return {cells.data(), 1 / area, static_cast<uint32_t>(used), below_, above_};
  }

  Shape shape_;
  Outline outline_;
  double peak_;
  std::vector<Edge> edges_;
  StripTable::Tail below_ = {};
  StripTable::Tail above_ = {};
};

// Calls `use` with the sampler, whose `cells` may live only until it returns.
template <typename Shape, typename Map>
auto WithStrips(const Shape& shape, const Map& map, auto use) {
  if constexpr (std::is_empty_v<Shape>) {
    static auto& cells = *new std::vector<uint32_t>;
    static const StripTable kTable = StripCutter<Shape>::Cut(shape, 0, cells);
    return use(Strips<Shape, Map>{kTable, shape, map});
  } else {
    std::vector<uint32_t> cells;
    return use(Strips<Shape, Map>{StripCutter<Shape>::Cut(shape, 12, cells), shape, map});
  }
}

}  // namespace variate::samplers
#endif  // __CUDACC_RTC__

#endif  // VARIATE_DISTRIBUTIONS_STRIP_CUTTER_H_
