// Poisson counts, exact at every rate.
#ifndef VARIATE_DISTRIBUTIONS_POISSON_H_
#define VARIATE_DISTRIBUTIONS_POISSON_H_

#include "variate/distributions/alias_table.h"
#include "variate/distributions/sampler.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"

namespace variate {
namespace samplers {

// The probability of `count`, which exceeds `lam` by `excess`. The excess is given apart since a
// count above 2^53 is rounded. Loader, "Fast and accurate computation of binomial probabilities"
// (2000).
VARIATE_OUTLINE double PoissonProbability(double lam, double count, double excess) {
  if (count < 0) return 0;
  if (count < 16) {
    double probability = Exp(-lam);
    for (int i = 1; i <= count; ++i) probability = Mul(probability, lam) / i;
    return probability;
  }
  const double inverse = 1 / count;
  const double stirling = Mul(inverse, Horner(Mul(inverse, inverse), 1.0 / 12, -1.0 / 360,
                                              1.0 / 1260, -1.0 / 1680, 1.0 / 1188));
  const double v = excess / (count + lam);
  const double square = Mul(v, v);
  const double deviance = Abs(v) < 0.1 ? Fma(Mul(Mul(count + count, v), square),
                                             Horner(square, 1.0 / 3, 1.0 / 5, 1.0 / 7, 1.0 / 9,
                                                    1.0 / 11, 1.0 / 13, 1.0 / 15, 1.0 / 17),
                                             Mul(excess, v))
                                       : Fma(count, Log(count / lam), -excess);
  return Exp(-stirling - deviance) / Sqrt(Mul(count, 0x1.921fb54442d18p2));
}

struct PoissonMass {
  VARIATE_INLINE double Probability(int64_t value) const {
    const auto count = static_cast<double>(value);
    return PoissonProbability(lam, count, count - lam);
  }

  double lam;
};

template <typename T>
using TabledPoisson = AliasTable<T, PoissonMass>;

// The highest count that is reached or passed with a probability above `level`, which is small.
VARIATE_OUTLINE double PoissonFromAbove(double lam, double level) {
  double count = Floor(lam);
  double mass = PoissonProbability(lam, count, count - lam);
  while (mass > Mul(level, 0x1p-40)) mass = Mul(mass, lam) / ++count;
  while (mass <= level) {
    --count;
    mass += PoissonProbability(lam, count, count - lam);
  }
  return count;
}

// Inversion by a search from 0, for small rates. Where rounding in the running sum would blur small
// probabilities, it works from the nearer end with further words. It has no `Try`.
template <typename T>
struct SmallPoisson {
  using Value = T;
  static constexpr int kWords = 2;
  static constexpr Table kTable = Table::kNone;

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    constexpr uint64_t kEnd = uint64_t{1} << 44;
    const uint64_t bits = NextBits<double>(words);
    if (~bits < kEnd) {
      return static_cast<T>(PoissonFromAbove(lam, Mul(AddFraction(~bits, words), 0x1p-64)));
    }
    const double level = bits < kEnd ? AddFraction(bits, words) : static_cast<double>(bits);
    // What the probabilities so far leave of the level, times exp(lam) * count!.
    double left = Fma(Mul(level, 0x1p-64), exp_lam, -1.0);
    double count = 0;
    double power = lam;
    while (left >= 0) {
      left = Fma(left, ++count, -power);
      power = Mul(power, lam);
    }
    return static_cast<T>(count);
  }

  double lam;
  double exp_lam;
};

// PTRS: Hörmann, "The transformed rejection method for generating Poisson random variables" (1993).
// Candidates are counted from the rate's whole part, so that they stay exact above 2^53.
template <typename T>
struct LargePoisson {
  using Value = T;
  static constexpr int kWords = 4;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = 16;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables&, Words& words) const {
    const auto candidate = Propose(words);
    return {Count(candidate.above_whole), candidate.squeezed};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables&, Words& words) const {
    while (true) {
      const auto [above_whole, from_end, level, squeezed] = Propose(words);
      if (squeezed) return Count(above_whole);
      const double excess = above_whole - fraction;
      const double share = PoissonProbability(lam, lam + excess, excess) / Hat(from_end);
      const double limit = Mul(share, 0x1p32);
      if (limit >= level + 1.0 || (limit > level && AddFraction(level, words) < limit)) {
        return Count(above_whole);
      }
    }
  }

