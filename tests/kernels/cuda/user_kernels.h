// Kernels such as a user would write, on cuRAND and on the header library.
#ifndef VARIATE_TESTS_KERNELS_CUDA_USER_KERNELS_H_
#define VARIATE_TESTS_KERNELS_CUDA_USER_KERNELS_H_

#include <span>

#include "variate/address.h"
#include "variate/math/exp.h"
#include "variate/math/log.h"
#include "variate/math/sincos.h"

namespace variate {

template <typename T>
struct MathResults {
  T x, log, log1p, exp, sin, cos, root, inverse;
};

template <typename T>
VARIATE_INLINE MathResults<T> Evaluate(T x) {
  constexpr T kLeast = sizeof(T) == 4 ? 0x1p-100 : 0x1p-960;
  const T root = ModerateSqrt(Min(Max(Abs(x), kLeast), T{Format<T>::kMax}));
  const T inverse = ModerateInverse(Min(Max(Abs(x), T{0x1p-100}), T{0x1p100}));
  return {x, Log(x), Log1p(x), Exp(x), SinCosPi(x).sin, SinCosPi(x).cos, root, inverse};
}

// These take pinned memory, wait for their kernel and return whether it ran.
bool DrawWithCurand(const Address& address, std::span<uint32_t> words);
// Evaluates each element's `x`.
bool EvaluateOnGpu(std::span<MathResults<float>> narrow, std::span<MathResults<double>> wide);
// Spoils the process's CUDA context.
bool Trap();

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_CUDA_USER_KERNELS_H_
