// The probabilities of the distributions on the counts, to about 12 digits at any size.
#ifndef VARIATE_DISTRIBUTIONS_COUNT_LAWS_H_
#define VARIATE_DISTRIBUTIONS_COUNT_LAWS_H_

#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/lgamma.h"
#include "variate/math/log.h"

namespace variate::samplers {

// The number exp(-exponent) / divisor. R is double, or float for a rough value.
template <typename R>
struct Term {
  VARIATE_INLINE Term Times(Term other) const {
    return {exponent + other.exponent, Mul(divisor, other.divisor)};
  }
  VARIATE_INLINE Term Over(Term other) const {
    return {exponent - other.exponent, divisor / other.divisor};
  }
  VARIATE_INLINE R Value() const { return Exp(-exponent) / divisor; }

  R exponent;
  R divisor;
};

// lam^count exp(-lam) / count!, of which the laws below are products. `excess` is count - lam,
// given apart since both may be rounded. Loader, "Fast and accurate computation of binomial
// probabilities" (2000).
template <typename R>
VARIATE_OUTLINE Term<R> PoissonTerm(R lam, R count, R excess) {
  if (count <= 0) return {count < 0 ? Format<R>::kInfinity : lam, 1};
  if (count < (sizeof(R) == 4 ? 2 : 16)) {
    return {Fma(-count, Log(lam), lam) + LgammaOfSize(count + 1), 1};
  }
  const R inverse = 1 / count;
  const R stirling = Horner(Mul(inverse, inverse), R(1.0 / 12), R(-1.0 / 360), R(1.0 / 1260),
                            R(-1.0 / 1680), R(1.0 / 1188));
  const R v = excess / (count + lam);
  const R square = Mul(v, v);
  const R deviance = Abs(v) < R(0.1)
                         ? Fma(Mul(Mul(count + count, v), square),
                               Horner(square, R(1.0 / 3), R(1.0 / 5), R(1.0 / 7), R(1.0 / 9),
                                      R(1.0 / 11), R(1.0 / 13), R(1.0 / 15), R(1.0 / 17)),
                               Mul(excess, v))
                         : Fma(-count, Log(Mul(lam, inverse)), -excess);
  return {Fma(stirling, inverse, deviance), Sqrt(Mul(count, R(0x1.921fb54442d18p2)))};
}

template <typename R>
VARIATE_INLINE Term<R> PoissonFactor(double lam, double count, double excess) {
  return PoissonTerm(static_cast<R>(lam), static_cast<R>(count), static_cast<R>(excess));
}

// For whole numbers or not. `excess` is that of the successes over their mean.
template <typename R>
VARIATE_INLINE Term<R> BinomialFactor(double successes, double failures, double p, double q,
                                      double excess) {
  const double n = successes + failures;
  return PoissonFactor<R>(Mul(n, p), successes, excess)
      .Times(PoissonFactor<R>(Mul(n, q), failures, -excess))
      .Over(PoissonFactor<R>(Abs(n), Abs(n), 0));
}

// A *law* is that of a sum of independent trials. It offers:
//
//   Probability<R>(value)   For any value.
//   mean(), variance()
//   asymmetry()             The third central moment over the variance: from -1 to 1.
//   InverseOfFirst()        1 / Probability(0).
//   Rise(k), Fall(k)        Probability(k + 1) / Probability(k) is Rise(k) / Fall(k + 1).

struct PoissonLaw {
  template <typename R>
  VARIATE_INLINE R Probability(int64_t value) const {
    const double excess =
        static_cast<double>(value - static_cast<int64_t>(lam)) - (lam - Floor(lam));
    return PoissonFactor<R>(lam, static_cast<double>(value), excess).Value();
  }

  VARIATE_INLINE double mean() const { return lam; }
  VARIATE_INLINE double variance() const { return lam; }
  VARIATE_INLINE double asymmetry() const { return 1; }
  VARIATE_INLINE double InverseOfFirst() const { return ModerateExp(lam); }
  VARIATE_INLINE double Rise(double) const { return lam; }
  VARIATE_INLINE double Fall(double k) const { return k; }

  double lam;
};

struct BinomialLaw {
  template <typename R>
  VARIATE_INLINE R Probability(int64_t value) const {
    const auto k = static_cast<double>(value);
    if (k > n) return 0;
    return BinomialFactor<R>(k, n - k, p, 1 - p, Fma(-n, p, k)).Value();
  }

