"""Statistics that are computed where the samples are made."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, NDArray

from variate import _api
from variate._api import Message
from variate._long_job import follow
from variate._progress import Progress, reporting
from variate._session import Session
from variate._staging import AnyArray, Staging
from variate.address import Range, address_of
from variate.arrays import Array, array_of
from variate.histogram import Histogram
from variate.sources import names_of

_STATISTICS = _api.Enum("Statistic", "statistic")
_HISTOGRAM = "histogram"


class Options(TypedDict, total=False):
    """The keyword arguments of a reduction.

    Attributes:
        bins: Asks for a histogram: a number of even bins over `range`, or the edges.
        range: The first and the last edge.
        q: Asks for "quantile" at this probability, or at each of these. The tail means use it too.
        ddof: What variances and covariances take off the count. Default: 0.
        covariance: Asks for the covariances of a sample's numbers, or with `axis=0` of the columns.
        axis: Reduces along the first or the last axis alone, as in NumPy.
        offsets: Reduces ragged segments: number i runs from `offsets[i]` to `offsets[i + 1]`.
        transform: An expression that replaces each value. It sees `x`, `index`, `row` and `column`.
        arrays: The arrays that `transform` indexes.
        times: Multiplies each value by this array's element, so that the sum is a dot product.
        into: Keeps the segments' results on the server, under one name for each series.
        target_stderr: Stops early, once the standard error is at most this.
        scrambles: On "scrambled_sobol", the number of scrambles that give the standard error.
        estimates: Gets the statistics so far, about ten times a second.
        progress: True for a bar, or a function of the work done and the whole.
    """

    bins: int | ArrayLike
    range: tuple[float, float]
    q: float | Sequence[float]
    ddof: int
    covariance: bool
    axis: int | None
    offsets: AnyArray
    transform: str
    arrays: Mapping[str, AnyArray]
    times: AnyArray
    into: str | Iterable[str]
    target_stderr: float
    scrambles: int
    estimates: Callable[["Reduction"], object]
    progress: Progress


@dataclass(frozen=True)
class Reduction:
    """What a reduction found. Each statistic is also an attribute, as in `result.mean`.

    Attributes:
        statistics: By name. A value has an axis for `q` if that is a sequence, then the segments'
            axes, then those of a sample. "histogram" holds the `Histogram`.
        outputs: For a program, the results of each output, which `result[name]` gives too. With
            several outputs, `statistics` is empty.
        covariance: The matrix, if it was asked for.
        arrays: Those that `into` named.
        count: The samples that the results cover: fewer than were asked for after an early stop.
        range: The samples that were taken. None for an array.
    """

    statistics: dict[str, Any]
    outputs: dict[str, "Reduction"] = field(default_factory=dict, repr=False)
    covariance: NDArray[np.float64] | None = None
    arrays: tuple[Array, ...] = ()
    count: int = 0
    range: Range | None = None

    def __getattr__(self, name: str) -> Any:
        known = vars(self).get("statistics", {})
        if name in known:
            return known[name]
        if len(outputs := vars(self).get("outputs", {})) > 1:
            raise AttributeError(f"name an output first: one of {', '.join(outputs)}")
        raise AttributeError(f"{name!r} was not computed: there is {', '.join(known) or 'nothing'}")

    def __getitem__(self, output: str) -> "Reduction":
        return self.outputs[output]


class Job:
    """One reduction, from its request to its results."""

    def __init__(
        self,
        session: Session,
        staging: Staging,
        source: Message,
        shape: tuple[int, ...],
        statistics: str | Iterable[str],
        options: Options,
        layout: Callable[[], np.dtype[Any]] | None = None,
    ) -> None:
        """`source` is the API's message, and `layout` is asked only about samples with fields."""
        _api.refuse_unknown(options, Options)
        self._session, self._staging, self._options = session, staging, options
        self._layout = layout
        self._count = math.prod(shape)
        self._segments: tuple[int, ...] | None = None
        self._responses: list[Message] = []
        names = dict.fromkeys(names_of(statistics) + ["quantile"] * ("q" in options))
        self._fields: dict[str, Any] = {
            "source": source,
            "count": self._count,
            "statistics": [_STATISTICS.number(name) for name in names],
            "probabilities": np.ravel(options.get("q", ())).tolist(),
            "into": names_of(options.get("into", ())),
            **{n: options.get(n) for n in ("ddof", "covariance", "target_stderr", "scrambles")},
            **_bins(options),
            **self._cut(shape),
            **self._operation(),
        }

    def _cut(self, shape: tuple[int, ...]) -> dict[str, Any]:
        axis = self._options.get("axis")
        if "offsets" in self._options:
            if axis is not None:
                raise ValueError("give either axis or offsets")
            return {"offsets": self._staging.parameter(_offsets(self._options["offsets"]))}
        if axis is not None:
            axis = normalize_axis_index(axis, len(shape))
        if len(shape) < 2:
            return {}
        if axis is None:
            return {"row_length": math.prod(shape[1:]) or None}
        self._segments = shape[:axis] + shape[axis + 1 :]
        if axis == 0:
            return {"axis": "AXIS_COLUMNS", "row_length": math.prod(shape[1:])}
        if axis == len(shape) - 1:
            return {"axis": "AXIS_ROWS", "row_length": shape[-1] or None}
        raise ValueError(f"axis = {axis} is not allowed: it must be the first or the last")

    def _operation(self) -> dict[str, Any]:
        options, reference = self._options, self._staging.reference
        if "transform" in options:
            if "times" in options:
                raise ValueError("give either transform or times")
            arrays = {name: reference(array) for name, array in options.get("arrays", {}).items()}
            return {"transform": {"expression": options["transform"], "arrays": arrays}}
        if "arrays" in options:
            raise ValueError("arrays are for a transform, and there is none")
        return {"times": reference(options["times"])} if "times" in options else {}

    def run(self, origin: dict[str, Any] | None) -> Message:
        """Reduce the samples at an origin, and return the address of the first."""
        session, watch = self._session, self._options.get("estimates")
        request = session.request("Reduce", origin=origin, **self._fields)

        def on_response(response: Message) -> None:
            if watch and response.estimates:
                watch(_assemble(self._whole(response.estimates), count=response.completed))

        with reporting(session, self._options.get("progress")) as report:
            self._responses = self._staging.run(
                lambda: follow(session, "Reduce", request, self._count, report, on_response)
            )
        return self._responses[0].address

    def result(self) -> Reduction:
        """Return the results, after `run`."""
        first, last = self._responses[0], self._responses[-1]
        results = [result for response in self._responses for result in response.results]
        side = math.isqrt(len(last.covariance))
        source = self._fields["source"]
        drawn = source is not None and not source.HasField("array")
        return _assemble(
            self._whole(results) if results else self._segmented(),
            covariance=np.reshape(last.covariance, (side, side)) if side else None,
            arrays=tuple(array_of(self._session, array) for array in last.arrays),
            count=last.completed,
            range=Range(address_of(first.address), self._count) if drawn else None,
        )

    def _whole(self, results: Sequence[Message]) -> dict[str, dict[str, Any]]:
        """Arrange results, one for each number of a sample, by output and statistic."""
        groups: dict[str, list[Message]] = {}
        for result in results:
            groups.setdefault(result.name.partition("[")[0], []).append(result)
        outputs = {}
        for name, group in groups.items():
            shape: tuple[int, ...] = ()
            if self._layout and (len(group) > 1 or group[0].name != name):
                layout = self._layout()
                shape = (layout[name] if layout.names else layout).shape
            series = [
                (_STATISTICS.names[values[0].statistic], _shaped(list(map(_number, values)), shape))
                for values in zip(*(result.statistics for result in group), strict=True)
            ]
            outputs[name] = self._by_name(series)
            if group[0].HasField(_HISTOGRAM):
                cells = [[h.below, *h.counts, h.above, h.nan] for h in (r.histogram for r in group)]
                table = np.reshape(cells, (*shape, -1))
                outputs[name][_HISTOGRAM] = _histogram(group[0].histogram.edges, table)
        return outputs

    def _segmented(self) -> dict[str, dict[str, Any]]:
        """Arrange the series of segments by output and statistic."""
        edges = next((response.edges for response in self._responses if response.edges), ())
        series: dict[str, list[tuple[str, Any]]] = {}
        for parts in zip(*(r.segments for r in self._responses if r.segments), strict=True):
            head = parts[0]
            data = bytearray().join(part.values for part in parts)
            shape = (*(self._segments or head.shape[:1]), *head.shape[1:])
            values = np.frombuffer(data, _api.DTYPES[head.dtype]).reshape(shape)
            series.setdefault(head.name, []).append(
                (_STATISTICS.names[head.statistic], values)
                if head.statistic
                else (_HISTOGRAM, _histogram(edges, values))
            )
        return {name: self._by_name(found) for name, found in series.items()}

    def _by_name(self, series: list[tuple[str, Any]]) -> dict[str, Any]:
        """Join the series that a statistic has for each probability."""
        found = dict(series)
        if np.ndim(self._options.get("q", 0)):
            for name in found:
                if name == "quantile" or name.endswith("tail_mean"):
                    found[name] = np.array([values for key, values in series if key == name])
        return found


