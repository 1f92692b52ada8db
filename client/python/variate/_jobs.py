"""What a generator can do with any source."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from variate import mcmc, reductions
from variate._api import Message
from variate._download import Download
from variate._long_job import follow
from variate._positions import Position, SeededPosition
from variate._progress import Progress, reporting
from variate._session import Session
from variate._staging import Staging
from variate.address import Address, Range, unsigned
from variate.arrays import Array, array_of, check_out
from variate.sources import Distribution, Source, names_of

Size: TypeAlias = SupportsIndex | Iterable[SupportsIndex] | None
# A function that makes a Source, and its arguments. It names a window of the read-ahead.
Recipe: TypeAlias = tuple[Any, ...]

# Being hashable is not enough: a PyTorch tensor is, and can change.
_UNCHANGING = int, float, np.generic, str, tuple, type, np.dtype, Source, type(None)


def shape_of(size: Any) -> tuple[int, ...]:
    """Read a `size`, with NumPy's kinds of error."""
    try:
        shape = (size,) if type(size) is int else tuple(map(operator.index, size))
    except TypeError:
        shape = (operator.index(size),)
    if shape and min(shape) < 0:
        raise ValueError(f"size = {size} is not allowed: it must not be negative")
    return shape


def itself(source: Source) -> Source:
    """Be the function of a recipe that holds its source."""
    return source


