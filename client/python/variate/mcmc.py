"""Bayesian models, and the sampling of their posteriors."""

import math
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from variate import _api
from variate._api import Message
from variate._long_job import follow
from variate._progress import Progress, reporting
from variate._session import Session
from variate._staging import Staging
from variate.address import Address, address_of
from variate.arrays import Array
from variate.errors import ConvergenceWarning
from variate.histogram import Histogram
from variate.sources import names_of, text_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SAMPLERS = _api.Enum("McmcSampler", "sampler")
_RETURNED_CHAINS = 16
_WHOLE_RUN = 1000
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PLOT_COLUMNS = 4
_PLOT_BINS = 128


class Model:
    """A model in Variate's language, with its data.

    Args:
        text: The source text, or the `Path` of a file that holds it.
        data: Numbers, arrays or `Array`s by name: a dict, or a DataFrame. Those that the text does
            not mention are left out.
        parameters: Values for its `param`s.
    """

    def __init__(
        self, text: str | Path, data: Any = None, parameters: Mapping[str, float] | None = None
    ) -> None:
        self._text = text_of(text)
        self._parameters = {name: float(value) for name, value in (parameters or {}).items()}
        words = set(re.findall(r"\w+", _COMMENT.sub(" ", self._text)))
        names = () if data is None else data.keys()
        self._data = {name: _numbers(name, data[name]) for name in names if name in words}

    def _message(self, staging: Staging) -> Message:
        data = {}
        for name, values in self._data.items():
            if isinstance(values, Array):
                data[name] = _api.message("ModelData", stored=staging.reference(values))
            elif values.ndim == 0 or staging.make_room(values.nbytes):
                flat = values.ravel().tolist()
                data[name] = _api.message("ModelData", shape=values.shape, values=flat)
            else:
                whole = np.all(np.abs(values) < 2**31) and np.all(values == np.trunc(values))
                stored = staging.reference(values.astype(np.int32) if whole else values)
                data[name] = _api.message("ModelData", stored=stored)
        text = self._text.encode()
        return _api.message("Model", text=text, data=data, parameters=self._parameters)


class Options(TypedDict, total=False):
    """The keyword arguments of `sample_posterior`. The server's defaults need no tuning.

    Attributes:
        sampler: "hmc" (the default) or "ensemble".
        chains: The number of chains.
        draws: The draws that each chain keeps.
        thin: The proposals for each kept draw.
        warmup: The length of the warm-up, as a multiple of the usual one.
        target_acceptance: What the Hamiltonian step size aims at.
        quantiles: Probabilities. Default: 0.025, 0.5 and 0.975.
        hdi_mass: The mass of the highest-density intervals. Default: 0.95.
        returned_chains: The chains whose draws are sent. Default: 16.
        returned_every: Sends only each so many of their draws.
        progress: True for a bar, or a function of the work done and the whole.
    """

    sampler: str
    chains: int
    draws: int
    thin: int
    warmup: int
    target_acceptance: float
    quantiles: Sequence[float]
    hdi_mass: float
    returned_chains: int
    returned_every: int
    progress: Progress


@dataclass(frozen=True)
class Marginal:
    """The posterior of one number, from the draws of all chains."""

    mean: float
    sd: float
    quantiles: dict[float, float]
    hdi_low: float
    hdi_high: float
    r_hat: float
    ess_bulk: float
    ess_tail: float
    autocorrelation_time: float
    mcse_mean: float
    mcse_sd: float
    histogram: Histogram = field(repr=False)


@dataclass(frozen=True)
class Posterior:
    """The results of a run. `posterior["beta[3]"]` is a `Marginal`, and printing gives a table.

    Attributes:
        marginals: One for each number of the unknowns and the outputs.
        correlations: Of the marginals, in their order.
        draws: For each unknown and output, the returned draws: by chain, then draw, then element.
        converged: Whether every check passed.
        diagnostics: The fields of the API's `Diagnostics`, such as "problems" and "divergences".
        address: Where the run's randomness came from.
    """

    marginals: dict[str, Marginal]
    correlations: NDArray[np.float64]
    draws: dict[str, NDArray[np.float64]] = field(repr=False)
    converged: bool
    diagnostics: dict[str, Any]
    address: Address

    def __getitem__(self, name: str) -> Marginal:
        return self.marginals[name]

    def __str__(self) -> str:
        columns = ("mean", "sd", "hdi_low", "hdi_high", "r_hat", "ess_bulk")
        width = max(map(len, self.marginals))
        lines = [" " * width + "".join(f"{column:>12}" for column in columns)]
        for name, marginal in self.marginals.items():
            lines.append(name.ljust(width) + "".join(f"{vars(marginal)[c]:12.5g}" for c in columns))
        return "\n".join([*lines, *self.diagnostics["problems"]])

    def to_arviz(self) -> Any:
        """Return the returned draws as ArviZ's DataTree. This needs the extra `variate[arviz]`."""
        import arviz_base

        if not all(draws.size for draws in self.draws.values()):
            raise ValueError("the run returned no draws: give returned_chains above 0")
        return arviz_base.from_dict({"posterior": self.draws})

    def plot(self, names: str | Iterable[str] | None = None) -> "Figure":
        """Draw each marginal's density, mean and interval. This needs the extra `variate[plot]`.

        `names` picks some: "beta" stands for all of its elements.
        """
        from matplotlib import pyplot

        chosen = list(self.marginals)
        if names is not None:
            groups = {
                n: [m for m in chosen if n in (m, m.partition("[")[0])] for n in names_of(names)
            }
            chosen = [m for name, group in groups.items() for m in group or [name]]
        marginals = {name: self.marginals[name] for name in chosen}
        columns = min(len(marginals), _PLOT_COLUMNS)
        rows = math.ceil(len(marginals) / columns)
        figure = pyplot.figure(figsize=(3.2 * columns, 2.4 * rows), layout="constrained")
        for i, (name, marginal) in enumerate(marginals.items()):
            ax = _coarser(marginal.histogram).plot(
                figure.add_subplot(rows, columns, i + 1), density=True, fill=True, alpha=0.6
            )
            ax.axvline(marginal.mean, color="black", linewidth=1)
            ax.plot([marginal.hdi_low, marginal.hdi_high], [0, 0], color="black", linewidth=6)
            ax.set_title(name)
        return figure


