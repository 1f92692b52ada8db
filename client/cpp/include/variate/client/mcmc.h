// Models and their posteriors. docs/mcmc.md defines the language, the settings and the results.
#ifndef VARIATE_CLIENT_MCMC_H_
#define VARIATE_CLIENT_MCMC_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "variate/client/array.h"
#include "variate/client/range.h"
#include "variate/v1/mcmc.pb.h"

namespace variate::client {

// Gives one of a model's inputs its values, in row-major order. The default shape has one axis.
// Data of any size will do: the client stores on the server, during a call, what does not fit a
// request.
void SetData(v1::Model& model, std::string_view name, std::span<const double> values,
             const Shape& shape = {});

struct Posterior {
  // Null if there is none of that name.
  const v1::Marginal* Find(std::string_view name) const;

  VersionedAddress address;
  // Look at `converged` before anything else.
  v1::Diagnostics diagnostics;
  std::vector<v1::Field> fields;
  std::vector<v1::Marginal> marginals;
  // Those that were asked for: by chain, then draw, then marginal.
  std::vector<double> draws;
};

}  // namespace variate::client

#endif  // VARIATE_CLIENT_MCMC_H_