  // The hat's height, for a uniform number that lies `from_end` from the nearer end of (0, 1).
  VARIATE_INLINE double Hat(double from_end) const {
    return inverse_alpha / (a / Mul(from_end, from_end) + b);
  }

  VARIATE_INLINE static LargePoisson Of(double lam) {
    const double b = Fma(2.53, Sqrt(lam), 0.931);
    // At rates near 32 the probabilities pass the paper's hat by up to 0.42%, and fall 0.56% below
    // its squeeze. So both get a margin.
    return {lam,
            lam - Floor(lam),
            Fma(0.02483, b, -0.059),
            b,
            Mul(1.1239 + 1.1328 / (b - 3.4), 1.001 + 0.1 / b),
            Floor(Mul(64.0, Sqrt(lam))),
            static_cast<T>(lam),
            static_cast<uint32_t>(Mul(0.9277 - 3.6224 / (b - 2), Mul(0.998 - 0.25 / b, 0x1p32))),
            lam > 0x1p54 ? 15u : 0u};
  }

  double lam;
  double fraction;
  double a;
  double b;
  double inverse_alpha;
  // Candidates stop here, where the probability is 0 in a double and T still holds the count.
  double reach;
  T whole;
  uint32_t squeeze;
  // At the largest rates, rounding would make neighbouring candidates unequally likely by more than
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
    const D u = Select(signed_bits < D(0.0), from_end - 0.5, D(0.5) - from_end);
    const D x = Fma(D(a + a) / from_end + b, u, D(fraction + 0.43));
    const W level = words.Next();
    const D low_bits = Convert<double>(BitCast<int32_t>(words.Next() & redrawn_bits));
    const double group = redrawn_bits + 1;
    const D within = Min(Max(x, D(-reach)), D(reach));
    return {Fma(Floor(Mul(within, D(1 / group))), D(group), low_bits), from_end, level,
            Both(Holds(from_end >= D(0.07)), Holds(level < W(squeeze)))};
  }

  template <typename D>
  VARIATE_INLINE Like<T, D> Count(D above_whole) const {
    return Convert<T>(above_whole) + whole;
  }
};

}  // namespace samplers

// T is int32_t or int64_t. The values do not depend on it.
template <typename T>
struct Poisson {
  using Value = T;
  using Samplers = samplers::List<samplers::TabledPoisson<T>, samplers::LargePoisson<T>>;
  static constexpr int kDrawWords = 4;

  // The largest rate whose table fits.
  static constexpr double kMaxTabledRate = 131072;
  // Without a table, searching beats rejection below this rate.
  static constexpr double kMaxSearchedRate = 32;

  double lam = 1;

  VARIATE_INLINE Refusal Check() const {
    if (lam >= 0 && lam <= (sizeof(T) == 4 ? 2.1e9 : 9.2e18)) return {};
    return {"lam", sizeof(T) == 4 ? "be between 0 and 2.1e9 (9.2e18 for int64)"
                                  : "be between 0 and 9.2e18"};
  }

#ifndef __CUDACC_RTC__
  // A table's `cells` live only until `use` returns.
  template <typename Use>
  auto WithSampler(Use use) const {
    if (lam > kMaxTabledRate) return use(samplers::LargePoisson<T>::Of(lam));
    std::vector<uint32_t> cells;
    return use(samplers::TabledPoisson<T>::Build({Abs(lam)}, static_cast<uint32_t>(lam), cells));
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    if (lam < kMaxSearchedRate) return use(samplers::SmallPoisson<T>{Abs(lam), Exp(lam)});
    return use(samplers::LargePoisson<T>::Of(lam));
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_POISSON_H_