def _offsets(offsets: AnyArray) -> AnyArray:
    if isinstance(offsets, Array | str):
        return offsets
    local = np.asarray(offsets)
    if local.ndim != 1:
        raise ValueError(f"offsets has the shape {local.shape}: it must be 1-dimensional")
    return local.astype(np.int64) if local.dtype.kind in "iu" and local.itemsize < 8 else local


def _bins(options: Options) -> dict[str, Any]:
    bins = options.get("bins")
    if ("range" in options) != (bins is not None and np.ndim(bins) == 0):
        raise ValueError("a histogram takes either a number of bins and a range, or edges as bins")
    if bins is None:
        return {}
    if "range" not in options:
        return {"bin_edges": {"edges": np.asarray(bins, np.float64).tolist()}}
    low, high = options["range"]
    return {"even_bins": _api.message("EvenBins", count=bins, low=low, high=high)}


def _number(value: Message) -> float:
    return int(value.integer) if value.HasField("integer") else float(value.real)


def _shaped(numbers: list[float], shape: tuple[int, ...]) -> Any:
    if not shape:
        return numbers[0]
    # NumPy would round a mix of integers above and below 2**63 to float64.
    wide = isinstance(numbers[0], int) and max(map(abs, numbers)) >= 2**63
    return np.array(numbers, object if wide else None).reshape(shape)


def _histogram(edges: Sequence[float], cells: NDArray[Any]) -> Histogram:
    below, above, nan = (cells[..., i][()] for i in (0, -2, -1))
    return Histogram(cells[..., 1:-2], np.array(edges), below, above, nan)


def _assemble(outputs: dict[str, dict[str, Any]], **rest: Any) -> Reduction:
    only = next(iter(outputs.values())) if len(outputs) == 1 else {}
    named = {name: Reduction(found, count=rest["count"]) for name, found in outputs.items() if name}
    return Reduction(only, named, **rest)
