// What lets one source compile for the host and for CUDA.
#ifndef VARIATE_PORTABILITY_H_
#define VARIATE_PORTABILITY_H_

#if __cplusplus < 202002L
#error "Variate's headers need C++20: compile with -std=c++20."
#endif

#if defined(__FAST_MATH__) || (defined(__USE_FAST_MATH__) && __USE_FAST_MATH__) || \
    (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Variate's values need IEEE 754 arithmetic: compile without fast math."
#endif

// NVRTC has no standard headers.
#ifndef __CUDACC_RTC__
#include <cstdint>
#include <cstring>
#endif

#ifdef __CUDACC__
#define VARIATE_INLINE __host__ __device__ __forceinline__
#define VARIATE_OUTLINE [[maybe_unused]] static __host__ __device__ __noinline__
#else
// Always inlined, so that code compiled for a wider instruction set leaves no copy that the linker
// could pick for a narrower one.
#define VARIATE_INLINE inline __attribute__((always_inline))
// For rare paths. Internal linkage serves the same end.
#define VARIATE_OUTLINE [[maybe_unused]] static __attribute__((noinline))
#endif

// Precedes a template that calls a function which it is given, so that the host may give it one
// that only the host can run.
#ifdef __CUDACC__
#define VARIATE_CALLS_BACK _Pragma("nv_exec_check_disable")
#else
#define VARIATE_CALLS_BACK
#endif

// Unrolls the next loop fully, which keeps small arrays in registers.
#ifdef __CUDA_ARCH__
#define VARIATE_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define VARIATE_UNROLL
#else
#define VARIATE_UNROLL _Pragma("GCC unroll 32")
#endif

// Defines `const Type* Name()`, which returns the given values on the host and on the device.
#define VARIATE_TABLE(Type, Name, ...)                                 \
  alignas(64) inline constexpr Type k##Name##OnHost[] = {__VA_ARGS__}; \
  VARIATE_INLINE const Type* Name() { VARIATE_RETURN_TABLE(Type, Name, __VA_ARGS__); }
#ifdef __CUDA_ARCH__
#define VARIATE_RETURN_TABLE(Type, Name, ...)                  \
  alignas(64) static constexpr Type kValues[] = {__VA_ARGS__}; \
  return kValues
#else
#define VARIATE_RETURN_TABLE(Type, Name, ...) return k##Name##OnHost
#endif

namespace variate {

using int32_t = int;
using uint32_t = unsigned;
#ifdef __CUDACC_RTC__
using int64_t = long;
using uint64_t = unsigned long;
#else
using std::int64_t;
using std::uint64_t;
#endif

template <typename A, typename B>
inline constexpr bool kSame = false;
template <typename A>
inline constexpr bool kSame<A, A> = true;

template <bool kCondition, typename Yes, typename No>
struct Choice {
  using Type = Yes;
};
template <typename Yes, typename No>
struct Choice<false, Yes, No> {
  using Type = No;
};
template <bool kCondition, typename Yes, typename No>
using Either = typename Choice<kCondition, Yes, No>::Type;

template <typename T>
concept Real = kSame<T, float> || kSame<T, double>;
template <typename T>
concept Signed = kSame<T, int> || kSame<T, long> || kSame<T, long long>;
template <typename T>
concept Unsigned = kSame<T, unsigned> || kSame<T, unsigned long> || kSame<T, unsigned long long>;
template <typename T>
concept Integer = Signed<T> || Unsigned<T>;
template <typename T>
concept Scalar = Real<T> || Integer<T> || kSame<T, bool>;

}  // namespace variate

#endif  // VARIATE_PORTABILITY_H_
