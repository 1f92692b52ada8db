// The operations that samplers are written in, for one value at a time.
//
// A function templated on a lane type `V` runs on these scalars, and on the CPU backend's vectors,
// which offer the same names. Each operation is one that IEEE 754 fixes. Products go through `Mul`
// or `Fma`, never `*`, so that no compiler flag can fuse them into a neighbouring sum.
#ifndef VARIATE_MATH_LANES_H_
#define VARIATE_MATH_LANES_H_

#include "variate/portability.h"

namespace variate {

template <typename V>
struct LaneTraits {
  using Element = V;
  template <typename T>
  using Like = T;
  // What `Holds` returns.
  using Flags = bool;
  static constexpr Flags kAllHold = true;
};

// The type in each of V's lanes.
template <typename V>
using Element = typename LaneTraits<V>::Element;

// As many lanes as V has, of type T.
template <typename T, typename V>
using Like = typename LaneTraits<V>::template Like<T>;

// The unsigned and the signed integer of T's size.
template <typename T>
using UintOf = Either<sizeof(T) == 4, uint32_t, uint64_t>;
template <typename T>
using IntOf = Either<sizeof(T) == 4, int32_t, int64_t>;

// The layout of float or double.
template <Real T>
struct Format {
  static constexpr bool kNarrow = sizeof(T) == 4;
  static constexpr int kFractionBits = kNarrow ? 23 : 52;
  static constexpr int kBias = kNarrow ? 127 : 1023;
  static constexpr T kMax = kNarrow ? 0x1.fffffep127 : 0x1.fffffffffffffp1023;
  static constexpr T kMinNormal = kNarrow ? 0x1p-126 : 0x1p-1022;
  static constexpr T kInfinity = __builtin_bit_cast(double, 0x7FF0000000000000);
  static constexpr UintOf<T> kSignBit = UintOf<T>{1} << (8 * sizeof(T) - 1);
  static constexpr UintOf<T> kFractionMask = (UintOf<T>{1} << kFractionBits) - 1;
  // The canonical NaN.
  static constexpr UintOf<T> kNanBits = ~kSignBit & ~(kFractionMask >> 1);
};

template <typename To, Scalar From>
  requires(sizeof(To) == sizeof(From))
VARIATE_INLINE To BitCast(From from) {
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

// Rounds to nearest, or toward zero into an integer, which must be able to hold the result.
template <typename To, Scalar From>
VARIATE_INLINE To Convert(From from) {
  return static_cast<To>(from);
}

template <Real T>
VARIATE_INLINE T Mul(T a, T b) {
#ifdef VARIATE_CONTRACTION_IS_OFF
  return a * b;  // The compiler can fold this form.
#elif defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) == 4) {
    return __fmul_rn(a, b);
  } else {
    return __dmul_rn(a, b);
  }
#else
  T product = a * b;
#ifdef __x86_64__
  asm("" : "+x"(product));
#else
  asm("" : "+g"(product));
#endif
  return product;
#endif
}

// C's function of this name, where IEEE 754 fixes its result.
#ifdef __CUDACC_RTC__
#define VARIATE_EXACT(name) ::name
#else
#define VARIATE_EXACT(name) __builtin_##name
#endif

VARIATE_INLINE float Fma(float a, float b, float c) { return VARIATE_EXACT(fmaf)(a, b, c); }
VARIATE_INLINE double Fma(double a, double b, double c) { return VARIATE_EXACT(fma)(a, b, c); }

VARIATE_INLINE float Abs(float x) { return VARIATE_EXACT(fabsf)(x); }
VARIATE_INLINE double Abs(double x) { return VARIATE_EXACT(fabs)(x); }

VARIATE_INLINE float Floor(float x) { return VARIATE_EXACT(floorf)(x); }
VARIATE_INLINE double Floor(double x) { return VARIATE_EXACT(floor)(x); }

VARIATE_INLINE float Ceil(float x) { return VARIATE_EXACT(ceilf)(x); }
VARIATE_INLINE double Ceil(double x) { return VARIATE_EXACT(ceil)(x); }

VARIATE_INLINE float Trunc(float x) { return VARIATE_EXACT(truncf)(x); }
VARIATE_INLINE double Trunc(double x) { return VARIATE_EXACT(trunc)(x); }

VARIATE_INLINE float Sqrt(float x) { return VARIATE_EXACT(sqrtf)(x); }
VARIATE_INLINE double Sqrt(double x) { return VARIATE_EXACT(sqrt)(x); }

#undef VARIATE_EXACT

// The same bits as `Sqrt`, for x from 2^-100 as a float and 2^-960 as a double, up to the largest
// finite number. On a GPU it is the compiler's own sequence without the branch for other arguments.
template <typename V>
VARIATE_INLINE V ModerateSqrt(V x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(V) == 4) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    const float root = Mul(x, inverse);
    return Fma(Fma(-root, root, x), Mul(inverse, 0.5f), root);
  } else {
    double rough;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
    const double error = Fma(x, -Mul(rough, rough), 1.0);
    const double inverse = Fma(Fma(error, 0.375, 0.5), Mul(rough, error), rough);
    const double root = Mul(x, inverse);
    return Fma(Fma(-root, root, x), Mul(inverse, 0.5), root);
  }
