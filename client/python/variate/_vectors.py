"""NumPy's methods for the distributions of vectors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from variate._jobs import Jobs, Recipe, Size, itself, shape_of
from variate._positions import SeededPosition
from variate._scalars import known, truncated
from variate.sources import SHORT_LIST, Distribution

# How far NumPy lets a multinomial's probabilities pass 1.
_SUM_TOLERANCE = 1e-12


def with_lists(
    name: str, dtype: Any, shape: tuple[int, ...], lists: dict[str, NDArray[Any]], **numbers: Any
) -> Recipe:
    """Return a recipe that names short lists by their contents, so that they can be read ahead."""
    if any(values.size > SHORT_LIST for values in lists.values()):
        return itself, known(name, dtype, shape, **lists, **numbers)
    contents = tuple((key, values.dtype, values.tobytes()) for key, values in lists.items())
    return _thaw, name, dtype, shape, contents, tuple(numbers.items())


def _thaw(name: str, dtype: Any, shape: Any, contents: Any, numbers: Any) -> Distribution:
    lists = {key: np.frombuffer(data, kind) for key, kind, data in contents}
    return known(name, dtype, shape, **lists, **dict(numbers))


def reals(name: str, values: ArrayLike, axes: int | None = 1) -> NDArray[np.float64]:
    """Read a parameter of so many axes, which the request's flat list would hide."""
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise TypeError(f"{name} must not be complex")
    if axes is not None and array.ndim != axes:
        raise ValueError(f"{name} has the shape {array.shape}: it must be {axes}-dimensional")
    return array.astype(np.float64, copy=False)


def _check_option(name: str, value: str, *allowed: str) -> None:
    if value not in allowed:
        raise ValueError(f"{name} = {value!r} is not allowed: it must be one of {allowed}")


class Vectors(Jobs):
    """Each method has the signature and the meaning of NumPy's of the same name."""

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> Any:
        """Draw vectors of proportions, with the concentrations `alpha`."""
        alpha = reals("alpha", alpha)
        if alpha.size == 0:
            return np.empty((*shape_of(() if size is None else size), 0))
        return self._sample(
            with_lists("dirichlet", np.float64, alpha.shape, {"alpha": alpha}), size
        )

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Size = None) -> Any:
        """Draw the counts of each outcome in `n` trials. The outcomes are the last axis of `pvals`."""
        n, pvals = truncated(n), reals("pvals", pvals, None)
        if pvals.ndim == 0 or pvals.shape[-1] == 0:
            raise ValueError("pvals must have at least one outcome on its last axis")
        if pvals.ndim > 1 or np.ndim(n) > 0:
            return self._multinomial_rows(np.asarray(n), pvals, size)
        recipe = with_lists(
            "multinomial", np.int64, pvals.shape, {"pvals": pvals}, n=np.asarray(n).item()
        )
        return self._sample(recipe, size)

    def _multinomial_rows(self, n: NDArray[Any], pvals: NDArray[Any], size: Size) -> NDArray[Any]:
        """Draw with parameters that vary by sample, which the server's multinomial does not take.

        Binomial draws with array parameters divide the trials between two halves of the outcomes,
        then between the halves of each half, and so on.
        """
        rows, outcomes = np.broadcast_shapes(n.shape, pvals.shape[:-1]), pvals.shape[-1]
        shape = rows if size is None else shape_of(size)
        rest = 1 - pvals[..., :-1].sum(-1)
        if not (np.all((pvals >= 0) & (pvals <= 1)) and np.all(rest >= -_SUM_TOLERANCE)):
            raise ValueError("each row of pvals must hold probabilities whose sum is at most 1")
        depth = max((outcomes - 1).bit_length(), 1)
        weights = np.zeros((*pvals.shape[:-1], 2**depth))
        weights[..., :outcomes] = pvals
        weights[..., outcomes - 1] = np.maximum(rest, 0)
        counts = np.broadcast_to(n, shape)[..., None]
        jobs: Jobs = self
        if not self._seeded:
            # One range serves all levels, and is taken only once the server has checked `n`.
            least, most = n.min(initial=0), n.max(initial=0)
            self._layout(Distribution("binomial", n=least if least < 0 else most, p=0.5))
            taken = self.reserve(counts.size * (2**depth - 1))
            jobs = Jobs(self._session, SeededPosition(taken.address))
        for level in range(depth):
            halves = weights.reshape(*pvals.shape[:-1], 2**level, 2, 2 ** (depth - level - 1)).sum(
                -1
            )
            # The smaller half's probability keeps its digits.
            p = halves.min(-1) / np.maximum(halves.sum(-1), np.finfo(float).smallest_subnormal)
            smaller = jobs.draw(known("binomial", np.int64, n=counts, p=p), counts.shape)
            first = np.where(halves[..., 0] <= halves[..., 1], smaller, counts - smaller)
            counts = np.stack([first, counts - first], -1).reshape(*shape, 2 ** (level + 1))
        return np.ascontiguousarray(counts[..., :outcomes], np.int64)

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Size = None, method: str = "marginals"
    ) -> Any:
        """Draw the counts of each colour among `nsample` items, taken without replacement.

        Both methods give the same values.
        """
        _check_option("method", method, "marginals", "count")
        colors = np.asarray(colors)
        if colors.ndim != 1 or (colors.size and colors.dtype.kind not in "iu"):
            raise ValueError("colors must be a sequence of integers")
        if np.asarray(nsample).dtype.kind not in "iu":
            raise ValueError(f"nsample = {nsample!r} is not allowed: it must be an integer")
        if colors.size == 0 and nsample == 0:
            return np.empty((*shape_of(() if size is None else size), 0), np.int64)
        name, lists = "multivariate_hypergeometric", {"colors": colors}
        return self._sample(
            with_lists(name, np.int64, colors.shape, lists, nsample=int(nsample)), size
        )

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Any:
        """Draw normal vectors.

        The server refuses a `cov` that is not symmetric and positive semidefinite, whatever
        `check_valid` and `tol` are. Every `method` gives the same values.
        """
        _check_option("method", method, "svd", "eigh", "cholesky")
        _check_option("check_valid", check_valid, "warn", "raise", "ignore")
        mean, cov = reals("mean", mean), reals("cov", cov, 2)
        if cov.shape != 2 * mean.shape:
            raise ValueError(f"cov has the shape {cov.shape}: it must be {2 * mean.shape}")
        lists = {"mean": mean, "cov": cov}
        return self._sample(with_lists("multivariate_normal", np.float64, mean.shape, lists), size)
