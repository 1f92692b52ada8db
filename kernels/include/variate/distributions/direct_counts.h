// Samplers without tables, for the laws of count_laws.h.
#ifndef VARIATE_DISTRIBUTIONS_DIRECT_COUNTS_H_
#define VARIATE_DISTRIBUTIONS_DIRECT_COUNTS_H_

#include "variate/distributions/count_laws.h"
#include "variate/distributions/sampler.h"

namespace variate::samplers {

// The value for a count k of the law is origin + k, or origin - k.
struct Placement {
  VARIATE_INLINE int64_t Of(int64_t count) const { return origin + (falls ? -count : count); }

  int64_t origin = 0;
  bool falls = false;
};

// The highest count that is reached or passed with a probability above `level`, which is small.
template <typename Law>
VARIATE_OUTLINE int64_t SearchFromAbove(Law law, double level) {
  auto count = static_cast<int64_t>(law.mean());
  while (ProbabilityOf(law, count) > Mul(level, 0x1p-40)) ++count;
  for (double mass = 0; mass <= level;) mass += ProbabilityOf(law, --count);
  return count;
}

// Inversion by a search from 0, for small means. Where rounding in the running sum would blur small
// probabilities, it works from the nearer end with further words. It has no `Try`.
template <typename T, typename Law>
struct CountSearch {
  using Value = T;
  static constexpr int kWords = 2;
  static constexpr Table kTable = Table::kNone;

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    constexpr uint64_t kEnd = uint64_t{1} << 44;
    const uint64_t bits = NextBits<double>(words);
    const uint64_t from_end = ~bits < kEnd ? ~bits : bits;
    const double level =
        Mul(from_end < kEnd ? AddFraction(from_end, words) : static_cast<double>(bits), 0x1p-64);
    if (~bits < kEnd) return static_cast<T>(placement.Of(SearchFromAbove(law, level)));
    // What the probabilities so far leave of the level, over the first and times all the falls.
    double left = Fma(level, inverse_of_first, -1.0);
    double count = 0;
    double rises = 1;
    while (left >= 0) {
      rises = Mul(rises, law.Rise(count));
      left = Fma(left, law.Fall(++count), -rises);
    }
    return static_cast<T>(placement.Of(static_cast<int32_t>(count)));
  }

  Law law;
  Placement placement;
  double inverse_of_first;
};

// Below this variance, searching beats rejection, and the hat would not hold.
inline constexpr double kLeastRejectionVariance = 16;

// Hörmann, "The transformed rejection method for generating Poisson random variables" (1993). The
// hat has the shape of his PTRS, and a height and a squeeze that hold for all the laws.
template <typename T, typename Law>
struct TransformedRejection {
  using Value = T;
  static constexpr int kWords = 4;
  static constexpr Table kTable = Table::kNone;

