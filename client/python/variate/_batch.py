"""Many small draws in one message."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from variate import _api, errors
from variate._api import Message
from variate._positions import Position
from variate._session import Session
from variate.sources import Distribution, Source

# Beyond this, a call of its own costs little beside the values.
_SMALL_DRAW_BYTES = 256 << 10
_REQUEST, _RESPONSE = _api.CLASSES["DrawRequest"], _api.CLASSES["DrawResponse"]
_ALIGNMENT = 16
# More than a draw or a source takes in a request, beside its stream's id and its parameters.
_FRAMING_BYTES = 64
# What a client with default options receives, less room for the results.
_RESPONSE_BYTES = 3 << 20


class Order:
    """What one of many draws asks for, from whichever position."""

    def __init__(self, source: Source, shape: tuple[int, ...], layout: np.dtype[Any]) -> None:
        self.source, self.shape, self.layout = source, shape, layout
        self.count = math.prod(shape)
        self.response_bytes = -(-self.count * layout.itemsize // _ALIGNMENT) * _ALIGNMENT
        plain = isinstance(source, Distribution) and source._is_plain and not layout.shape
        self.is_small = plain and self.response_bytes <= _SMALL_DRAW_BYTES


class Batch:
    """Gathers small draws, and sends them when a message is full and on `flush`."""

    def __init__(self, session: Session, results: list[NDArray[Any]]) -> None:
        """Each draw's values are appended to `results`."""
        self._session = session
        self._results = results
        self._limits = session.greeting.limits
        self._begin()

    def _begin(self) -> None:
        self._request = _REQUEST()
        self._add_draw = self._request.draws.add
        self._sources: dict[bytes, int] = {}
        self._draws: list[tuple[Position, Order]] = []
        # The samples that the message takes from each position.
        self._pending: dict[Position, int] = {}
        self._draws_left: int = self._limits.draws_per_message
        self._request_room: int = self._limits.message_bytes - 2 * _FRAMING_BYTES
        self._response_room: int = min(self._limits.draw_bytes_per_message, _RESPONSE_BYTES)

    def add(self, position: Position, order: Order) -> None:
        """Take the next samples for a small draw."""
        source, count, answered = order.source._bytes, order.count, order.response_bytes
        asked = 2 * _FRAMING_BYTES + 4 * len(position.id)
        if (
            not self._draws_left
            or asked + len(source) > self._request_room
            or answered > self._response_room
        ):
            self.flush()
        index = self._sources.get(source)
        if index is None:
            index = self._sources[source] = len(self._sources)
            self._request.sources.add().MergeFromString(source)
            asked += len(source)
        pending = self._pending.get(position, 0)
        self._pending[position] = pending + count
        self._add_draw(source_index=index, origin=position.next_origin(count, pending), count=count)
        self._draws.append((position, order))
        self._draws_left -= 1
        self._request_room -= asked
        self._response_room -= answered

    def flush(self) -> None:
        """Send what has been gathered. A failure is raised once the other draws are noted."""
        request, draws, session = self._request, self._draws, self._session
        if not draws:
            return
        if any(position.id for position in self._pending):
            session.transport.identify(request)
        self._begin()

        def attempt() -> Message:
            response = _RESPONSE.FromString(session.exchange("Draw", request))
            if response.HasField("failure"):
                raise _error_of(response.failure)
            return response

        response = session.backoff().run(attempt)
        values, failures = response.values, []
        for (position, order), result in zip(draws, response.results, strict=True):
            if result.HasField("failure"):
                failures.append(result.failure)
                continue
            view = np.ndarray(order.shape, order.layout, values, result.values_start)
            self._results.append(view.copy())
            position.note(result.address, order.count)
        if failures:
            raise _error_of(failures[0])


def _error_of(failure: Message) -> errors.Error:
    return errors.from_status(failure.code, failure.message, failure.reason)
