"""NumPy's methods for the distributions of one number."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from variate import _rescaling
from variate._jobs import Jobs, Recipe, Size, shape_of
from variate.arrays import Array
from variate.sources import PARAMETERS, Distribution

_F8, _I8 = np.dtype(np.float64), np.dtype(np.int64)


class _Momentary(Distribution):
    """Serves one call, within which its arrays do not change."""

    _copies = False


def known(
    name: str, dtype: DTypeLike, shape: tuple[int, ...] = (), /, **given: Any
) -> Distribution:
    """Make a distribution whose samples' type and shape the server need not be asked for."""
    source = _Momentary(name, dtype=dtype, **given)
    source._layout = np.dtype((dtype, shape))
    return source


def truncated(value: Any) -> Any:
    """Read a count as NumPy does: it cuts the fraction off a Python number, and not an array's."""
    return value if isinstance(value, Array | np.ndarray) else np.array(value, np.int64)


def _scalar(name: str, dtype: DTypeLike, *values: Any) -> Distribution:
    return known(name, dtype, **dict(zip(PARAMETERS[name], values, strict=True)))


def _real(name: str, dtype: DTypeLike, *values: Any) -> Distribution:
    if np.dtype(dtype).kind != "f":
        raise TypeError(f"dtype = {np.dtype(dtype)} is not allowed: it must be float32 or float64")
    return _scalar(name, np.dtype(dtype), *values)


def _binomial(n: Any, p: Any) -> Distribution:
    return _scalar("binomial", _I8, truncated(n), p)


def _hypergeometric(*counts: Any) -> Distribution:
    return _scalar("hypergeometric", _I8, *map(truncated, counts))


