#include "client/exact/probability.h"

#include <cmath>
#include <exception>
#include <limits>
#include <type_traits>
#include <utility>

namespace variate::exact {

Below ProbabilityBelow(std::string_view distribution, Parameters parameters) {
  const bool discrete = DiscreteFunctions().contains(distribution);
  const Functions functions = discrete ? DiscreteFunctions() : ContinuousFunctions();
  const auto found = functions.find(distribution);
  if (found == functions.end()) return nullptr;
  return [=, function = found->second, parameters = std::move(parameters)](long double x) {
    if (std::isinf(x)) return x > 0 ? 1.0L : 0.0L;
    try {
      return function(parameters, discrete ? std::ceil(x) : x);
    } catch (const std::exception&) {
      // Boost gives up on series that converge too slowly.
      return std::numeric_limits<long double>::quiet_NaN();
    }
  };
}

Below Rounded(Below below, Dtype dtype) {
  return VisitDtype(dtype, [&]<typename T>(T) -> Below {
    if constexpr (std::is_integral_v<T>) {
      return below;
    } else {
      return [below](long double x) {
        constexpr T kInfinity = std::numeric_limits<T>::infinity();
        T reached = static_cast<T>(x);
        if (reached < x) reached = std::nextafter(reached, kInfinity);
        return below((static_cast<long double>(reached) + std::nextafter(reached, -kInfinity)) / 2);
      };
    }
  });
}

long double AtMost(const Below& below, Dtype dtype, long double x) {
  return below(IsReal(dtype) ? std::nextafter(x, HUGE_VALL) : x + 1);
}

}  // namespace variate::exact
