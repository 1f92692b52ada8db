// Boost.Math's special functions, compiled once, and extended to the largest parameters.
#ifndef VARIATE_CLIENT_EXACT_SPECIAL_FUNCTIONS_H_
#define VARIATE_CLIENT_EXACT_SPECIAL_FUNCTIONS_H_

namespace variate::exact {

// Each is P(X < x), for any finite x.
long double NormalBelow(long double x);
long double GammaBelow(long double shape, long double x);
// `rest` is 1 - x, which has digits that x lacks near 1.
long double BetaBelow(long double a, long double b, long double x, long double rest);

// Edgeworth's series, for X of mean 0 and variance 1. Its error is about the skewness squared.
long double NearlyNormalBelow(long double x, long double skewness);

}  // namespace variate::exact

#endif  // VARIATE_CLIENT_EXACT_SPECIAL_FUNCTIONS_H_
