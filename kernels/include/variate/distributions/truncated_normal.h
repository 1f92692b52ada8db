// Gaussian numbers between two bounds.
#ifndef VARIATE_DISTRIBUTIONS_TRUNCATED_NORMAL_H_
#define VARIATE_DISTRIBUTIONS_TRUNCATED_NORMAL_H_

#include "variate/distributions/gaussian.h"
#include "variate/distributions/inversion.h"
#include "variate/distributions/narrowed.h"
#include "variate/distributions/parameters.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/trial.h"
#include "variate/math/erf.h"
#include "variate/math/exp.h"
#include "variate/math/exponentials.h"
#include "variate/math/log.h"

namespace variate {

namespace samplers {

// By inversion. Like the normal's, its error is relative to the distance from `loc`.
template <typename T>
struct TruncatedNormal {
  using Source = typename InverseNormal<T>::Source;
  using Value = T;
  static constexpr int kWords = Source::kWords;
  static constexpr Table kTable = NormalQuantile<T>::kTable;
  static constexpr int kCost = InverseNormal<T>::kCost + 2;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    const auto folded = Source::Try(words);
    const auto z = NormalQuantile<T>::Near(tables, Uncut(folded.value));
    return {Place(z.value), Both(folded.accepted, z.accepted)};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const auto [folded, plain] = Source::Sample(words);
    return Place(
        NormalQuantileAt<T>(tables, plain ? Uncut(static_cast<T>(folded)) : Uncut(folded)));
  }

  T loc;
  T scale;
  // The normal's probabilities below the bounds, between them and above them.
  T before;
  T inside;
  T after;
  Bounds<T> bounds;

 private:
  // The folded probability of the same value in the whole normal.
  template <typename V>
  VARIATE_INLINE V Uncut(V folded) const {
    const V below = Fma(Below(folded), V(inside), V(before));
    const V above = Fma(Above(folded), V(inside), V(after));
    return Select(below < above, below, -above);
  }

  template <typename V>
  VARIATE_INLINE V Place(V z) const {
    return bounds.Clamp(Fma(z, V(scale), V(loc)));
  }
};

// For narrow and for far intervals: Robert, "Simulation of truncated normal variables" (1995). The
// distance from the nearer bound is proposed from a truncated exponential, so it keeps its digits
// however far that bound is from `loc`.
template <typename T>
struct NormalSlice {
  using Source = Folded<T, kLightTailBits>;
  using Value = T;
  static constexpr int kWords = Source::kWords + 1;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = sizeof(T);

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    using V = LanesFor<T, Words>;
    const auto folded = Source::Try(words);
    const V distance = Distance(folded.value);
    const V leeway = Leeway(ModerateExp(LogAcceptance(distance)), words.Next());
    return {Place(distance), Both(folded.accepted, Holds(leeway > V(T{1})))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    while (true) {
      const auto [folded, plain] = Source::Sample(words);
      const T distance = kSame<T, float> && plain ? Distance(static_cast<T>(folded))
                                                  : static_cast<T>(Distance(folded));
      if (Happens(Exp(LogAcceptance(distance)), words.Next(), words)) return Place(distance);
    }
  }

  // The exponential's probabilities within the interval and beyond it.
  T inside;
  T beyond;
  T per_inside;
  // The unit of distance, in the normal's scales and in the values' own units with a direction.
  T unit;
  T step;
  // Where the proposal touches the density, in scales from the bound.
  T touch;
  T bound;
  Bounds<T> bounds;

 private:
  // Near 1 on the whole, be the interval wide or narrow.
  template <typename V>
  VARIATE_INLINE V Distance(V folded) const {
    const V left = Fma(Above(folded), V(inside), V(beyond));
    const V log = LogReduction<V>::OfNormal(left, Mul(Below(folded), V(inside))).Natural();
    return Mul(log, V(-per_inside));
  }

  template <typename V>
  VARIATE_INLINE V LogAcceptance(V distance) const {
    const V miss = Fma(distance, V(unit), V(-touch));
    return Mul(Mul(miss, V(T{-0.5})), miss);
  }

  template <typename V>
  VARIATE_INLINE V Place(V distance) const {
    return bounds.Clamp(Fma(distance, V(step), V(bound)));
  }
};

}  // namespace samplers

template <typename T>
struct TruncatedNormal {
  using Value = T;
  using Inverse = samplers::InDoubles<T, samplers::TruncatedNormal<double>>;
  using Samplers = samplers::List<samplers::TruncatedNormal<T>, samplers::NormalSlice<T>, Inverse>;
  static constexpr int kDrawWords = samplers::NormalSlice<T>::kWords;

  double loc = 0;
  double scale = 1;
  double lower = -Format<double>::kInfinity;
  double upper = Format<double>::kInfinity;

