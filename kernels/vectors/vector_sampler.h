// Any sampler whose sample is a vector, or an element of an array.
#ifndef VARIATE_KERNELS_VECTORS_VECTOR_SAMPLER_H_
#define VARIATE_KERNELS_VECTORS_VECTOR_SAMPLER_H_

#include <variant>

#include "kernels/vectors/item_samplers.h"
#include "kernels/vectors/row_samplers.h"

namespace variate::vectors {

struct VectorSampler {
  // A copy that reads its table from `table`.
  VectorSampler Over(const void* table) const {
    VectorSampler copy = *this;
    std::visit(
        [&](auto& sampler) {
          if constexpr (requires { sampler.table; }) {
            sampler.table = static_cast<decltype(sampler.table)>(table);
          } else if constexpr (requires { sampler.picker; }) {
            sampler.picker.weighted.cells = static_cast<const uint32_t*>(table);
          }
        },
        copy.any);
    return copy;
  }

  uint32_t size() const {
    return std::visit([](const auto& sampler) { return sampler.size; }, any);
  }

  std::variant<Dirichlet<float>, Dirichlet<double>, MultivariateNormal<float>,
               MultivariateNormal<double>, Multinomial, MultivariateHypergeometric, Tally, Picks,
               LonePick, Subset, Order, Race>
      any;
};

}  // namespace variate::vectors

#endif  // VARIATE_KERNELS_VECTORS_VECTOR_SAMPLER_H_
