// Sine and cosine with the same bits on every device.
#ifndef VARIATE_MATH_SINCOS_H_
#define VARIATE_MATH_SINCOS_H_

#include "variate/math/exp.h"
#include "variate/math/lanes.h"
#include "variate/math/polynomials.h"

namespace variate {

template <typename V>
struct SineAndCosine {
  V sin;
  V cos;
};

// sin(pi x) and cos(pi x), of any float or double. Error: under 1.5 ulp.
template <typename V>
VARIATE_INLINE SineAndCosine<V> SinCosPi(V x) {
  using T = Element<V>;
  using U = Like<UintOf<T>, V>;
  // Whole turns come off exactly. Where the shift is too small to round to one, a second pass does.
  constexpr T kTurnShift = 2 * kRoundingShift<T>;
  const V size = Abs(x);
  V turn = size - ((size + kTurnShift) - kTurnShift);
  turn = Select(size < V(2 * kTurnShift), turn - ((turn + kTurnShift) - kTurnShift), V(T{0}));
  const V shifted = Fma(turn, V(T{2}), V(kRoundingShift<T>));
  const V r = Fma(shifted - kRoundingShift<T>, V(T{-0.5}), turn);
  const V square = Mul(r, r);
  constexpr T kPiHigh = static_cast<T>(0x1.921fb54442d18p1);
  constexpr T kPiLow = sizeof(T) == 4 ? -0x1.777a5cp-24 : 0x1.1a62633145c07p-53;
  const U sin = BitCast<UintOf<T>>(
      Fma(r, V(kPiHigh), Mul(r, Fma(SinPiPolynomial(square), square, V(kPiLow)))));
  const U cos = BitCast<UintOf<T>>(Fma(CosPiPolynomial(square), square, V(T{1})));
  const U quadrant = BitCast<UintOf<T>>(shifted);
  const auto even = (quadrant & UintOf<T>{1}) == U(0);
  constexpr int kToSign = 8 * sizeof(T) - 2;
  const U sin_sign = ((quadrant << kToSign) ^ BitCast<UintOf<T>>(x)) & Format<T>::kSignBit;
  const U cos_sign = ((quadrant + UintOf<T>{1}) << kToSign) & Format<T>::kSignBit;
  const auto finite = size < V(Format<T>::kInfinity);
  const V nan = V(BitCast<T>(Format<T>::kNanBits));
  return {Select(finite, BitCast<T>(Select(even, sin, cos) ^ sin_sign), nan),
          Select(finite, BitCast<T>(Select(even, cos, sin) ^ cos_sign), nan)};
}

}  // namespace variate

#endif  // VARIATE_MATH_SINCOS_H_
