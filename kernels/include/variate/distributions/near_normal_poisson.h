// Poisson counts without a table, by inversion through a normal number: Giles, "Algorithm 955:
// approximation of the inverse Poisson cumulative distribution function" (2016).
#ifndef VARIATE_DISTRIBUTIONS_NEAR_NORMAL_POISSON_H_
#define VARIATE_DISTRIBUTIONS_NEAR_NORMAL_POISSON_H_

#include "variate/distributions/count_laws.h"
#include "variate/distributions/gaussian.h"
#include "variate/distributions/sampler.h"

namespace variate::samplers {

// The count at which a tail's probability passes `level`. It walks out until the terms no longer
// matter, and adds them up on the way back.
VARIATE_OUTLINE int32_t PoissonCountAtTail(double lam, double level, bool upper) {
  double count = Floor(lam);
  double term = ProbabilityOf(PoissonLaw{lam}, static_cast<int64_t>(count));
  const auto step = [&](bool up) {
    term = up ? Mul(term, lam) / (count + 1) : Mul(term, count) / lam;
    count += up ? 1 : -1;
  };
  // The floor keeps the terms from underflowing.
  level = Max(level, 0x1p-900);
  while (term > Mul(level, 0x1p-50) && count > 0) step(upper);
  double mass = term;
  while (mass <= level) {
    step(!upper);
    mass += term;
  }
  return static_cast<int32_t>(count);
}

// The count is the whole part of a series in the normal quantile. Where the series' error could
// reach a whole number, the probabilities are added up instead.
template <typename T>
struct NearNormalPoisson {
  using Value = T;
  static constexpr int kWords = 1;
  static constexpr Table kTable = StandardNormal<float>::kTable;

  // Below, the series' bound fails. Above, adding up takes too long.
  static constexpr double kLeastRate = 16;
  static constexpr double kRateBound = 4096;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using V = LanesFor<float, Words>;
    const auto [z, near] = StandardNormal<float>::Try(tables, words);
    const V square = Mul(z, z);
    const V last = Horner(square, -8.0f / 405, 7.0f / 810, 1.0f / 270);
    const V small = Fma(last, V(inverse), Mul(Horner(square, -1.0f / 36, -1.0f / 72), z));
    const V first = Fma(z, V(deviation), Fma(square, V(1.0f / 6), V(fraction + 1.0f / 3)));
    const V x = Fma(small, V(inverse), first);
    const V error = Mul(Horner(Mul(Mul(square, square), square), 0.02f, 0.002f), V(unit_error));
    const V above_whole = Floor(x - error);
    return {Convert<T>(Convert<int32_t>(above_whole) + whole),
            Both(near, Holds(x + error < above_whole + 1.0f))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    const uint32_t word = words.Next();
    GivenWords first = {&word};
    if (const auto attempt = Try(tables, first); attempt.accepted) return attempt.value;
    return PoissonCountAtTail(lam, Mul(AddFraction(Min(word, ~word), words), 0x1p-32),
                              word > ~word);
  }

  VARIATE_INLINE static NearNormalPoisson Of(double lam) {
    const float deviation = Sqrt(static_cast<float>(lam));
    const float inverse = 1 / deviation;
    // The first part covers the terms that the series leaves out, and the second its rounding.
    const float unit_error = Fma(Mul(inverse, inverse), inverse, Mul(deviation, 1e-4f));
    return {lam,
            static_cast<int32_t>(lam),
            static_cast<float>(lam - Floor(lam)),
            deviation,
            inverse,
            unit_error};
  }

  double lam;
  int32_t whole;
  float fraction;
  float deviation;
  float inverse;
  float unit_error;
};

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_NEAR_NORMAL_POISSON_H_
