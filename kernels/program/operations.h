// The one table of programs' operations, and what each computes. Both backends compile this file.
#ifndef VARIATE_KERNELS_PROGRAM_OPERATIONS_H_
#define VARIATE_KERNELS_PROGRAM_OPERATIONS_H_

#include "variate/math/functions.h"

// X(name, function, arity, operand types, result, steps). All operands have one type. `function` is
// the name that programs call, if there is one. The result has the operands' type (kAlike), or is a
// bool (kTruth). A step is about one instruction of a GPU.
// clang-format off
#define VARIATE_OPERATIONS(X)                       \
  X(Add, "", 2, kNumbers, kAlike, 1)                \
  X(Subtract, "", 2, kNumbers, kAlike, 1)           \
  X(Multiply, "", 2, kNumbers, kAlike, 1)           \
  X(Divide, "", 2, kNumbers, kAlike, 20)            \
  X(Remainder, "", 2, kIntegers, kAlike, 20)        \
  X(Negate, "", 1, kNumbers, kAlike, 1)             \
  X(And, "", 2, kBitStrings, kAlike, 1)             \
  X(Or, "", 2, kBitStrings, kAlike, 1)              \
  X(Xor, "", 2, kBitStrings, kAlike, 1)             \
  X(ShiftLeft, "", 2, kIntegers, kAlike, 1)         \
  X(ShiftRight, "", 2, kIntegers, kAlike, 1)        \
  X(Equal, "", 2, kNumbers, kTruth, 1)              \
  X(NotEqual, "", 2, kNumbers, kTruth, 1)           \
  X(Less, "", 2, kNumbers, kTruth, 1)               \
  X(LessOrEqual, "", 2, kNumbers, kTruth, 1)        \
  X(IsNan, "isnan", 1, kReals, kTruth, 1)           \
  X(IsInfinite, "isinf", 1, kReals, kTruth, 1)      \
  X(IsFinite, "isfinite", 1, kReals, kTruth, 1)     \
  X(CountOnes, "popcount", 1, kIntegers, kAlike, 2) \
  X(Magnitude, "abs", 1, kNumbers, kAlike, 1)       \
  X(Smaller, "min", 2, kNumbers, kAlike, 2)         \
  X(Larger, "max", 2, kNumbers, kAlike, 2)          \
  X(CopySign, "copysign", 2, kReals, kAlike, 2)     \
  X(Fma, "fma", 3, kReals, kAlike, 1)               \
  X(Floor, "floor", 1, kReals, kAlike, 2)           \
  X(Ceil, "ceil", 1, kReals, kAlike, 2)             \
  X(Trunc, "trunc", 1, kReals, kAlike, 2)           \
  X(Round, "round", 1, kReals, kAlike, 6)           \
  X(Sqrt, "sqrt", 1, kReals, kAlike, 10)            \
  X(Exp, "exp", 1, kReals, kAlike, 25)              \
  X(Log, "log", 1, kReals, kAlike, 30)              \
  X(Log1p, "log1p", 1, kReals, kAlike, 60)          \
  X(SinPi, "sinpi", 1, kReals, kAlike, 35)          \
  X(CosPi, "cospi", 1, kReals, kAlike, 35)          \
  X(Expm1, "expm1", 1, kReals, kAlike, 30)          \
  X(Exp2, "exp2", 1, kReals, kAlike, 22)            \
  X(ExpGap, "exp_gap", 2, kReals, kAlike, 22)       \
  X(Log2, "log2", 1, kReals, kAlike, 32)            \
  X(Log10, "log10", 1, kReals, kAlike, 32)          \
  X(Pow, "pow", 2, kReals, kAlike, 120)             \
  X(Hypot, "hypot", 2, kReals, kAlike, 30)          \
  X(Fmod, "fmod", 2, kReals, kAlike, 200)           \
  X(Sin, "sin", 1, kReals, kAlike, 40)              \
  X(Cos, "cos", 1, kReals, kAlike, 40)              \
  X(Tan, "tan", 1, kReals, kAlike, 45)              \
  X(Asin, "asin", 1, kReals, kAlike, 35)            \
  X(Acos, "acos", 1, kReals, kAlike, 35)            \
  X(Atan, "atan", 1, kReals, kAlike, 40)            \
  X(Atan2, "atan2", 2, kReals, kAlike, 50)          \
  X(Sinh, "sinh", 1, kReals, kAlike, 40)            \
  X(Cosh, "cosh", 1, kReals, kAlike, 40)            \
  X(Tanh, "tanh", 1, kReals, kAlike, 45)            \
  X(Erf, "erf", 1, kReals, kAlike, 45)              \
  X(Erfc, "erfc", 1, kReals, kAlike, 70)            \
  X(Lgamma, "lgamma", 1, kReals, kAlike, 160)