class Job:
    """One run, from its request to its results."""

    def __init__(self, session: Session, staging: Staging, model: Model, options: Options) -> None:
        _api.refuse_unknown(options, Options)
        self._session, self._staging = session, staging
        self._fields: dict[str, Any] = {"returned_chains": _RETURNED_CHAINS, **options}
        self._progress = self._fields.pop("progress", None)
        self._fields["sampler"] = _SAMPLERS.number(options.get("sampler", "hmc"))
        self._fields["model"] = model._message(staging)
        self._responses: list[Message] = []

    def run(self, origin: dict[str, Any]) -> Message:
        """Run the chains at an origin, and return its address."""
        session = self._session
        request = session.request("SamplePosterior", origin=origin, **self._fields)
        with reporting(session, self._progress, unit="") as report:
            self._responses = self._staging.run(
                lambda: follow(session, "SamplePosterior", request, _WHOLE_RUN, report)
            )
        return self._responses[0].address

    def result(self) -> Posterior:
        """Return the results, after `run`."""
        responses = self._responses
        found = next(r.diagnostics for r in responses if r.HasField("diagnostics"))
        diagnostics = _api.plain(found) | {"sampler": _SAMPLERS.names[found.sampler]}
        marginals = [marginal for response in responses for marginal in response.marginals]
        flat = np.frombuffer(bytearray().join(response.draws for response in responses))
        draws = flat.reshape(found.returned_chains, found.returned_draws, len(marginals))
        if not found.converged:
            problems = " ".join(found.problems)
            warnings.warn(
                f"the run has not converged: {problems}", ConvergenceWarning, stacklevel=3
            )
        return Posterior(
            {marginal.name: _marginal(marginal, found.quantiles) for marginal in marginals},
            np.array([marginal.correlations for marginal in marginals]),
            _by_field(draws, responses[0].fields),
            found.converged,
            diagnostics,
            address_of(responses[0].address),
        )


def log_density(session: Session, model: Model, points: ArrayLike, gradient: bool) -> Any:
    """See `Client.log_density`."""
    points = np.atleast_1d(np.asarray(points, np.float64))
    rows = points.reshape(-1, points.shape[-1])
    densities, gradients = np.empty(len(rows)), np.empty_like(rows)
    step = max(session.greeting.limits.message_bytes // 4 // max(rows[:1].nbytes, 1), 1)
    with Staging(session) as staging:
        request = session.request(
            "EvaluateDensity", model=model._message(staging), gradient=gradient
        )

        def evaluate() -> list[Message]:
            replies: list[bytes] = []
            session.receive("EvaluateDensity", request, replies.append)
            return list(map(_api.METHODS["EvaluateDensity"].response.FromString, replies))

        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            request.points[:] = rows[part].ravel().tolist()
            responses = staging.run(lambda: session.backoff().run(evaluate))
            width = sum(math.prod(unknown.shape) for unknown in responses[0].fields)
            if width != rows.shape[1]:
                raise ValueError(f"a point has {rows.shape[1]} numbers, and the unknowns {width}")
            densities[part] = np.concatenate([r.log_densities for r in responses])
            if gradient:
                gradients[part] = np.concatenate([r.gradients for r in responses]).reshape(
                    -1, width
                )
    values = densities.reshape(points.shape[:-1])[()]
    return (values, gradients.reshape(points.shape)) if gradient else values


def _numbers(name: str, values: Any) -> Array | NDArray[np.float64]:
    if isinstance(values, Array):
        return values
    try:
        return np.ma.filled(np.asanyarray(values, np.float64), np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the data {name!r} are not numbers: {error}") from None


def _marginal(message: Message, probabilities: Sequence[float]) -> Marginal:
    counts = message.histogram
    edges = np.linspace(counts.low, counts.high, len(counts.counts) + 1)
    return Marginal(
        **{f.name: getattr(message, f.name) for f in fields(Marginal) if f.type is float},
        quantiles=dict(zip(probabilities, message.quantiles, strict=True)),
        histogram=Histogram(np.array(counts.counts), edges, counts.below, counts.above),
    )


def _by_field(draws: NDArray[np.float64], declared: Sequence[Message]) -> dict[str, NDArray[Any]]:
    ends = np.cumsum([math.prod(one.shape) for one in declared])
    return {
        one.name: part.reshape(*draws.shape[:2], *one.shape)
        for one, part in zip(declared, np.split(draws, ends[:-1], axis=2), strict=True)
    }


def _coarser(fine: Histogram) -> Histogram:
    starts = np.arange(0, len(fine.counts), max(len(fine.counts) // _PLOT_BINS, 1))
    edges = np.append(fine.edges[starts], fine.edges[-1])
    return Histogram(np.add.reduceat(fine.counts, starts), edges, fine.below, fine.above)
