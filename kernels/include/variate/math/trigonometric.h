// Sine, cosine and tangent of an angle in radians, with the same bits on every device.
#ifndef VARIATE_MATH_TRIGONOMETRIC_H_
#define VARIATE_MATH_TRIGONOMETRIC_H_

#include "variate/math/constants.h"
#include "variate/math/exact.h"
#include "variate/math/exp.h"
#include "variate/math/function_polynomials.h"
#include "variate/math/lanes.h"

namespace variate {

// `ModerateSin`, `ModerateCos` and `ModerateTan` take angles below this in size.
template <typename T>
inline constexpr T kModerateAngle = sizeof(T) == 4 ? 0x1p17 : 0x1p40;

// An angle as quadrant * pi / 2 + rest, with |rest| at most a little over pi / 4. Only the lowest
// two bits of `quadrant` count.
template <typename V>
struct ReducedAngle {
  V rest;
  Like<UintOf<Element<V>>, V> quadrant;
};

// Cody and Waite's reduction, for 0 <= size < kModerateAngle. The first step is exact.
template <typename V>
VARIATE_INLINE ReducedAngle<V> ReduceModerateAngle(V size) {
  using T = Element<V>;
  const V shifted = Fma(size, V(2 * kInversePi<T>), V(kRoundingShift<T>));
  const V whole = shifted - kRoundingShift<T>;
  const V rest = Fma(whole, V(-kHalfPiLow<T>), Fma(whole, V(-kHalfPiHigh<T>), size));
  return {Fma(whole, V(-kHalfPiLowest<T>), rest), BitCast<UintOf<T>>(shifted)};
}

// Payne and Hanek's reduction, for size >= 1. An infinity or a NaN leaves a NaN.
VARIATE_OUTLINE ReducedAngle<double> ReduceHugeAngle(double size) {
  using F = Format<double>;
  if (!(size < F::kInfinity)) return {BitCast<double>(F::kNanBits), 0};
  const uint64_t bits = BitCast<uint64_t>(size);
  const uint64_t significand = (bits & F::kFractionMask) | (F::kFractionMask + 1);
  const int exponent = static_cast<int>(bits >> F::kFractionBits) - F::kBias - F::kFractionBits;

  // The bits of 2 / pi before this window add only whole turns.
  const int first_bit = exponent + 62;
  const uint64_t* words = TwoOverPiWords() + first_bit / 64;
  const int shift = first_bit % 64;
  uint64_t window[3];
  VARIATE_UNROLL
  for (int i = 0; i < 3; ++i) window[i] = words[i] << shift | words[i + 1] >> 1 >> (63 - shift);

  // The angle in quadrants, with 2 whole bits and 126 of fraction. No double comes nearer than
  // 2^-62 to a whole number of them.
  const WideProduct<uint64_t> middle = MulWide(significand, window[1]);
  const uint64_t low = middle.low + MulWide(significand, window[2]).high;
  const uint64_t high = significand * window[0] + middle.high + (low < middle.low ? 1 : 0);

  // The distance from the nearest whole number, in three pieces that convert exactly.
  constexpr uint64_t kPiece = (uint64_t{1} << 42) - 1;
  const double top = Mul(Convert<double>(BitCast<int64_t>(high << 2) >> 22), 0x1p-42);
  const double next = Mul(Convert<double>((high << 22 | low >> 42) & kPiece), 0x1p-84);
  const Twofold<double> sum = TwofoldSum(top, next);
  const double last = Fma(Convert<double>(low & kPiece), 0x1p-126, sum.low);
  const double tail = Fma(last, kHalfPiHigh<double>, Mul(sum.high, kHalfPiLow<double>));
  return {Fma(sum.high, kHalfPiHigh<double>, tail), (high + (uint64_t{1} << 61)) >> 62};
}

template <Real T>
VARIATE_INLINE ReducedAngle<T> ReduceAngle(T size) {
  if (size < kModerateAngle<T>) return ReduceModerateAngle(size);
  const ReducedAngle<double> angle = ReduceHugeAngle(size);
  return {Convert<T>(angle.rest), Convert<UintOf<T>>(angle.quadrant)};
}

// sin(rest + quadrant * pi / 2).
template <typename V>
VARIATE_INLINE V SinOfReduced(V rest, Like<UintOf<Element<V>>, V> quadrant) {
  using T = Element<V>;
  using U = Like<UintOf<T>, V>;
  const V square = Mul(rest, rest);
  const V sin = Fma(Mul(SinPolynomial(square), square), rest, rest);
  const V cos = Fma(CosPolynomial(square), square, V(T{1}));
  constexpr int kToSign = 8 * sizeof(T) - 2;
  return TimesSignOf(Select((quadrant & UintOf<T>{1}) == U(0), sin, cos),
                     BitCast<T>(quadrant << kToSign));
}

template <typename V>
VARIATE_INLINE V TanOfReduced(ReducedAngle<V> angle) {
  using T = Element<V>;
  using U = Like<UintOf<T>, V>;
  const V square = Mul(angle.rest, angle.rest);
  const V tan = Fma(Mul(TanPolynomial(square), square), angle.rest, angle.rest);
  return Select((angle.quadrant & UintOf<T>{1}) == U(0), tan, V(T{-1}) / tan);
}

// sin(x), of any float or double. Error: under 2 ulp.
template <Real T>
VARIATE_INLINE T Sin(T x) {
  const ReducedAngle<T> angle = ReduceAngle(Abs(x));
  return TimesSignOf(SinOfReduced(angle.rest, angle.quadrant), x);
}

// cos(x), of any float or double. Error: under 2 ulp.
template <Real T>
VARIATE_INLINE T Cos(T x) {
  const ReducedAngle<T> angle = ReduceAngle(Abs(x));
  return SinOfReduced(angle.rest, angle.quadrant + UintOf<T>{1});
}

// tan(x), of any float or double. Error: under 4 ulp.
template <Real T>
VARIATE_INLINE T Tan(T x) {
  return TimesSignOf(TanOfReduced(ReduceAngle(Abs(x))), x);
}

// The same bits as `Sin`, `Cos` and `Tan`, with no branch, for |x| < kModerateAngle.
template <typename V>
VARIATE_INLINE V ModerateSin(V x) {
  const ReducedAngle<V> angle = ReduceModerateAngle(Abs(x));
  return TimesSignOf(SinOfReduced(angle.rest, angle.quadrant), x);
}
template <typename V>
VARIATE_INLINE V ModerateCos(V x) {
  const ReducedAngle<V> angle = ReduceModerateAngle(Abs(x));
  return SinOfReduced(angle.rest, angle.quadrant + UintOf<Element<V>>{1});
}
template <typename V>
VARIATE_INLINE V ModerateTan(V x) {
  return TimesSignOf(TanOfReduced(ReduceModerateAngle(Abs(x))), x);
}

}  // namespace variate

#endif  // VARIATE_MATH_TRIGONOMETRIC_H_
