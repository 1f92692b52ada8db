"""The work that features.py times. No kernel was tuned to these parameters or shapes."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent
SIZES = 1, 10**3, 10**6
TO_A_BILLION = *SIZES, 10**9


@dataclass(frozen=True)
class Case:
    """One job, which each caller runs at each size.

    Attributes:
        name: What the tables call it.
        job: "draw", "stream", "moments", "median" or "mcmc".
        source: A distribution's name, or a program or a model in this folder.
        parameters: The distribution's.
        dtype: Of the values, or of the model's unknowns.
        width: The values in a sample.
        cycle: The size of the parameters, if they are arrays with a value for each sample.
        sizes: Numbers of values, or of a model's rows of data.
        usual: The size from which growth is measured, or 0.
    """

    name: str
    job: str
    source: str
    parameters: dict[str, Any] = field(default_factory=dict)
    dtype: str = "float64"
    width: int = 1
    cycle: int = 1
    sizes: tuple[int, ...] = SIZES
    usual: int = 0

    @property
    def is_text(self) -> bool:
        return self.source.endswith(".vc")

    def text(self) -> str:
        """Return the program or the model, in the case's dtype."""
        text = (HERE / self.source).read_text()
        if self.dtype == "float32":
            return text.replace("double", "float").replace("lognormal(", "lognormalf(")
        return text

    def count(self, size: int) -> int:
        """Return the samples that make up so many values."""
        return max(size // self.width // self.cycle, 1) * self.cycle

    def shape(self, size: int) -> int | tuple[int, int]:
        """Return NumPy's `size` for that."""
        count = self.count(size)
        return count if self.cycle == 1 else (count // self.cycle, self.cycle)

    def numpy(self, size: int) -> Callable[[], object] | None:
        """Return the same work in NumPy. A narrow dtype gets NumPy's usual, wide one."""
        rng, count = np.random.default_rng(1), self.count(size)
        if self.job == "mcmc":
            return None
        if self.is_text:
            return lambda: _ruin(rng, count) if self.job == "draw" else _ruin(rng, count).var()
        if self.source == "permutation":
            return lambda: rng.permuted(np.tile(np.arange(self.width), (count, 1)), axis=1)
        method, shape = getattr(rng, self.source), self.shape(size)
        summary: Any = {"moments": np.var, "median": np.median}.get(self.job, np.asarray)
        return lambda: summary(method(**self.parameters, size=shape))


def _ruin(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    reserve, lowest = np.zeros(count), np.zeros(count)
    for _ in range(19):
        reserve += 1.9 - rng.lognormal(0.3, 0.7, count)
        np.minimum(lowest, reserve, out=lowest)
    return lowest


def data_of(rows: int) -> dict[str, NDArray[np.float64]]:
    """Return data for logistic.vc."""
    rng = np.random.default_rng(rows)
    x = rng.normal(size=rows)
    return {"x": x, "y": (rng.logistic(size=rows) < 0.4 + 1.3 * x - 0.3 * x**2).astype(float)}


def _narrow(case: Case, sizes: tuple[int, ...] = SIZES) -> Case:
    return dataclasses.replace(case, dtype=case.dtype.replace("64", "32"), sizes=sizes, usual=0)


_COVARIANCE = 0.6 ** np.abs(np.subtract.outer(np.arange(11), np.arange(11)))
_NORMAL = Case("normal", "draw", "normal", {"loc": 3.7, "scale": 0.41}, usual=10**7)
_POISSON = Case("poisson", "draw", "poisson", {"lam": 37.3}, "int64")
_DIRICHLET = Case(
    "dirichlet of 7", "draw", "dirichlet", {"alpha": np.linspace(0.7, 4.3, 7)}, width=7, usual=10**6
)
_STREAM = Case("exponential on a stream", "stream", "exponential", {"scale": 2.3}, usual=10**6)
_MOMENTS = Case(
    "variance of gamma", "moments", "gamma", {"shape": 1.37}, sizes=TO_A_BILLION, usual=10**8
)
_PROGRAM = Case("ruin.vc", "draw", "ruin.vc", sizes=(1, 10**3, 10**5))
_MODEL = Case("logistic.vc", "mcmc", "logistic.vc", sizes=(47,), usual=47)

CASES = [
    _NORMAL,
    _narrow(_NORMAL, TO_A_BILLION),
    _POISSON,
    _narrow(_POISSON),
    Case("laplace with 53 means", "draw", "laplace", {"loc": np.arange(53.0)}, cycle=53),
    _DIRICHLET,
    _narrow(_DIRICHLET),
    Case(
        "multivariate_normal of 11",
        "draw",
        "multivariate_normal",
        {"mean": np.arange(11.0), "cov": _COVARIANCE},
        width=11,
    ),
    Case("permutation of 37", "draw", "permutation", {"x": 37}, "int64", width=37),
    _STREAM,
    _narrow(_STREAM),
    _MOMENTS,
    _narrow(_MOMENTS, TO_A_BILLION),
    Case("median of normal", "median", "normal", _NORMAL.parameters, usual=10**7),
    _PROGRAM,
    _narrow(_PROGRAM, _PROGRAM.sizes),
    Case("variance of ruin.vc", "moments", "ruin.vc", sizes=_PROGRAM.sizes, usual=10**6),
    _MODEL,
    _narrow(_MODEL, _MODEL.sizes),
]