class Scalars(Jobs):
    """Each method has the signature and the meaning of NumPy's of the same name."""

    def _fill(self, recipe: Recipe, size: Size, out: NDArray[Any]) -> NDArray[Any]:
        """Draw into `out`, which NumPy fills in the order of its memory."""
        shape = np.shape(out)
        if size is not None and shape_of(size) != shape:
            raise ValueError(f"size = {size} is not allowed: it must be the shape of out, {shape}")
        target = out
        if isinstance(out, np.ndarray) and out.flags.fnc and not any(map(np.ndim, recipe[3:])):
            target = out.T
        self._sample(recipe, np.shape(target), target)
        return out

    def _rescaled(self, recipe: Recipe, rule: Callable[..., float | None]) -> Any:
        """Draw without a size. One number comes from the read-ahead, whatever its parameters."""
        seeded = self._seeded
        if seeded is None or seeded.engine != "philox":
            return self._sample(recipe, None)
        number = seeded.next_number(recipe)
        if number is None:
            number = rule(lambda *given: self._sample(recipe[:3] + given, None), *recipe[3:])
        return self._sample(recipe, None) if number is None else number

    def random(
        self, size: Size = None, dtype: DTypeLike = np.float64, out: NDArray[Any] | None = None
    ) -> Any:
        """Draw uniform numbers in [0, 1)."""
        recipe = _real, "random", dtype
        return self._sample(recipe, size) if out is None else self._fill(recipe, size, out)

    def standard_normal(
        self, size: Size = None, dtype: DTypeLike = np.float64, out: NDArray[Any] | None = None
    ) -> Any:
        """Draw normal numbers of mean 0 and standard deviation 1."""
        recipe = _real, "standard_normal", dtype
        return self._sample(recipe, size) if out is None else self._fill(recipe, size, out)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike = np.float64,
        method: str = "zig",
        out: NDArray[Any] | None = None,
    ) -> Any:
        """Draw waiting times of mean 1. Every `method` gives the same values."""
        recipe = _real, "standard_exponential", dtype
        return self._sample(recipe, size) if out is None else self._fill(recipe, size, out)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = np.float64,
        out: NDArray[Any] | None = None,
    ) -> Any:
        """Draw from the gamma distribution with the scale 1."""
        recipe = _real, "standard_gamma", dtype, shape
        return self._sample(recipe, size) if out is None else self._fill(recipe, size, out)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> Any:
        """Draw from the beta distribution with the shapes `a` and `b`."""
        return self._sample((_scalar, "beta", _F8, a, b), size)

    def chisquare(self, df: ArrayLike, size: Size = None) -> Any:
        """Draw from the chi-square distribution with `df` degrees of freedom."""
        return self._sample((_scalar, "chisquare", _F8, df), size)

    def exponential(self, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw waiting times with the mean `scale`."""
        recipe = _scalar, "exponential", _F8, scale
        if size is None:
            return self._rescaled(recipe, _rescaling.exponential)
        return self._sample(recipe, size)

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Size = None) -> Any:
        """Draw from the F distribution."""
        return self._sample((_scalar, "f", _F8, dfnum, dfden), size)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw from the gamma distribution."""
        return self._sample((_scalar, "gamma", _F8, shape, scale), size)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw from the Gumbel distribution of maxima."""
        return self._sample((_scalar, "gumbel", _F8, loc, scale), size)

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw from the double-exponential distribution."""
        return self._sample((_scalar, "laplace", _F8, loc, scale), size)

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw from the logistic distribution."""
        return self._sample((_scalar, "logistic", _F8, loc, scale), size)

    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw numbers whose logarithms are normal with this mean and standard deviation."""
        return self._sample((_scalar, "lognormal", _F8, mean, sigma), size)

    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: Size = None) -> Any:
        """Draw from the chi-square distribution with the noncentrality `nonc`."""
        return self._sample((_scalar, "noncentral_chisquare", _F8, df, nonc), size)

    def noncentral_f(
        self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Size = None
    ) -> Any:
        """Draw from the F distribution with the noncentrality `nonc`."""
        return self._sample((_scalar, "noncentral_f", _F8, dfnum, dfden, nonc), size)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw from the normal distribution with mean `loc` and standard deviation `scale`."""
        recipe = _scalar, "normal", _F8, loc, scale
        if size is None:
            return self._rescaled(recipe, _rescaling.normal)
        return self._sample(recipe, size)

    def pareto(self, a: ArrayLike, size: Size = None) -> Any:
        """Draw from the Pareto II (Lomax) distribution, which starts at 0."""
        return self._sample((_scalar, "pareto", _F8, a), size)

    def power(self, a: ArrayLike, size: Size = None) -> Any:
        """Draw numbers in [0, 1] with the density `a * x**(a - 1)`."""
        return self._sample((_scalar, "power", _F8, a), size)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw from the Rayleigh distribution."""
        return self._sample((_scalar, "rayleigh", _F8, scale), size)

    def standard_cauchy(self, size: Size = None) -> Any:
        """Draw from the Cauchy distribution."""
        return self._sample((_scalar, "standard_cauchy", _F8), size)

    def standard_t(self, df: ArrayLike, size: Size = None) -> Any:
        """Draw from Student's t distribution with `df` degrees of freedom."""
        return self._sample((_scalar, "standard_t", _F8, df), size)

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Size = None
    ) -> Any:
        """Draw from the triangular distribution."""
        return self._sample((_scalar, "triangular", _F8, left, mode, right), size)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw uniform numbers in [low, high)."""
        recipe = _scalar, "uniform", _F8, low, high
        if size is None:
            return self._rescaled(recipe, _rescaling.uniform)
        return self._sample(recipe, size)

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Size = None) -> Any:
        """Draw angles in [-pi, pi] about `mu`, with the concentration `kappa`."""
        return self._sample((_scalar, "vonmises", _F8, mu, kappa), size)

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Size = None) -> Any:
        """Draw from the inverse Gaussian distribution."""
        return self._sample((_scalar, "wald", _F8, mean, scale), size)

    def weibull(self, a: ArrayLike, size: Size = None) -> Any:
        """Draw from the Weibull distribution with the shape `a`."""
        return self._sample((_scalar, "weibull", _F8, a), size)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Any:
        """Draw the successes in `n` trials."""
        return self._sample((_binomial, n, p), size)

    def geometric(self, p: ArrayLike, size: Size = None) -> Any:
        """Draw the trials up to and with the first success."""
        return self._sample((_scalar, "geometric", _I8, p), size)

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Size = None
    ) -> Any:
        """Draw the good items among `nsample` that are taken without replacement."""
        return self._sample((_hypergeometric, ngood, nbad, nsample), size)

    def logseries(self, p: ArrayLike, size: Size = None) -> Any:
        """Draw from the logarithmic series."""
        return self._sample((_scalar, "logseries", _I8, p), size)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Any:
        """Draw the failures before success number `n`."""
        return self._sample((_scalar, "negative_binomial", _I8, n, p), size)

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw counts of events at the rate `lam`."""
        return self._sample((_scalar, "poisson", _I8, lam), size)

    def zipf(self, a: ArrayLike, size: Size = None) -> Any:
        """Draw ranks from the zeta distribution with the exponent `a`."""
        return self._sample((_scalar, "zipf", _I8, a), size)

    def bernoulli(self, p: ArrayLike, size: Size = None) -> Any:
        """Draw 1 with the probability `p`, and else 0. NumPy lacks this."""
        return self._sample((_scalar, "bernoulli", _I8, p), size)

    def erlang(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> Any:
        """Draw sums of `shape` waiting times. NumPy lacks this."""
        return self._sample((_scalar, "erlang", _F8, shape, scale), size)

    def truncated_normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        lower: ArrayLike = -np.inf,
        upper: ArrayLike = np.inf,
        size: Size = None,
    ) -> Any:
        """Draw normal numbers between two bounds, in the values' units. NumPy lacks this."""
        return self._sample((_scalar, "truncated_normal", _F8, loc, scale, lower, upper), size)