#else
  return Sqrt(x);
#endif
}

// The same for 1 / x, where a float lies from 2^-100 to 2^100.
template <Real T>
VARIATE_INLINE T ModerateInverse(T x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == 4) {
    float rough;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
    return Fma(rough, -Fma(x, rough, -1.0f), rough);
  }
#endif
  return 1 / x;
}

// The neighbours of a finite number.
template <Real T>
VARIATE_INLINE T NextUp(T x) {
  return BitCast<T>(x < 0 ? BitCast<UintOf<T>>(x) - 1 : BitCast<UintOf<T>>(Abs(x)) + 1);
}
template <Real T>
VARIATE_INLINE T NextDown(T x) {
  return -NextUp(-x);
}

// Some number for 0.
VARIATE_INLINE uint32_t LeadingZeros(uint32_t x) {
#ifdef __CUDA_ARCH__
  uint32_t zeros;
  asm("bfind.shiftamt.u32 %0, %1;" : "=r"(zeros) : "r"(x));
  return zeros;
#else
  return __builtin_clz(x | 1);
#endif
}

// (word & kKeep) | kSet, in one instruction. W is a word or a vector of words.
template <uint32_t kKeep, uint32_t kSet, typename W>
VARIATE_INLINE W KeepAndSet(W word) {
#ifdef __CUDA_ARCH__
  asm("lop3.b32 %0, %0, %1, %2, 0xEA;" : "+r"(word) : "n"(kKeep), "n"(kSet));
  return word;
#else
  return (word & kKeep) | kSet;
#endif
}

// The double in [1, 2) whose fraction is the lowest 52 bits.
template <typename U>
VARIATE_INLINE Like<double, U> FromOneToTwo(U bits) {
#ifdef __CUDA_ARCH__
  return __hiloint2double(KeepAndSet<0xFFFFF, 0x3FF00000>(static_cast<uint32_t>(bits >> 32)),
                          static_cast<uint32_t>(bits));
#else
  return BitCast<double>((bits & Format<double>::kFractionMask) | BitCast<uint64_t>(1.0));
#endif
}

template <Scalar T>
VARIATE_INLINE T Select(bool condition, T yes, T no) {
  return condition ? yes : no;
}

// Both return `b` if either operand is NaN.
template <Scalar T>
VARIATE_INLINE T Min(T a, T b) {
  return a < b ? a : b;
}
template <Scalar T>
VARIATE_INLINE T Max(T a, T b) {
  return a > b ? a : b;
}

// `Max` in one instruction, for floats that are not NaN and where either zero will do.
template <typename V>
VARIATE_INLINE V Larger(V a, V b) {
#ifdef __CUDA_ARCH__
  return fmaxf(a, b);
#else
  return Max(a, b);
#endif
}

template <typename V>
struct WideProduct {
  V high;
  V low;
};

VARIATE_INLINE constexpr WideProduct<uint32_t> MulWide(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  // Compiles to one instruction, where the form below takes two.
  if (!__builtin_is_constant_evaluated()) return {__umulhi(a, b), a * b};
#endif
  const uint64_t product = uint64_t{a} * b;
  return {static_cast<uint32_t>(product >> 32), static_cast<uint32_t>(product)};
}

VARIATE_INLINE WideProduct<uint64_t> MulWide(uint64_t a, uint64_t b) {
#ifdef __CUDA_ARCH__
  return {__umul64hi(a, b), a * b};
#else
  return {static_cast<uint64_t>(static_cast<__uint128_t>(a) * b >> 64), a * b};
#endif
}

// Turns a comparison into flags, one for each lane, which `Both` combines whatever the widths of
// the values compared.
VARIATE_INLINE bool Holds(bool condition) { return condition; }
VARIATE_INLINE bool Both(bool a, bool b) { return a && b; }

// first + x * (second + x * (...)).
template <typename V, typename Coefficient, typename... Rest>
VARIATE_INLINE V Horner(V x, Coefficient first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return V(first);
  } else {
    return Fma(Horner(x, rest...), x, V(first));
  }
}

}  // namespace variate

#endif  // VARIATE_MATH_LANES_H_