  // Covers the error of a float's probability, wherever that could decide.
  static constexpr float kRoughness = 0x1p-9f;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    const auto candidate = Propose(words);
    return {Placed(candidate.above_whole), candidate.squeezed};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    while (true) {
      const auto [above_whole, from_end, level, squeezed] = Propose(words);
      if (squeezed || Accepts(whole + static_cast<int64_t>(above_whole), from_end, level, words)) {
        return Placed(above_whole);
      }
    }
  }

  // The hat's height, for a uniform number that lies `from_end` from the nearer end of (0, 1).
  VARIATE_INLINE double Hat(double from_end) const {
    return height / (a / Mul(from_end, from_end) + b);
  }

  VARIATE_INLINE static TransformedRejection Of(const Law& law, Placement placement) {
    const double mean = law.mean();
    const float b = Fma(2.53f, Sqrt(static_cast<float>(law.variance())), 0.931f);
    const float inverse = 1 / b;
    return {law,
            placement,
            static_cast<int64_t>(mean),
            Fma(law.asymmetry(), -0.07, mean - Floor(mean) + 0.5),
            Fma(0.02483f, b, -0.059f),
            b,
            Horner(inverse, 1.1255f, 1.15f, 6.5f),
            static_cast<uint32_t>(Mul(Horner(inverse, 0.924f, -3.6f, -10.5f), 0x1p32f)),
            mean > 0x1p54 ? 15u : 0u};
  }

  Law law;
  Placement placement;
  // Candidates are counted from the mean's whole part, so that they stay exact above 2^53.
  int64_t whole;
  double centre;
  float a;
  float b;
  float height;
  uint32_t squeeze;
  // At the largest means, rounding would make neighbouring candidates unequally likely by more than
  // 10^-6, so their low bits are drawn afresh. The hat is flat to 10^-7 over so few counts.
  uint32_t redrawn_bits;

 private:
  template <typename W>
  struct Candidate {
    Like<double, W> above_whole;
    Like<double, W> from_end;
    W level;
    typename LaneTraits<W>::Flags squeezed;
  };

  template <typename Words>
  VARIATE_INLINE Candidate<typename Words::Word> Propose(Words& words) const {
    using W = typename Words::Word;
    using D = Like<double, W>;
    const D signed_bits = Convert<double>(BitCast<int64_t>(NextBits<double>(words) | uint64_t{1}));
    const D from_end = Mul(Abs(signed_bits), D(0x1p-64));
    const D u = TimesSignOf(D(0.5) - from_end, signed_bits);
    const D x = Fma(D(a + a) / from_end + D(b), u, D(centre));
    const W level = words.Next();
    const D low_bits = Convert<double>(BitCast<int32_t>(words.Next() & redrawn_bits));
    // Candidates stop at 80 deviations, where the probability is nothing and T still holds them.
    const D within = WithinReach(x, Mul<double>(b, 32));
    const D groups = Floor(Mul(within, D(redrawn_bits == 0 ? 1 : 1.0 / 16)));
    return {Fma(groups, D(redrawn_bits == 0 ? 1.0 : 16.0), low_bits), from_end, level,
            Both(Holds(from_end >= D(0.07)), Holds(level < W(squeeze)))};
  }

  // Whether the level and a fraction lie below the probability's share of the hat, times 2^32.
  template <typename Words>
  VARIATE_INLINE bool Accepts(int64_t count, double from_end, uint32_t level, Words& words) const {
    const auto square = static_cast<float>(Mul(from_end, from_end));
    const float share = Mul(law.template Probability<float>(count), Fma(b, square, a));
    const float step = Mul(Mul(height, square), 0x1p-32f);
    const auto rough_level = static_cast<float>(level);
    if (Mul(rough_level + 1, step) < Mul(share, 1 - kRoughness)) return true;
    if (Mul(rough_level, step) > Mul(share, 1 + kRoughness)) return false;
    return AddFraction(level, words) < Mul(ProbabilityOf(law, count) / Hat(from_end), 0x1p32);
  }

  template <typename D>
  VARIATE_INLINE Like<T, D> Placed(D above_whole) const {
    const auto steps = Convert<T>(placement.falls ? -above_whole : above_whole);
    return BitCast<T>(BitCast<UintOf<T>>(steps) + static_cast<UintOf<T>>(placement.Of(whole)));
  }
};

// Calls `use` with the sampler for a law whose mean is at most 4 times its variance.
VARIATE_CALLS_BACK
template <typename T, typename Law, typename Use>
VARIATE_INLINE auto WithDirectCounts(const Law& law, Placement placement, Use use) {
  if (law.variance() < kLeastRejectionVariance) {
    return use(CountSearch<T, Law>{law, placement, law.InverseOfFirst()});
  }
  return use(TransformedRejection<T, Law>::Of(law, placement));
}

// Draws with the sampler that it is given. NVRTC would refuse this as a generic lambda.
template <typename Tables, typename Words>
struct SampleWith {
  template <typename Sampler>
  VARIATE_INLINE typename Sampler::Value operator()(const Sampler& sampler) const {
    return sampler.Sample(tables, words);
  }

  const Tables& tables;
  Words& words;
};

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_DIRECT_COUNTS_H_
