"""Generators: a seeded one, and one on a named stream."""

import operator

import numpy as np

from variate._integers import Integers
from variate._positions import SeededPosition, StreamPosition
from variate._scalars import Scalars
from variate._selections import Selections
from variate._vectors import Vectors
from variate.address import Range
from variate.sources import Distribution

_SEED_WORDS = 8


class Generator(Scalars, Integers, Vectors, Selections):
    """Stands in for `numpy.random.Generator`. Make one with `default_rng` or `Client.generator`.

    It counts its own offset, and the server keeps no state for it. As in NumPy, threads may share
    it, and a pickle, a deep copy or a fork is a copy that gives the same numbers.
    """

    def __repr__(self) -> str:
        return f"Generator({self.address!r})"

    def spawn(self, n_children: int) -> list["Generator"]:
        """Return seeded generators that are independent of this one and of its earlier children."""
        if operator.index(n_children) < 0:
            raise ValueError(f"n_children = {n_children} is not allowed: it must not be negative")
        children = self._position.children(operator.index(n_children))
        return [Generator(self._session, SeededPosition(child)) for child in children]

    def to_numpy(self) -> np.random.Generator:
        """Return a local NumPy generator, for SciPy and the like, seeded by the next 8 samples."""
        return np.random.default_rng(self.draw(Distribution("bits", dtype=np.uint32), _SEED_WORDS))


class Stream(Generator):
    """A generator whose position the server keeps under a name.

    All that share the stream, in any process, get ranges that do not overlap. So do its pickles and
    forks. Make one with `Client.create_stream` or `Client.stream`.
    """

    _position: StreamPosition

    def __repr__(self) -> str:
        return f"Stream({self.id!r})"

    @property
    def id(self) -> str:
        """The stream's name."""
        return self._position.id

    @property
    def last_range(self) -> Range | None:
        """The range that this object took last. `Client.generator(range.address)` replays it."""
        return self._position.last

    def reseed(
        self,
        seed: int | None = None,
        *,
        subsequence: int | None = None,
        allow_duplicate_seed: bool = False,
    ) -> None:
        """Start again at offset 0, by default with a seed from the server's OS."""
        self._position.change(
            "ReseedStream",
            seed=seed,
            subsequence=subsequence,
            allow_duplicate_seed=allow_duplicate_seed,
        )

    def accept_values_version(self) -> None:
        """Go on under the server's version of the samplers, whose values may differ."""
        self._session.ask("AcceptValuesVersion", id=self.id)

    def delete(self) -> None:
        """Remove the stream from the server."""
        self._session.ask("DeleteStream", id=self.id)
