// Powers with the same bits on every device.
#ifndef VARIATE_MATH_POW_H_
#define VARIATE_MATH_POW_H_

#include "variate/math/exact.h"
#include "variate/math/exponentials.h"
#include "variate/math/lanes.h"
#include "variate/math/logarithms.h"

namespace variate {

// x^y, of any floats or doubles, with the special cases of C's `pow`. Error: under 1 ulp.
// x^2 is the rounded product, and a whole power that the type holds, such as 10^3, is exact.
template <typename V>
VARIATE_INLINE V Pow(V x, V y) {
  using T = Element<V>;
  using F = Format<T>;
  // Past this, the exponential is zero or infinite.
  constexpr T kReach = F::kBias;
  const V size = Abs(x);
  const Twofold<V> log = TwofoldLog(size);
  const V log_high =
      Select(size == V(T{0}), V(-F::kInfinity), Select(size < V(F::kInfinity), log.high, size));
  // An infinite y acts as the largest finite one, which is even, and times log(1) is zero.
  const V power = WithinReach(y, F::kMax);
  const Twofold<V> product = TwofoldProduct(power, log_high);
  const V low = Select(Abs(product.high) < V(kReach), Fma(power, log.low, product.low), V(T{0}));
  const ExpReduction<V> reduced(Twofold<V>{WithinReach(product.high, kReach), low});
  const V magnitude = TimesPowerOfTwo(reduced.NearOne(), reduced.whole);

  const V half = Mul(Abs(power), V(T{0.5}));
  const V with_sign = Select(half - Floor(half) == V(T{0.5}), TimesSignOf(magnitude, x), magnitude);
  const V of_negative = Select(x == V(-F::kInfinity), magnitude, V(BitCast<T>(F::kNanBits)));
  const V general = Select(Floor(y) == y, with_sign, Select(x < V(T{0}), of_negative, magnitude));
  return Select(y == V(T{2}), Mul(x, x),
                Select(y == V(T{0}), V(T{1}), Select(x == V(T{1}), x, general)));
}

}  // namespace variate

#endif  // VARIATE_MATH_POW_H_