  VARIATE_INLINE double mean() const { return Mul(n, p); }
  VARIATE_INLINE double variance() const { return Mul(mean(), 1 - p); }
  VARIATE_INLINE double asymmetry() const { return Fma(p, -2.0, 1.0); }
  VARIATE_INLINE double InverseOfFirst() const { return ModerateExp(Mul(-n, Log1p(-p))); }
  VARIATE_INLINE double Rise(double k) const { return Mul(n - k, p); }
  VARIATE_INLINE double Fall(double k) const { return Mul(k, 1 - p); }

  double n;
  double p;
};

struct HypergeometricLaw {
  template <typename R>
  VARIATE_INLINE R Probability(int64_t value) const {
    const auto k = static_cast<double>(value);
    if (k < 0 || k > good || k > taken || taken - k > bad) return 0;
    const double left = good + bad - taken;
    const double p = taken / total();
    const double q = left / total();
    const Twofold<double> product = TwofoldProduct(good, taken);
    const double excess = (Fma(k, total(), -product.high) - product.low) / total();
    return BinomialFactor<R>(k, good - k, p, q, excess)
        .Times(BinomialFactor<R>(taken - k, bad - (taken - k), p, q, -excess))
        .Over(BinomialFactor<R>(taken, left, p, q, 0))
        .Value();
  }

  // At least 1, to divide by.
  VARIATE_INLINE double total() const { return Max(good + bad, 1.0); }
  VARIATE_INLINE double mean() const { return Mul(good, taken) / total(); }
  VARIATE_INLINE double variance() const {
    return Mul(mean(), Mul(bad, total() - taken)) / Mul(total(), Max(total() - 1, 1.0));
  }
  VARIATE_INLINE double asymmetry() const {
    return Mul(bad - good, Fma(taken, -2.0, total())) / Mul(total(), Max(total() - 2, 1.0));
  }
  VARIATE_INLINE double InverseOfFirst() const;
  VARIATE_INLINE double Rise(double k) const { return Mul(Mul(good - k, taken - k), Unit()); }
  VARIATE_INLINE double Fall(double k) const { return Mul(Mul(k, bad - taken + k), Unit()); }

  double good;
  double bad;
  double taken;

 private:
  // Keeps the products of many rises or falls from overflowing.
  VARIATE_INLINE double Unit() const { return 1 / total(); }
};

// One copy of each law's code serves all its callers.
template <typename Law>
VARIATE_OUTLINE double ProbabilityOf(Law law, int64_t value) {
  return law.template Probability<double>(value);
}

VARIATE_INLINE double HypergeometricLaw::InverseOfFirst() const {
  return 1 / ProbabilityOf(*this, 0);
}

// Any of the distributions on the counts, with NumPy's parameters in order. Being one type, they
// share their tables' kernels. All rise to a mode and then fall.
struct CountMass {
  enum Kind {
    kBinomial,
    kGeometric,
    kHypergeometric,
    kLogseries,
    kNegativeBinomial,
    kPoisson,
    kZipf
  };

  // For kLogseries and kZipf, but for a constant factor.
  VARIATE_INLINE double Probability(int64_t value) const;

  Kind kind;
  double a;
  double b = 0;
  double c = 0;
};

VARIATE_OUTLINE double ProbabilityOf(CountMass mass, int64_t value) {
  const auto [kind, a, b, c] = mass;
  const auto k = static_cast<double>(value);
  if (value < 0) return 0;
  if (kind == CountMass::kPoisson) return ProbabilityOf(PoissonLaw{a}, value);
  if (kind == CountMass::kBinomial) return ProbabilityOf(BinomialLaw{a, b}, value);
  if (kind == CountMass::kHypergeometric) return ProbabilityOf(HypergeometricLaw{a, b, c}, value);
  Term<double> term = {0, 1};
  if (kind == CountMass::kNegativeBinomial) {
    if (value == 0) {
      term.exponent = Mul(-a, Log(b));
    } else {
      term =
          BinomialFactor<double>(a, k, b, 1 - b, Fma(-k, b, Mul(a, 1 - b))).Times({0, (a + k) / a});
    }
  } else if (value == 0) {
    return 0;
  } else if (kind == CountMass::kGeometric) {
    term = {value == 1 ? 0 : Mul(1 - k, Log1p(-a)), 1 / a};
  } else if (value > 1) {
    const bool is_zipf = kind == CountMass::kZipf;
    term = {Mul(is_zipf ? a : 1 - k, Log(is_zipf ? k : a)), is_zipf ? 1 : k};
  }
  return term.Value();
}

VARIATE_INLINE double CountMass::Probability(int64_t value) const {
  return ProbabilityOf(*this, value);
}

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_COUNT_LAWS_H_
