"""Many small draws in one message."""

import collections
from typing import Any

import numpy as np
from numpy.typing import NDArray

from variate import _api, errors
from variate._api import Message
from variate._positions import Position, StreamPosition
from variate._session import Session
from variate.address import fields_of
from variate.sources import Distribution, Source

# Beyond this, a call of its own costs little beside the values.
_SMALL_DRAW_BYTES = 256 << 10
_RESPONSE = _api.CLASSES["DrawResponse"]
_ALIGNMENT = 16
# More than a draw or a source takes in a request, beside its stream's id and its parameters.
_FRAMING_BYTES = 64
# What a client with default options receives, less room for the results.
_RESPONSE_BYTES = 3 << 20


class Batch:
    """Gathers draws, and sends them when a message is full and on `flush`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        limits = session.greeting.limits
        self._most_draws: int = limits.draws_per_message
        self._request_room: int = limits.message_bytes - 2 * _FRAMING_BYTES
        self._response_room: int = min(limits.draw_bytes_per_message, _RESPONSE_BYTES)
        self._begin()

    def _begin(self) -> None:
        self._request = _api.message("DrawRequest")
        self._sources: dict[bytes, int] = {}
        self._draws: list[tuple[Position, int, NDArray[Any]]] = []
        self._pending: collections.Counter[Position] = collections.Counter()
        self._request_bytes = self._response_bytes = 0

    def add(self, position: Position, source: Source, out: NDArray[Any]) -> bool:
        """Take the samples that are to fill the contiguous `out`, if a message can carry them."""
        if not (isinstance(source, Distribution) and source._is_plain):
            return False
        if source._layout != out.dtype or out.nbytes > _SMALL_DRAW_BYTES:
            return False
        count = out.size
        name = position.id if isinstance(position, StreamPosition) else ""
        asked = 2 * _FRAMING_BYTES + len(source._bytes) + 4 * len(name)
        answered = -(-out.nbytes // _ALIGNMENT) * _ALIGNMENT
        if (
            len(self._draws) == self._most_draws
            or self._request_bytes + asked > self._request_room
            or self._response_bytes + answered > self._response_room
        ):
            self.flush()
        index = self._sources.get(source._bytes)
        if index is None:
            index = self._sources[source._bytes] = len(self._sources)
            self._request.sources.add().MergeFromString(source._bytes)
        else:
            asked -= len(source._bytes)
        if isinstance(position, StreamPosition):
            origin = position.origin(self._pending[position])
            self._pending[position] += count
        else:
            origin = {"address": fields_of(position.reserve(count).address)}
        self._request.draws.add(source_index=index, origin=origin, count=count)
        self._draws.append((position, count, out))
        self._request_bytes += asked
        self._response_bytes += answered
        return True

    def flush(self) -> None:
        """Send what has been gathered. A failure is raised once the other draws are noted."""
        request, draws, session = self._request, self._draws, self._session
        if not draws:
            return
        if self._pending:
            session.transport.identify(request)
        self._begin()

        def attempt() -> tuple[Message, NDArray[np.uint8]]:
            response, values = _api.split_values(_RESPONSE, session.exchange("Draw", request))
            if response.HasField("failure"):
                raise _error_of(response.failure)
            return response, values

        response, values = session.backoff().run(attempt)
        failures = []
        for (position, count, out), result in zip(draws, response.results, strict=True):
            if result.HasField("failure"):
                failures.append(result.failure)
                continue
            start = result.values_start
            _api.bytes_of(out)[:] = values[start : start + out.nbytes]
            if isinstance(position, StreamPosition):
                position.note(result.address, count)
        if failures:
            raise _error_of(failures[0])


def _error_of(failure: Message) -> errors.Error:
    return errors.from_status(failure.code, failure.message, failure.reason)