// clang-format on

namespace variate::program {

// To and from the form that constants and parameters are kept in.
template <Scalar T>
VARIATE_INLINE uint64_t ToBits(T value) {
  if constexpr (kSame<T, bool>) {
    return value;
  } else {
    return BitCast<UintOf<T>>(value);
  }
}

template <Scalar T>
VARIATE_INLINE T FromBits(uint64_t bits) {
  if constexpr (kSame<T, bool>) {
    return bits != 0;
  } else {
    return BitCast<T>(static_cast<UintOf<T>>(bits));
  }
}

}  // namespace variate::program

// Each is defined for all operands. V is a scalar, or a vector wherever the constraints allow.
namespace variate::ops {

using variate::Acos, variate::Asin, variate::Atan, variate::Atan2, variate::Ceil, variate::Cos,
    variate::Cosh, variate::Erf, variate::Erfc, variate::Exp2, variate::Expm1, variate::Floor,
    variate::Fma, variate::Fmod, variate::Hypot, variate::Lgamma, variate::Log, variate::Log10,
    variate::Log1p, variate::Log2, variate::Pow, variate::Sin, variate::Sinh, variate::Sqrt,
    variate::Tan, variate::Tanh, variate::Trunc;

// Integers are worked on without a sign, so that they wrap.
template <typename V>
VARIATE_INLINE auto Wrapping(V x) {
  if constexpr (Signed<Element<V>>) {
    return BitCast<UintOf<Element<V>>>(x);
  } else {
    return x;
  }
}

// The one NaN that a program can observe.
template <typename V>
VARIATE_INLINE V Canonical(V x) {
  using T = Element<V>;
  if constexpr (Real<T>) {
    return Select(x == x, x, V(BitCast<T>(Format<T>::kNanBits)));
  } else {
    return x;
  }
}

template <typename V>
VARIATE_INLINE V Add(V a, V b) {
  return BitCast<Element<V>>(Wrapping(a) + Wrapping(b));
}

template <typename V>
VARIATE_INLINE V Subtract(V a, V b) {
  return BitCast<Element<V>>(Wrapping(a) - Wrapping(b));
}

template <typename V>
VARIATE_INLINE V Multiply(V a, V b) {
  if constexpr (Integer<V>) {
    return BitCast<V>(Wrapping(a) * Wrapping(b));
  } else {
    return Mul(a, b);
  }
}

template <typename V>
VARIATE_INLINE V Negate(V x) {
  if constexpr (Real<Element<V>>) {
    return -x;
  } else {
    return Subtract(V(0), x);
  }
}

// Programs check an integer divisor, so the result for 0 is never seen.
template <typename V>
  requires(Real<Element<V>> || Integer<V>)
VARIATE_INLINE V Divide(V a, V b) {
  if constexpr (Integer<V>) {
    if (b == 0) return 0;
    if (Signed<V> && b == V(-1)) return Negate(a);
  }
  return a / b;
}

template <Integer T>
VARIATE_INLINE T Remainder(T a, T b) {
  return b == 0 || (Signed<T> && b == T(-1)) ? 0 : a % b;
}

template <typename V>
VARIATE_INLINE V And(V a, V b) {
  return a & b;
}

template <typename V>
VARIATE_INLINE V Or(V a, V b) {
  return a | b;
}

template <typename V>
VARIATE_INLINE V Xor(V a, V b) {
  return a ^ b;
}

// The count is taken modulo the width.
template <typename V>
VARIATE_INLINE V ShiftLeft(V x, V count) {
  return BitCast<Element<V>>(Wrapping(x) << Wrapping(count & V(8 * sizeof(Element<V>) - 1)));
}

template <typename V>
VARIATE_INLINE V ShiftRight(V x, V count) {
  return x >> (count & V(8 * sizeof(Element<V>) - 1));
}

template <typename V>
VARIATE_INLINE auto Equal(V a, V b) {
  return a == b;
}

template <typename V>
VARIATE_INLINE auto NotEqual(V a, V b) {
  return a != b;
}

template <typename V>
VARIATE_INLINE auto Less(V a, V b) {
  return a < b;
}

template <typename V>
VARIATE_INLINE auto LessOrEqual(V a, V b) {
  return a <= b;
}

template <typename V>
VARIATE_INLINE auto IsNan(V x) {
  return x != x;
}

template <typename V>
VARIATE_INLINE auto IsInfinite(V x) {
  return Abs(x) == V(Format<Element<V>>::kInfinity);
}

template <typename V>
VARIATE_INLINE auto IsFinite(V x) {
  return Abs(x) < V(Format<Element<V>>::kInfinity);
}

template <Integer T>
VARIATE_INLINE T CountOnes(T x) {
#ifdef __CUDA_ARCH__
  return sizeof(T) == 4 ? __popc(Wrapping(x)) : __popcll(Wrapping(x));
#else
  return __builtin_popcountll(Wrapping(x));
#endif
}

template <typename V>
VARIATE_INLINE V Magnitude(V x) {
  if constexpr (Real<Element<V>>) {
    return Abs(x);
  } else if constexpr (Signed<Element<V>>) {
    return Select(x < V(0), Negate(x), x);
  } else {
    return x;
  }
}

// A NaN wins, as in NumPy, and -0 is below +0.
template <typename V>
VARIATE_INLINE V Smaller(V a, V b) {
  using T = Element<V>;
  if constexpr (Real<T>) {
    const V either_sign = BitCast<T>(BitCast<UintOf<T>>(a) | BitCast<UintOf<T>>(b));
    return Select(a < b, a, Select(b < a, b, either_sign));  // The bits of a NaN stay one.
  } else {
    return Min(a, b);
  }
}

template <typename V>
VARIATE_INLINE V Larger(V a, V b) {
  if constexpr (Real<Element<V>>) {
    return -Smaller(-a, -b);
  } else {
    return Max(a, b);
  }
}

template <typename V>
VARIATE_INLINE V CopySign(V size, V sign) {
  using T = Element<V>;
  return BitCast<T>(BitCast<UintOf<T>>(Abs(size)) |
                    (BitCast<UintOf<T>>(Canonical(sign)) & Format<T>::kSignBit));
}

// Halves go away from 0, as in C.
template <typename V>
VARIATE_INLINE V Round(V x) {
  using T = Element<V>;
  const V whole = Trunc(x);
  return Select(Abs(x - whole) >= V(T{0.5}), whole + CopySign(V(T{1}), x), whole);
}

template <Real T>
VARIATE_OUTLINE T FarExp(T x) {
  return variate::Exp(x);
}

// The bits of `variate::Exp`, with its scaling done in integers. It has no branch, so a GPU
// overlaps the long polynomials of several.
VARIATE_INLINE double StraightExp(double x) {
  using F = Format<double>;
  const ExpParts parts(Abs(x) > F::kBias ? (BitCast<int64_t>(x) < 0 ? -F::kBias : F::kBias) : x);
  const uint32_t biased = static_cast<uint32_t>(BitCast<uint64_t>(parts.shifted)) + 2 * F::kBias;
  const double first = BitCast<double>(uint64_t{biased / 2} << F::kFractionBits);
  const double second = BitCast<double>(uint64_t{biased - biased / 2} << F::kFractionBits);
  return Mul(Mul(parts.near_one, first), second);
}

template <typename V>
VARIATE_INLINE V Exp(V x) {
  if constexpr (kSame<V, double>) {
    return StraightExp(x);
  } else if constexpr (kSame<V, float>) {
    return Abs(x) <= 86 ? ModerateExp(x) : FarExp(x);
  } else {
    return variate::Exp(x);
  }
}

// exp(-|a - b|), or 0 where that is NaN or nearly subnormal. So it needs none of `Exp`'s care.
template <typename V>
VARIATE_INLINE V ExpGap(V a, V b) {
  using T = Element<V>;
  const V gap = Abs(a - b);
  return Select(gap < V(T{sizeof(T) == 4 ? 86 : 707}), ModerateExp(-gap), V(T{0}));
}

template <typename V>
VARIATE_INLINE V SinPi(V x) {
  return SinCosPi(x).sin;
}

template <typename V>
VARIATE_INLINE V CosPi(V x) {
  return SinCosPi(x).cos;
}

// As C's cast, but a real number outside an integer type's range gives the nearest end, and NaN 0.
template <Scalar To, Scalar From>
VARIATE_INLINE To Cast(From x) {
  if constexpr (Integer<To> && Real<From>) {
    constexpr To kMost = ~UintOf<To>{0} >> Signed<To>;
    constexpr To kLeast = ~kMost;
    constexpr From kPastMost = static_cast<From>((kMost >> 1) + 1) * 2;
    if (!(x > static_cast<From>(kLeast))) return x == x ? kLeast : 0;
    if (x >= kPastMost) return kMost;
  }
  return static_cast<To>(x);
}

}  // namespace variate::ops

#endif  // VARIATE_KERNELS_PROGRAM_OPERATIONS_H_
