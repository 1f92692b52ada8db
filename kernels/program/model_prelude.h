// The transforms and log densities that stand before every model, in the language itself.
#ifndef VARIATE_KERNELS_PROGRAM_MODEL_PRELUDE_H_
#define VARIATE_KERNELS_PROGRAM_MODEL_PRELUDE_H_

#include <string_view>

namespace variate::program {

// `real` stands for the type of the model's unknowns, and `__natural` for whether a point holds
// their own values. The first input is the point, and the first output its log density. Models
// cannot use names that start with two underscores.
inline constexpr std::string_view kTransforms = R"(
input real __point[];
output real __total;
const real __no_low = -inf, __no_high = inf, __no_start = nan;

void __add(real term) { __total += term; }

// As a term, it keeps a test that no data row changes out of the loop over the rows.
real __unless(bool holds) { return holds ? real(0) : real(-inf); }

// A number within bounds, with the Jacobian's term. The point 0 gives `start`, unless that is NaN.
real __bounded(int at, bool has_low, real low, real high, real start) {
  const real u = __point[at];
  real x;
  if (__natural) {
    x = u;
    __add(__unless(u >= low && u <= high));
  } else if (has_low && high != inf) {
    const real v = u + (isnan(start) ? real(0) : log((start - low) / (high - start)));
    const real odds = exp(-abs(v));
    const real gap = (high - low) * (odds / (1 + odds));
    x = v < 0 ? low + gap : high - gap;
    __add(log(high - low) - abs(v) - 2 * log(1 + odds));
  } else if (has_low || high != inf) {
    const real v = u + (isnan(start) ? real(0) : log(has_low ? start - low : high - start));
    x = has_low ? low + exp(v) : high - exp(v);
    __add(v);
  } else {
    x = u + (isnan(start) ? real(0) : start);
  }
  return x;
}

void __free0(real& x, int at, real low, real high, real start) {
  x = __bounded(at, low != -inf, low, high, start);
}
void __free1(real x[], int at, real low, real high, real start) {
  for (int i = 0; i < len(x); ++i) __free0(x[i], at + i, low, high, start);
}
void __free2(real x[][], int at, real low, real high, real start) {
  for (int i = 0; i < len(x); ++i) __free1(x[i], at + i * int(len(x, 1)), low, high, start);
}

void __ordered1(real x[], int at, real low, real high, real start) {
  real last = __bounded(at, low != -inf, low, high, start);
  x[0] = last;
  for (int i = 1; i < len(x); ++i) {
    last = __bounded(at + i, true, last, high, start);
    x[i] = last;
  }
}
void __ordered2(real x[][], int at, real low, real high, real start) {
  for (int i = 0; i < len(x); ++i) __ordered1(x[i], at + i * int(len(x, 1)), low, high, start);
}

// A softmax. The one direction that it ignores is given a standard normal.
void __simplex1(real x[], int at, real low, real high, real start) {
  real sum = 0;
  for (int i = 0; i < len(x); ++i) sum += __natural ? __point[at + i] : exp(__point[at + i]);
  __add(__natural ? __unless(abs(sum - 1) < 1e-5) : -0.5 * log(sum) * log(sum));
  for (int i = 0; i < len(x); ++i) {
    const real u = __point[at + i];
    x[i] = __natural ? u : exp(u) / sum;
    __add(__natural ? __unless(u >= 0) : u - log(sum));
  }
}
void __simplex2(real x[][], int at, real low, real high, real start) {
  for (int i = 0; i < len(x); ++i) __simplex1(x[i], at + i * int(len(x, 1)), low, high, start);
}
)";

// The parameters are NumPy's, as those of the draws. A parameter outside its range gives NaN or
// minus infinity.
inline constexpr std::string_view kDensities = R"(
real square(real x) { return x * x; }
real logit(real p) { return log(p / (1 - p)); }
real log_sum_exp(real a, real b) { return max(a, b) + log(1 + exp_gap(a, b)); }
real log1p_exp(real x) { return (x < 0 ? real(0) : x) + log1p(exp(x < 0 ? x : -x)); }
real inv_logit(real x) {
  const real odds = exp(x < 0 ? x : -x);
  return (x < 0 ? odds : real(1)) / (1 + odds);
}
real log_mix(real p, real a, real b) { return log_sum_exp(log(p) + a, log1p(-p) + b); }
real dot(real a[], real b[]) {
  assert(len(a) == len(b));
  real sum = 0;
  for (int i = 0; i < len(a); ++i) sum += a[i] * b[i];
  return sum;
}

// Zero times an infinite logarithm is zero.
real __times(real count, real logarithm) { return count == 0 ? real(0) : count * logarithm; }
// For what is refused anyway unless it is positive. Its derivative needs no reflection.
real __lgamma(real x) { return lgamma(abs(x)); }
// The same as __times(exponent, log(abs(x))), but the logarithms of data are summed only once.
real __power(real x, real exponent) {
  const real at_zero = exponent == 0 ? real(0) : exponent > 0 ? real(-inf) : real(inf);
  return exponent * log(x == 0 ? 1 : abs(x)) + (x == 0 ? at_zero : real(0));
}
// What Stirling's formula leaves of lgamma(x), from 30 on.
real __stirling(real x) {
  const real inverse = 1 / x, second = inverse * inverse;
  return inverse * (real(1) / 12 - second * (real(1) / 360 - second * (real(1) / 1260)));
}
// lgamma(n + y) - lgamma(n) - y log(n), which a large n would otherwise leave no digits.
real __rising(real n, real y) {
  real result;
  if (n < 30) {
    result = __lgamma(n + y) - __lgamma(n) - y * log(n);
  } else {
    result = (n + y - 0.5) * log1p(y / n) - y + __stirling(n + y) - __stirling(n);
  }
  return result;
}
real __counts(real y) { return __unless(y >= 0 && y == floor(y)); }
real __choose(real n, real k) {
  return __lgamma(n + 1) - __lgamma(k + 1) - __lgamma(n - k + 1) + __counts(k) +
         __unless(k <= n);
}
real __probability(real p) { return __unless(p >= 0 && p <= 1); }