class Jobs:
    """Takes consecutive ranges, and draws, reduces or stores their samples."""

    def __init__(self, session: Session, position: Position) -> None:
        self._session = session
        self._position = position
        self._seeded = position if isinstance(position, SeededPosition) else None
        self._is_sobol = position.engine.endswith("sobol")

    @property
    def address(self) -> Address:
        """The address of the next sample. `Client.generator(address)` goes on from there."""
        return self._position.address()

    def seek(self, offset: int) -> None:
        """Move to an offset, forwards or backwards."""
        self._position.seek(offset)

    def reserve(self, count: int) -> Range:
        """Take the next `count` samples, to fetch later or to compute with the header library."""
        return self._position.reserve(unsigned("count", count, 64))

    def draw(
        self,
        source: Source,
        size: Size = None,
        *,
        out: NDArray[Any] | None = None,
        progress: Progress = None,
    ) -> Any:
        """Draw samples of any source.

        A sample that is a vector adds its own axes after `size`. A program with several outputs
        gives a structured array, with a field for each.
        """
        return self._sample((itself, source), size, out, progress)

    def fill(
        self, names: str | Iterable[str], source: Source, size: Size, *, progress: Progress = None
    ) -> Any:
        """Draw into arrays on the server, all or none, with a name for each of a program's outputs.

        Returns:
            An `Array` for one name, and a list of them for a list of names.
        """
        session, shape = self._session, self._shape(source, size)
        made: list[Array] = []

        def job(origin: dict[str, Any]) -> Message:
            request = session.request(
                "FillArrays",
                source=message,
                origin=origin,
                shape=shape or [1],
                names=names_of(names),
            )
            responses = staging.run(lambda: follow(session, "FillArrays", request, count, report))
            made.extend(array_of(session, array) for array in responses[-1].arrays)
            return responses[0].address

        count = math.prod(shape)
        with Staging(session) as staging, reporting(session, progress) as report:
            message = source._message(staging, shape)
            self._position.take(count, job)
        return made[0] if isinstance(names, str) else made

    def reduce(
        self,
        source: Source,
        size: Size | float,
        statistics: str | Iterable[str] = (),
        **options: Unpack[reductions.Options],
    ) -> reductions.Reduction:
        """Summarise the samples that `draw` would return, without sending them.

        Args:
            source: What to draw.
            size: A shape or a count, which may be written as `1e12`.
            statistics: Names such as "mean", "stderr" and "quantile".
            **options: See `reductions.Options`.
        """
        whole = isinstance(size, float) and size.is_integer()
        shape = self._shape(source, int(size) if whole else size)  # type: ignore[arg-type]
        with Staging(self._session) as staging:
            message = source._message(staging, shape)
            layout = functools.partial(
                source._describe, self._session, message, self._position.engine
            )
            job = reductions.Job(
                self._session, staging, message, shape, statistics, options, layout
            )
            self._position.take(math.prod(shape), job.run)
            return job.result()

    def sample_posterior(
        self, model: mcmc.Model, **options: Unpack[mcmc.Options]
    ) -> mcmc.Posterior:
        """Sample a model's posterior with many chains. A whole run takes one offset.

        A run that has not converged gives a `ConvergenceWarning`. See `mcmc.Options`.
        """
        with Staging(self._session) as staging:
            job = mcmc.Job(self._session, staging, model, options)
            self._position.take(1, job.run)
        return job.result()

    def _shape(self, source: Source, size: Any) -> tuple[int, ...]:
        shape = source._shape if size is None else shape_of(size)
        one_dimension = isinstance(source, Distribution) and source._dimensions is None
        if one_dimension and len(shape) > 1 and self._is_sobol:
            raise ValueError(
                f"size = {shape} would lay one Sobol dimension over several axes: "
                "for points, draw a Distribution with `dimensions`"
            )
        return shape

    def _sample(
        self,
        recipe: Recipe,
        size: Size,
        out: NDArray[Any] | None = None,
        progress: Progress = None,
    ) -> Any:
        """Return samples from the read-ahead, or else from the server."""
        values = None
        if out is None and (seeded := self._seeded):
            if size is None and (number := seeded.next_number(recipe)) is not None:
                return number
            shape = () if size is None else shape_of(size)
            if len(shape) < 2 or not self._is_sobol:
                values = seeded.next_samples(recipe, math.prod(shape))
            if values is not None:
                values = values.reshape(shape + values.shape[1:]).copy()
        if values is None:
            values = self._fetch(recipe, size, out, progress)
        if size is not None or out is not None or values.ndim > 0:
            return values
        return values[()] if values.dtype.names else values.item()

    def _fetch(
        self, recipe: Recipe, size: Size, out: NDArray[Any] | None, progress: Progress
    ) -> NDArray[Any]:
        session, position = self._session, self._position
        source: Source = recipe[0](*recipe[1:])
        if out is not None and size is None:
            size = np.shape(out)[: np.ndim(out) - self._layout(source).ndim]
        shape = self._shape(source, size)
        count = math.prod(shape)
        with Staging(session) as staging, reporting(session, progress) as report:
            message = source._message(staging, shape)
            layout = source._describe(session, message, position.engine)
            values = np.empty(shape, layout) if out is None else out
            check_out(values, layout.base, shape + layout.shape)
            if 0 in source._shape:
                return values

            def into(target: NDArray[Any], origin: dict[str, Any], count: int) -> Message:
                request = session.request("Sample", source=message, origin=origin, count=count)
                return staging.run(Download(session, request, target, report).run)

            def window(origin: dict[str, Any], count: int) -> NDArray[Any]:
                into(ahead := np.empty(count, layout), origin, count)
                return ahead

            ahead = None
            if self._seeded and _recurs(recipe, source):
                ahead = self._seeded.read_ahead(recipe, count, layout.itemsize, window)
            if ahead is None:
                position.take(count, lambda origin: into(values, origin, count))
            else:
                values[...] = ahead.reshape(values.shape)
        return values

    def _layout(self, source: Source) -> np.dtype[Any]:
        if source._layout is not None:
            return source._layout
        with Staging(self._session) as staging:
            message = source._message(staging, source._shape)
            return source._describe(self._session, message, self._position.engine)


def _recurs(recipe: Recipe, source: Source) -> bool:
    """Whether the same recipe always stands for the same samples."""
    unchanging = all(isinstance(argument, _UNCHANGING) for argument in recipe[1:])
    return unchanging and isinstance(source, Distribution) and source._is_plain
