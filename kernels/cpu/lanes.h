// The operations of variate/math/lanes.h on Highway's vectors, for the instruction set that this
// file is compiled for.
#ifndef VARIATE_KERNELS_CPU_LANES_H_
#define VARIATE_KERNELS_CPU_LANES_H_

#include <cstdint>
#include <type_traits>

#include "hwy/highway.h"
#include "variate/math/lanes.h"

namespace variate::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Full = hn::ScalableTag<T>;

// Every type has as many lanes as a register has words, so 64-bit types take two registers.
inline constexpr int kLanes = hn::MaxLanes(Full<uint32_t>());

template <typename T>
inline constexpr int kParts = sizeof(T) / 4;

// Returns a `Result` whose part i is `expression`.
#define VARIATE_EACH_PART(Result, expression)    \
  Result result;                                 \
  VARIATE_UNROLL                                 \
  for (int i = 0; i < Result::kPartCount; ++i) { \
    result.part[i] = expression;                 \
  }                                              \
  return result

template <typename Bits>
struct Mask {
  static constexpr int kPartCount = kParts<Bits>;
  hn::Mask<Full<Bits>> part[kPartCount];
};

// Bit i is set where lane i holds.
struct Flags {
  static constexpr uint32_t kAll = (1u << kLanes) - 1;
  uint32_t bits;
};

template <typename T>
struct Lanes {
  static constexpr int kPartCount = kParts<T>;
  static constexpr int kPartLanes = kLanes / kPartCount;
  using M = Mask<UintOf<T>>;

  Lanes() = default;
  // Implicit, so that a constant can stand beside a vector as it does beside a scalar.
  VARIATE_INLINE Lanes(T value) {  // NOLINT(google-explicit-constructor)
    for (auto& each : part) each = hn::Set(Full<T>(), value);
  }

  VARIATE_INLINE static Lanes Load(const T* from) {
    VARIATE_EACH_PART(Lanes, hn::LoadU(Full<T>(), from + i * kPartLanes));
  }
  VARIATE_INLINE void Store(T* to) const {
    VARIATE_UNROLL
    for (int i = 0; i < kPartCount; ++i) hn::StoreU(part[i], Full<T>(), to + i * kPartLanes);
  }

#define VARIATE_BINARY(name, operation)                            \
  VARIATE_INLINE friend Lanes name(Lanes a, Lanes b) {             \
    VARIATE_EACH_PART(Lanes, hn::operation(a.part[i], b.part[i])); \
  }
  VARIATE_BINARY(operator+, Add)
  VARIATE_BINARY(operator-, Sub)
  VARIATE_BINARY(operator/, Div)
  VARIATE_BINARY(operator&, And)
  VARIATE_BINARY(operator|, Or)
  VARIATE_BINARY(operator^, Xor)
  VARIATE_BINARY(operator<<, Shl)
  VARIATE_BINARY(operator>>, Shr)
  // The build turns contraction off.
  VARIATE_BINARY(Mul, Mul)
#undef VARIATE_BINARY

#define VARIATE_UNARY(name, operation) \
  VARIATE_INLINE friend Lanes name(Lanes a) { VARIATE_EACH_PART(Lanes, hn::operation(a.part[i])); }
  VARIATE_UNARY(operator-, Neg)
  VARIATE_UNARY(operator~, Not)
  VARIATE_UNARY(Abs, Abs)
  VARIATE_UNARY(Floor, Floor)
  VARIATE_UNARY(Ceil, Ceil)
  VARIATE_UNARY(Trunc, Trunc)
  VARIATE_UNARY(Sqrt, Sqrt)
  VARIATE_UNARY(LeadingZeros, LeadingZeroCount)
#undef VARIATE_UNARY

#define VARIATE_COMPARISON(name, operation)                                                       \
  VARIATE_INLINE friend M name(Lanes a, Lanes b) {                                                \
    VARIATE_EACH_PART(M, hn::RebindMask(Full<UintOf<T>>(), hn::operation(a.part[i], b.part[i]))); \
  }
  VARIATE_COMPARISON(operator==, Eq)
  VARIATE_COMPARISON(operator<, Lt)
  VARIATE_COMPARISON(operator>, Gt)
  VARIATE_COMPARISON(operator>=, Ge)
  VARIATE_COMPARISON(operator<=, Le)
#undef VARIATE_COMPARISON
  // Highway's `Ne` leaves the answer for NaNs to the instruction set.
  VARIATE_INLINE friend M operator!=(Lanes a, Lanes b) {
    VARIATE_EACH_PART(M, hn::Not((a == b).part[i]));
  }

  VARIATE_INLINE friend Lanes operator<<(Lanes a, int bits) {
    VARIATE_EACH_PART(Lanes, hn::ShiftLeftSame(a.part[i], bits));
  }
  VARIATE_INLINE friend Lanes operator>>(Lanes a, int bits) {
    VARIATE_EACH_PART(Lanes, hn::ShiftRightSame(a.part[i], bits));
  }

