"""Where a generator's next samples lie: at an address that it counts, or on a named stream."""

import dataclasses
import os
import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, Protocol

from numpy.typing import NDArray

from variate._api import CLASSES, Message
from variate._session import Session
from variate.address import LAST_OFFSET, Address, Range, address_of, fields_of, unsigned
from variate.errors import OutOfRange

# Runs on the samples at an origin, and returns the address of the first.
Job = Callable[[dict[str, Any]], Message]

_FIRST_WINDOW = 64
_WINDOW_GROWTH = 8
# A window holds about so many draws, within these sizes. The larger takes as long as a few calls.
_DRAWS_IN_A_WINDOW = 64
_SMALL_WINDOW_BYTES, _LARGE_WINDOW_BYTES = 128 << 10, 2 << 20
# Only so many generators get more than the small size, so that thousands of them take little memory.
_MAX_LARGE_READERS = 8
_LARGE_READERS: weakref.WeakSet["SeededPosition"] = weakref.WeakSet()
_MAX_WINDOWS = 128
_MAX_KEPT_BYTES = 16 << 20
# The children that a stream spawns descend from this child, apart from those of its ranks.
_SPAWNING_CHILD = 2**64 - 1
# And those of a seeded generator that starts within a sequence, as on a reserved range, from this.
_MIDWAY_CHILD = 2**64 - 2

# Guards all seeded positions, for a few steps at a time. A fork waits for it, so no child finds it held.
_LOCK = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


class Position(Protocol):
    """The state of a generator. It is safe to share among threads."""

    engine: str
    # The stream's name, or "".
    id: str

    def address(self) -> Address:
        """Return the address of the next sample."""

    def seek(self, offset: int) -> None:
        """Move to an offset."""

    def take(self, count: int, job: Job) -> None:
        """Run a job on the next `count` samples."""

    def next_origin(self, count: int, pending: int = 0) -> dict[str, Any]:
        """Return the origin of the next samples, after `pending` that are not yet noted."""

    def note(self, address: Message, count: int) -> None:
        """Record that the server has answered such an origin."""

    def reserve(self, count: int) -> Range:
        """Take the next samples without drawing them."""

    def children(self, count: int) -> list[Address]:
        """Return the starts of sequences that this position has not given before."""


@dataclasses.dataclass(frozen=True, slots=True)
class _Window:
    """One source's samples at the offsets from `start` to `end`."""

    start: int
    end: int
    values: NDArray[Any]
    # Gives a sample as a Python number. None for vectors.
    number: Callable[[int], Any] | None


