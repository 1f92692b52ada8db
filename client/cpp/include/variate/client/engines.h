// Sources that use their engine in another way. docs/engines.md says which can.
#ifndef VARIATE_CLIENT_ENGINES_H_
#define VARIATE_CLIENT_ENGINES_H_

#include <cstdint>
#include <utility>

#include "variate/client/source.h"

namespace variate::client {

// A distribution or a program whose draws invert their distribution functions.
inline Source ByInversion(const Source& source) {
  if (!source.status().ok()) return source;
  v1::Source message = source.message();
  message.set_inversion(true);
  return Source(std::move(message));
}

// For a Sobol engine: a sample is a point, with the distribution in each of its dimensions.
inline Source Points(const Source& distribution, uint32_t dimensions) {
  if (!distribution.status().ok()) return distribution;
  v1::Source message = distribution.message();
  message.set_dimensions(dimensions);
  return Source(std::move(message));
}

}  // namespace variate::client

#endif  // VARIATE_CLIENT_ENGINES_H_
