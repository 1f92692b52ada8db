// The exact distribution functions, for plots, `variate check` and the statistical tests. They
// share no code with the samplers.
#ifndef VARIATE_CLIENT_EXACT_PROBABILITY_H_
#define VARIATE_CLIENT_EXACT_PROBABILITY_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "variate/dtype.h"

namespace variate::exact {

// Parameters that the server accepts, with the defaults filled in. A bool is 0 or 1.
struct Parameters {
  long double operator[](const std::string& name) const { return lists.at(name).at(0); }

  Dtype dtype = Dtype::kFloat64;
  // A number is a list of one.
  std::map<std::string, std::vector<long double>> lists = {};
  // Whether a float32 `uniform` may round up to `high`, as those of XORWOW and of cuRAND do.
  bool reaches_high = false;
};

// P(X < x), or NaN where it cannot be computed.
using Below = std::function<long double(long double x)>;

// In real arithmetic. Empty for a distribution that is unknown, or whose samples are vectors.
Below ProbabilityBelow(std::string_view distribution, Parameters parameters);

// The same for X rounded to the dtype.
Below Rounded(Below below, Dtype dtype);

// P(X <= x), for a value of the dtype. `below` is `Rounded` to it.
long double AtMost(const Below& below, Dtype dtype, long double x);

using Functions = std::map<std::string_view, long double (*)(const Parameters&, long double x)>;

Functions ContinuousFunctions();
// These are given whole numbers only.
Functions DiscreteFunctions();

}  // namespace variate::exact

#endif  // VARIATE_CLIENT_EXACT_PROBABILITY_H_