class SeededPosition:
    """An address and its read-ahead.

    Each recurring source has a window of its samples at the coming offsets. A sample depends on
    nothing but its source and its offset, so calls can alternate freely: each takes the one at the
    current offset from its own window.
    """

    def __init__(self, start: Address, spawned: int = 0, offset: int | None = None) -> None:
        self.engine, self.id = start.engine, ""
        self._start = start
        self._fields = fields_of(start)
        self._offset = start.offset if offset is None else offset
        self._spawned = spawned
        self._windows: dict[Hashable, _Window] = {}
        self._kept_bytes = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return SeededPosition, (self._start, self._spawned, self._offset)

    def address(self) -> Address:
        return dataclasses.replace(self._start, offset=self._offset)

    def seek(self, offset: int) -> None:
        with _LOCK:
            self._offset = unsigned("offset", offset, 64)

    def take(self, count: int, job: Job) -> None:
        origin = self.next_origin(count)
        offset = origin["address"]["offset"]
        try:
            job(origin)
        except BaseException:
            with _LOCK:
                if self._offset == offset + count:
                    self._offset = offset
            raise

    def next_origin(self, count: int, pending: int = 0) -> dict[str, Any]:
        return {"address": self._fields | {"offset": self._advance(count)}}

    def note(self, address: Message, count: int) -> None:
        """The offset has moved already."""

    def reserve(self, count: int) -> Range:
        return Range(dataclasses.replace(self._start, offset=self._advance(count)), count)

    def children(self, count: int) -> list[Address]:
        parent = self._start
        if parent.offset and count:
            parent = parent.child(_MIDWAY_CHILD).child(parent.offset)
        with _LOCK:
            first = self._spawned
            self._spawned += count
        return [parent.child(first + i) for i in range(count)]

    def next_number(self, key: Hashable) -> Any:
        """Take the next sample if it is one number and has been read ahead."""
        try:
            window = self._windows.get(key)
        except TypeError:  # A parameter is an array.
            return None
        if window is None or window.number is None:
            return None
        with _LOCK:
            offset = self._offset
            if not window.start <= offset < window.end:
                return None
            self._offset = offset + 1
        return window.number(offset - window.start)

    def next_samples(self, key: Hashable, count: int) -> NDArray[Any] | None:
        """Take the next samples if they have been read ahead."""
        try:
            window = self._windows.get(key)
        except TypeError:
            return None
        if window is None:
            return None
        with _LOCK:
            first = self._offset - window.start
            if first < 0 or self._offset + count > window.end:
                return None
            self._offset += count
        return window.values[first : first + count]

    def read_ahead(
        self,
        key: tuple[Any, ...],
        count: int,
        sample_bytes: int,
        fetch: Callable[[dict[str, Any], int], NDArray[Any]],
    ) -> NDArray[Any] | None:
        """Take the next samples, and keep more of them. Return None if that does not pay."""
        most = self._window_bytes(count * sample_bytes) // max(sample_bytes, 1)
        if not 0 < count <= most // _WINDOW_GROWTH:
            return None
        if (known := self.next_samples(key, count)) is not None:
            return known
        taken: list[NDArray[Any]] = []

        def job(origin: dict[str, Any]) -> None:
            offset = origin["address"]["offset"]
            size = max(count, min(_FIRST_WINDOW, most // _WINDOW_GROWTH))
            if (last := self._windows.get(key)) and 0 < offset - last.start <= most:
                size = min(most, _WINDOW_GROWTH * max(size, offset - last.start))
            try:
                values = fetch(origin, size)
            except OutOfRange:  # The engine's samples end within the window.
                values = fetch(origin, count)
            self._keep(key, offset, values)
            taken.append(values[:count])

        self.take(count, job)
        return taken[0]

    def _window_bytes(self, draw_bytes: int) -> int:
        wanted = _DRAWS_IN_A_WINDOW * draw_bytes
        if wanted <= _SMALL_WINDOW_BYTES or _WINDOW_GROWTH * draw_bytes > _LARGE_WINDOW_BYTES:
            return _SMALL_WINDOW_BYTES
        if len(_LARGE_READERS) < _MAX_LARGE_READERS:
            _LARGE_READERS.add(self)
        return min(wanted, _LARGE_WINDOW_BYTES) if self in _LARGE_READERS else _SMALL_WINDOW_BYTES

    def _keep(self, key: tuple[Any, ...], offset: int, values: NDArray[Any]) -> None:
        # As keys 0.0 and -0.0 are the same, but a sample that is zero can take their sign.
        if values.dtype.kind == "f" and not values.all() and 0 in key[1:]:
            return
        number = values.item if values.ndim == 1 else None
        with _LOCK:
            if old := self._windows.pop(key, None):
                self._kept_bytes -= old.values.nbytes
            self._kept_bytes += values.nbytes
            while len(self._windows) >= _MAX_WINDOWS or self._kept_bytes > _MAX_KEPT_BYTES:
                self._kept_bytes -= self._windows.pop(next(iter(self._windows))).values.nbytes
            self._windows[key] = _Window(offset, offset + len(values), values, number)

    def _advance(self, count: int) -> int:
        with _LOCK:
            offset = self._offset
            if offset + count > LAST_OFFSET:
                raise OutOfRange(f"{count} samples from offset {offset} would pass 2**64 - 1")
            self._offset += count
        return offset


class StreamPosition:
    """A named stream. It reads nothing ahead, so other jobs get every range that this one leaves."""

    def __init__(self, session: Session, stream: Message, expected: int | None) -> None:
        self.session = session
        self.id: str = stream.id
        self.engine = address_of(stream.next).engine
        self.expected = expected
        # The serialised address and the count of the last range, which is seldom asked for.
        self._last: tuple[bytes, int] | None = None

    @property
    def last(self) -> Range | None:
        """The range that was noted last."""
        if self._last is None:
            return None
        return Range(address_of(CLASSES["Address"].FromString(self._last[0])), self._last[1])

    def address(self) -> Address:
        return address_of(self.session.ask("GetStream", id=self.id).stream.next)

    def seek(self, offset: int) -> None:
        self.change("SeekStream", offset=offset)

    def change(self, method: str, **fields: Any) -> None:
        """Call a method that may move the stream."""
        stream = self.session.ask(method, id=self.id, **fields).stream
        if self.expected is not None:
            self.expected = stream.next.offset

    def next_origin(self, count: int, pending: int = 0) -> dict[str, Any]:
        expected = None if self.expected is None else self.expected + pending
        return {"stream": {"id": self.id, "expected_offset": expected}}

    def note(self, address: Message, count: int) -> None:
        self._last = address.SerializeToString(), count
        if self.expected is not None:
            self.expected = address.offset + count

    def take(self, count: int, job: Job) -> None:
        self.note(job(self.next_origin(count)), count)

    def reserve(self, count: int) -> Range:
        reply = self.session.ask(
            "ReserveRange", id=self.id, count=count, expected_offset=self.expected
        )
        self.note(reply.address, count)
        return Range(address_of(reply.address), count)

    def children(self, count: int) -> list[Address]:
        # Each child uses up an offset, so no job that shares the stream gets the same one.
        first = self.reserve(count).address
        parent = first.child(_SPAWNING_CHILD)
        return [parent.child(first.offset + i) for i in range(count)]
