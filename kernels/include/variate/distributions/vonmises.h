// Von Mises angles.
#ifndef VARIATE_DISTRIBUTIONS_VONMISES_H_
#define VARIATE_DISTRIBUTIONS_VONMISES_H_

#include "variate/distributions/narrowed.h"
#include "variate/distributions/sampler.h"
#include "variate/distributions/standard_cauchy.h"
#include "variate/distributions/strip_cutter.h"
#include "variate/distributions/trial.h"
#include "variate/math/constants.h"
#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/inverse_trigonometric.h"
#include "variate/math/reciprocal.h"

namespace variate {

namespace samplers {

// The largest T below pi.
template <typename T>
inline constexpr T kAlmostPi = sizeof(T) == 4 ? 0x1.921fb4p1 : 2 * kHalfPiHigh<double>;

// Takes whole turns off an angle.
template <typename V>
VARIATE_INLINE V WithinHalfTurn(V angle) {
  using T = Element<V>;
  const V quarters = Mul(NearestWhole(angle, kInversePi<T> / 2), V(T{-4}));
  return Fma(quarters, V(kHalfPiLow<T>), Fma(quarters, V(kHalfPiHigh<T>), angle));
}

// Best and Fisher, "Efficient simulation of the von Mises distribution" (1979).
//
// The tangent of half the angle is proposed as `width` times a Cauchy number, and accepted with
// probability c exp(1 - c), where c = least + 2 kappa sin^2(angle / 2). Written so, no cosine near
// 1 loses the digits of a small angle.
template <typename T>
struct Vonmises {
  using Cauchy = Inversion<T, StandardCauchyQuantile>;
  using Value = T;
  static constexpr int kWords = Cauchy::kWords + 1;
  static constexpr Table kTable = Table::kNone;
  static constexpr int kCost = 8 + 4 * Cauchy::kWords;

  template <typename Tables, typename Words>
  VARIATE_INLINE Attempt<LanesFor<T, Words>> Try(const Tables& tables, Words& words) const {
    using V = LanesFor<T, Words>;
    const auto cauchy = Cauchy().Try(tables, words);
    // The bound leaves a probability that no word is surely below.
    const V c = Min(Ratio(cauchy.value), V(T{80}));
    const V leeway = Leeway(Mul(c, ModerateExp(T{1} - c)), words.Next());
    return {Angle(cauchy.value), Both(cauchy.accepted, Holds(leeway > V(T{1})))};
  }

  template <typename Tables, typename Words>
  VARIATE_INLINE T Sample(const Tables& tables, Words& words) const {
    while (true) {
      // Any larger one gives the same angle, or is rejected all the same.
      const T cauchy = WithinReach(Cauchy().Sample(tables, words), T{0x1p56});
      const T c = Ratio(cauchy);
      if (Happens(Mul(c, Exp(1 - c)), words.Next(), words)) return Angle(cauchy);
    }
  }

  // In [-pi, pi].
  T mode;
  T width;
  T least;
  // 2 kappa width^2.
  T slope;

 private:
  template <typename V>
  VARIATE_INLINE V Ratio(V cauchy) const {
    const V tangent = Mul(cauchy, V(width));
    return Fma(Mul(Mul(cauchy, cauchy), Reciprocal(Fma(tangent, tangent, V(T{1})))), V(slope),
               V(least));
  }

  template <typename V>
  VARIATE_INLINE V Angle(V cauchy) const {
    return WithinReach(WithinHalfTurn(Fma(Atan(Mul(cauchy, V(width))), V(T{2}), V(mode))),
                       kAlmostPi<T>);
  }
};

// In turns from the mode.
struct VonmisesShape {
  VARIATE_INLINE double Density(double x) const {
    const double sine = Mul(HalfTurnSinePolynomial(Mul(x, x)), x);
    return Exp(Mul(Mul(Mul(sine, -2.0), kappa), sine));
  }
  VARIATE_INLINE Outline Describe() const { return {-0.5, 0, 0.5, 1 / Sqrt(Fma(kappa, 6.0, 1.0))}; }

  double kappa;
};

struct Turned {
  static constexpr int kCost = 1;

  template <bool kOnFloor, typename V>
  VARIATE_INLINE V At(V x) const {
    return WithinReach(WithinHalfTurn(Fma(x, V(4 * kHalfPiHigh<double>), V(mode))), bound);
  }

  double mode;
  double bound;
};

}  // namespace samplers

template <typename T>
struct Vonmises {
  using Value = T;
  using Samplers = samplers::List<
      samplers::InDoubles<T, samplers::Strips<samplers::VonmisesShape, samplers::Turned>>>;
  static constexpr int kDrawWords = samplers::Vonmises<T>::kWords;

  double mu;
  double kappa;

  VARIATE_INLINE Refusal Check() const {
    if (!(Abs(mu) <= 1e15)) return {"mu", "be between -1e15 and 1e15"};
    if (!(kappa >= 0 && kappa <= (sizeof(T) == 4 ? 1e70 : 1e300))) {
      return {"kappa", sizeof(T) == 4 ? "be between 0 and 1e70" : "be between 0 and 1e300"};
    }
    return {};
  }

#ifndef __CUDACC_RTC__
  auto WithSampler(auto use) const {
    return samplers::WithStrips(
        samplers::VonmisesShape{kappa},
        samplers::Turned{samplers::WithinHalfTurn(mu), samplers::kAlmostPi<T>},
        samplers::AsOneOf<T>(use));
  }
#endif

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE auto WithDirectSampler(Use use) const {
    // Any `least` is exact, and this one accepts most often.
    const double least = 0.5 + 0.25 / (Sqrt(Fma(kappa, kappa, 0.25)) + kappa);
    const double square = least / Fma(kappa, 2.0, least);
    return use(samplers::Vonmises<T>{static_cast<T>(samplers::WithinHalfTurn(mu)),
                                     static_cast<T>(Sqrt(square)), static_cast<T>(least),
                                     static_cast<T>(Mul(kappa + kappa, square))});
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_VONMISES_H_
