// The choice of sampler for the quantiles that are roots.
#ifndef VARIATE_DISTRIBUTIONS_ROOT_INVERSION_H_
#define VARIATE_DISTRIBUTIONS_ROOT_INVERSION_H_

#include "variate/distributions/inversion.h"
#include "variate/distributions/narrowed.h"
#include "variate/math/root.h"

namespace variate {

// A root of a low order magnifies the rounding of its argument, so a float takes it as a double.
template <typename T, template <typename> typename Quantile>
struct RootInversion {
  using Plain = samplers::Inversion<T, Quantile<T>>;
  using Wide = samplers::Inversion<double, Quantile<double>>;
  using Steep = samplers::InDoubles<T, Wide>;

  VARIATE_INLINE static Plain PlainOf(double order) { return {{RootOrder<T>::Of(order)}}; }

  VARIATE_CALLS_BACK
  template <typename Use>
  VARIATE_INLINE static auto WithSampler(double order, Use use) {
    if constexpr (sizeof(T) == 4) {
      if (Abs(order) < 0.5) return use(Steep{Wide{{RootOrder<double>::Of(order)}}});
    }
    return use(PlainOf(order));
  }
};

}  // namespace variate

#endif  // VARIATE_DISTRIBUTIONS_ROOT_INVERSION_H_