real normal_lpdf(real y, real loc, real scale) {
  return -0.5 * square((y - loc) / scale) - (log(scale) + 0.5 * log(2 * pi));
}
real uniform_lpdf(real y, real low, real high) {
  return __unless(y >= low && y <= high) - log(high - low);
}
real exponential_lpdf(real y, real scale) { return __unless(y >= 0) - y / scale - log(scale); }
real student_t_lpdf(real y, real df, real loc, real scale) {
  // Beyond this, rounding would change the density more than the degrees do.
  const real nu = min(df, real(1) + real(0x1p-30) == 1 ? real(1e3) : real(1e8));
  const real power = 0.5 * (nu + 1);
  return __lgamma(power) - __lgamma(0.5 * nu) - 0.5 * log(pi * nu) - log(scale) -
         power * log(1 + square((y - loc) / scale) / nu);
}
real cauchy_lpdf(real y, real loc, real scale) {
  return -log(pi * scale) - log(1 + square((y - loc) / scale));
}
real laplace_lpdf(real y, real loc, real scale) { return -abs(y - loc) / scale - log(2 * scale); }
real logistic_lpdf(real y, real loc, real scale) {
  const real z = abs(y - loc) / scale;
  return -z - 2 * log(1 + exp(-z)) - log(scale);
}
real lognormal_lpdf(real y, real mean, real sigma) {
  const real x = log(y > 0 ? y : 1);
  return normal_lpdf(x, mean, sigma) - x + __unless(y > 0);
}
real gamma_lpdf(real y, real shape, real scale) {
  return __power(y, shape - 1) - y / scale + __unless(y >= 0) +
         (__unless(shape > 0) - __lgamma(shape) - shape * log(scale));
}
real erlang_lpdf(real y, real shape, real scale) {
  return gamma_lpdf(y, shape, scale) + __counts(shape);
}
real inverse_gamma_lpdf(real y, real shape, real scale) {
  const real x = y > 0 ? y : 1;
  return -(shape + 1) * log(x) - scale / x + __unless(y > 0) +
         (__unless(shape > 0) + shape * log(scale) - __lgamma(shape));
}
real weibull_lpdf(real y, real shape, real scale) {
  const real x = log(y > 0 ? y : 1) - log(scale);
  return (shape - 1) * x - exp(shape * x) + __unless(y > 0) + (log(shape) - log(scale));
}
real beta_lpdf(real y, real a, real b) {
  return __power(y, a - 1) + __power(1 - y, b - 1) + __probability(y) +
         (__unless(a > 0 && b > 0) + __lgamma(a + b) - __lgamma(a) - __lgamma(b));
}
real dirichlet_lpdf(real y[], real alpha[]) {
  assert(len(y) == len(alpha));
  real sum = 0, terms = 0;
  for (int i = 0; i < len(y); ++i) {
    sum += alpha[i];
    terms += __times(alpha[i] - 1, log(y[i])) - __lgamma(alpha[i]) + __unless(alpha[i] > 0);
  }
  return terms + __lgamma(sum);
}

real bernoulli_lpdf(real y, real p) {
  return log(y == 1 ? p : 1 - p) + __unless(y == 0 || y == 1) + __probability(p);
}
real bernoulli_logit_lpdf(real y, real odds) {
  return __unless(y == 0 || y == 1) - log_sum_exp((1 - 2 * y) * odds, 0);
}
real binomial_lpdf(real y, real n, real p) {
  return __times(y, log(p)) + __times(n - y, log1p(-p)) + __choose(n, y) + __probability(p);
}
real binomial_logit_lpdf(real y, real n, real odds) {
  return -__times(odds < 0 ? y : n - y, abs(odds)) - n * log(1 + exp_gap(odds, 0)) + __choose(n, y);
}
real beta_binomial_lpdf(real y, real n, real a, real b) {
  return __rising(a, y) + __rising(b, n - y) - __rising(a + b, n) + y * log(a / (a + b)) +
         (n - y) * log(b / (a + b)) + __choose(n, y) + __unless(a > 0 && b > 0);
}
real poisson_lpdf(real y, real lam) {
  return __times(y, log(lam)) - lam + (__counts(y) - __lgamma(y + 1)) + __unless(lam >= 0);
}
real poisson_log_lpdf(real y, real log_lam) {
  return __times(y, log_lam) - exp(log_lam) + (__counts(y) - __lgamma(y + 1));
}
real negative_binomial_lpdf(real y, real n, real p) {
  return __rising(n, y) + __times(y, log(n * (1 - p))) + (__counts(y) - __lgamma(y + 1)) +
         (n * log(p) + __unless(n > 0) + __probability(p));
}
real negative_binomial_mean_lpdf(real y, real mean, real n) {
  return __rising(n, y) + __times(y, log(mean)) - (n + y) * log1p(mean / n) +
         (__counts(y) - __lgamma(y + 1)) + __unless(n > 0) + __unless(mean >= 0);
}
real categorical_lpdf(long y, real p[]) { return log(p[y]); }
)";

}  // namespace variate::program

#endif  // VARIATE_KERNELS_PROGRAM_MODEL_PRELUDE_H_
