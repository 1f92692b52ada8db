// The tables that stand in for an inversion where its parameters are known in advance.
#ifndef VARIATE_DISTRIBUTIONS_TABLED_INVERSION_H_
#define VARIATE_DISTRIBUTIONS_TABLED_INVERSION_H_

#include "variate/distributions/row_fitter.h"
#include "variate/distributions/strip_cutter.h"

namespace variate::samplers {

template <typename Direct, typename Shape, typename Map = Affine>
using Tabled = Either<sizeof(typename Direct::Value) == 4, QuantileRows<decltype(Direct::quantile)>,
                      Strips<Shape, Map>>;

#ifndef __CUDACC_RTC__
// `shape` and `map` give the distribution that `direct` inverts.
template <typename Direct>
auto WithTable(const Direct& direct, const auto& shape, const auto& map, auto use) {
  if constexpr (sizeof(typename Direct::Value) == 4) {
    return WithRows(direct.quantile, direct, use);
  } else {
    return WithStrips(shape, map, use);
  }
}
#endif

}  // namespace variate::samplers

#endif  // VARIATE_DISTRIBUTIONS_TABLED_INVERSION_H_
