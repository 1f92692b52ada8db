// Shorthands for tests of the engines.
#ifndef VARIATE_TESTS_KERNELS_ENGINES_FEEDING_H_
#define VARIATE_TESTS_KERNELS_ENGINES_FEEDING_H_

#include <optional>

#include "kernels/job/job.h"

namespace variate {

template <typename Source>
Source On(Engine engine, Source source, std::optional<uint32_t> dimensions = std::nullopt) {
  source.feed = {.engine = engine, .inversion = true, .dimensions = dimensions};
  return source;
}

inline DistributionSource Words() { return {"bits", {}, Dtype::kUint32}; }
inline DistributionSource UnitUniform() { return {"uniform", {{"low", 0.0}, {"high", 1.0}}, {}}; }
inline DistributionSource UnitNormal() { return {"normal", {{"loc", 0.0}, {"scale", 1.0}}, {}}; }

}  // namespace variate

#endif  // VARIATE_TESTS_KERNELS_ENGINES_FEEDING_H_