  VARIATE_INLINE friend Lanes Select(M condition, Lanes yes, Lanes no) {
    VARIATE_EACH_PART(Lanes, hn::IfThenElse(hn::RebindMask(Full<T>(), condition.part[i]),
                                            yes.part[i], no.part[i]));
  }

  // x86 treats NaNs and zeros as the scalar forms do. Other processors' instructions differ.
  static constexpr bool kNativeExtremes = HWY_ARCH_X86 || std::is_integral_v<T>;
  VARIATE_INLINE friend Lanes Min(Lanes a, Lanes b) {
    if constexpr (!kNativeExtremes) return Select(a < b, a, b);
    VARIATE_EACH_PART(Lanes, hn::Min(a.part[i], b.part[i]));
  }
  VARIATE_INLINE friend Lanes Max(Lanes a, Lanes b) {
    if constexpr (!kNativeExtremes) return Select(a > b, a, b);
    VARIATE_EACH_PART(Lanes, hn::Max(a.part[i], b.part[i]));
  }

#if HWY_NATIVE_FMA
  VARIATE_INLINE friend Lanes Fma(Lanes a, Lanes b, Lanes c) {
    VARIATE_EACH_PART(Lanes, hn::MulAdd(a.part[i], b.part[i], c.part[i]));
  }
#else
  // Highway would round twice. Each lane is a call anyway, and inlining them all is slow to
  // compile.
  __attribute__((noinline)) friend Lanes Fma(Lanes a, Lanes b, Lanes c) {
    T x[kLanes], y[kLanes], z[kLanes];
    a.Store(x), b.Store(y), c.Store(z);
    for (int i = 0; i < kLanes; ++i) x[i] = variate::Fma(x[i], y[i], z[i]);
    return Load(x);
  }
#endif

  VARIATE_INLINE static Lanes MulHigh(Lanes a, Lanes b) {
    VARIATE_EACH_PART(Lanes, hn::MulHigh(a.part[i], b.part[i]));
  }
  VARIATE_INLINE friend WideProduct<Lanes> MulWide(Lanes a, Lanes b) {
    return {MulHigh(a, b), Mul(a, b)};
  }

  hn::Vec<Full<T>> part[kPartCount];
};

template <typename To, typename From>
  requires(sizeof(To) == sizeof(From))
VARIATE_INLINE Lanes<To> BitCast(Lanes<From> from) {
  VARIATE_EACH_PART(Lanes<To>, hn::BitCast(Full<To>(), from.part[i]));
}

template <typename To, typename From>
VARIATE_INLINE Lanes<To> Convert(Lanes<From> from) {
  const Full<To> to;
  if constexpr (sizeof(To) > sizeof(From)) {
    VARIATE_EACH_PART(Lanes<To>, i == 0 ? hn::PromoteLowerTo(to, from.part[0])
                                        : hn::PromoteUpperTo(to, from.part[0]));
  } else if constexpr (sizeof(To) < sizeof(From) && std::is_integral_v<From>) {
    VARIATE_EACH_PART(Lanes<To>, hn::OrderedTruncate2To(to, from.part[0], from.part[1]));
  } else if constexpr (sizeof(To) < sizeof(From)) {
    const hn::Half<Full<To>> half;
    VARIATE_EACH_PART(Lanes<To>, hn::Combine(to, hn::DemoteTo(half, from.part[1]),
                                             hn::DemoteTo(half, from.part[0])));
  } else if constexpr (std::is_integral_v<To> == std::is_integral_v<From>) {
    return BitCast<To>(from);
  } else {
    VARIATE_EACH_PART(Lanes<To>, hn::ConvertTo(to, from.part[i]));
  }
}

template <typename T>
VARIATE_INLINE Lanes<T> Gather(const T* table, Lanes<uint32_t> index) {
  const Lanes<IntOf<T>> wide = BitCast<IntOf<T>>(Convert<UintOf<T>>(index));
  VARIATE_EACH_PART(Lanes<T>, hn::GatherIndex(Full<T>(), table, wide.part[i]));
}

#undef VARIATE_EACH_PART

template <typename Bits>
VARIATE_INLINE Flags Holds(Mask<Bits> mask) {
  uint64_t bits = hn::BitsFromMask(Full<Bits>(), mask.part[0]);
  if constexpr (kParts<Bits> == 2)
    bits |= hn::BitsFromMask(Full<Bits>(), mask.part[1]) << kLanes / 2;
  return {static_cast<uint32_t>(bits)};
}

VARIATE_INLINE Flags Both(Flags a, Flags b) { return {a.bits & b.bits}; }

}  // namespace variate::cpu::HWY_NAMESPACE

template <typename T>
struct variate::LaneTraits<variate::cpu::HWY_NAMESPACE::Lanes<T>> {
  using Element = T;
  template <typename U>
  using Like = cpu::HWY_NAMESPACE::Lanes<U>;
  using Flags = cpu::HWY_NAMESPACE::Flags;
  static constexpr Flags kAllHold = {Flags::kAll};
};

#endif  // VARIATE_KERNELS_CPU_LANES_H_
