// What lets one source compile for the host and for CUDA.
#ifndef VARIATE_PORTABILITY_H_
#define VARIATE_PORTABILITY_H_

#include <cstdint>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Variate's values need IEEE 754 arithmetic: compile without -ffast-math."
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

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

}  // namespace variate

#endif  // VARIATE_PORTABILITY_H_