  VARIATE_INLINE Refusal Check() const {
    if (const Refusal refusal = CheckLocation<double>("loc", loc)) return refusal;
    if (!(scale > 0 && scale <= Format<double>::kMax))
      return {"scale", "be a finite number above 0"};
    if (!(lower <= Format<T>::kMax)) return {"lower", "be a number below the dtype's largest"};
    if (!(upper > lower && upper >= -Format<T>::kMax))
      return {"upper", "be above lower, and above the dtype's lowest number"};
    if (Bounds<T>::Within(lower, upper).empty())
      return {"upper", "leave a value of the dtype in [lower, upper]"};
    if (!IsSlice()) {
      if (const Refusal refusal = CheckLocation<T>("loc", loc)) return refusal;
      if (const Refusal refusal = CheckScale<T>("scale", scale, scale)) return refusal;
    }
    const double spread = scale / Max(Nearer(), 1.0);
    if (Min(spread, upper - lower) < Format<T>::kMinNormal) {
      return {spread < upper - lower ? "scale" : "upper",
              "leave the values enough room not to underflow the dtype"};
    }
    const double reach = Min(Mul(scale, kNormalReach), Mul(spread, kExponentialReach));
    const double lowest = Max(lower, Min(upper, loc) - reach);
    const double highest = Min(upper, Max(lower, loc) + reach);
    if (!(Max(Max(-lowest, highest), Min(spread, upper - lower)) <= Format<T>::kMax / 2)) {
      return {"scale", "be small enough that the values do not overflow the dtype"};
    }
    return {};
  }

  VARIATE_INLINE Refusal CheckInversion() const {
    if (Nearer() > 30)
      return {Rises() ? "lower" : "upper", "be within 30 scales of loc for inversion"};
    if (Width() < 1e-6) return {"upper", "be at least 1e-6 scales above lower for inversion"};
    return {};
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithSampler(Use use) const {
    if (IsSlice()) return use(Slice());
    return use(Inverting<T>());
  }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithInverseSampler(Use use) const {
    if (IsSlice()) return use(Inverse{Inverting<double>()});
    return use(Inverting<T>());
  }

 private:
  // In scales.
  VARIATE_INLINE double Width() const { return (upper - lower) / scale; }
  // Whether the bound with the higher density is the lower one.
  VARIATE_INLINE bool Rises() const { return lower - loc >= loc - upper; }
  // How many scales that bound is from `loc`. Negative if `loc` is between the bounds.
  VARIATE_INLINE double Nearer() const { return Max(lower - loc, loc - upper) / scale; }
  VARIATE_INLINE bool IsSlice() const { return Nearer() > 2.5 || Width() < 0.5; }

  template <typename W>
  VARIATE_INLINE samplers::TruncatedNormal<W> Inverting() const {
    constexpr double kRootHalf = 0x1.6a09e667f3bcdp-1;
    const double low_tail = Mul(Erfc(Mul(Abs(lower - loc) / scale, kRootHalf)), 0.5);
    const double high_tail = Mul(Erfc(Mul(Abs(upper - loc) / scale, kRootHalf)), 0.5);
    const double inside =
        lower < loc && loc < upper ? 1 - low_tail - high_tail : Abs(low_tail - high_tail);
    const Bounds<T> bounds = Bounds<T>::Within(lower, upper);
    return {static_cast<W>(loc),
            static_cast<W>(scale),
            static_cast<W>(lower < loc ? low_tail : 1 - low_tail),
            static_cast<W>(inside),
            static_cast<W>(upper > loc ? high_tail : 1 - high_tail),
            {bounds.lowest, bounds.highest}};
  }

  VARIATE_INLINE samplers::NormalSlice<T> Slice() const {
    const double nearer = Nearer();
    const double touch = Min(Mul(Width(), 0.5), 2 / (nearer + Sqrt(Fma(nearer, nearer, 4.0))));
    const double rate = nearer + touch;
    // A slope below this is lost to rounding, and a flat proposal would divide by 0.
    constexpr double kFlat = sizeof(T) == 4 ? 0x1p-30 : 0x1p-60;
    const double fall = Max(Mul(rate, Width()), kFlat);
    const double inside = -Expm1(-fall);
    const double step = fall > kFlat ? Mul(inside / rate, scale) : upper - lower;
    return {static_cast<T>(inside),
            static_cast<T>(Exp(-fall)),
            static_cast<T>(1 / inside),
            static_cast<T>(step / scale),
            static_cast<T>(Rises() ? step : -step),
            static_cast<T>(touch),
            static_cast<T>(Rises() ? lower : upper),
            Bounds<T>::Within(lower, upper)};
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_TRUNCATED_NORMAL_H_
