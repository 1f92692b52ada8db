"""Fetches a range of samples straight into an array."""

import concurrent.futures
import threading
from typing import Any

from numpy.typing import NDArray

from variate import _api
from variate._api import Message
from variate._long_job import pin_address
from variate._progress import Report
from variate._session import Session, Stop
from variate._transport import Connections
from variate.errors import Error

# Arrays whose names start so hold a call's own data. They never change, but may be uploaded anew.
TEMPORARY_PREFIX = "python-temporary/"

# The least that one connection fetches of a draw that is split.
_PIECE_BYTES = 2 << 20
_RESPONSE = _api.CLASSES["SampleResponse"]


class Download:
    """One draw. It is split over the connections, and resumes at the address that it has reached."""

    def __init__(
        self, session: Session, request: Message, out: NDArray[Any], report: Report
    ) -> None:
        """`request` is a SampleRequest, whose samples fill the C-contiguous `out`."""
        self._session = session
        self._request = request
        self._target = _api.bytes_of(out)
        self._sample_bytes = out.nbytes // max(request.count, 1)
        self._report = report
        self._received = 0
        self._reporting = threading.Lock()
        # Whether the request names its address and all else that a part of it needs.
        self._located = False

    def run(self) -> Message:
        """Fetch all the samples, and return the address of the first."""
        request, count = self._request, self._request.count
        self._received = 0
        pieces = min(self._session.settings.connections, len(self._target) // _PIECE_BYTES, count)
        if pieces <= 1:
            self._fetch(0, count)
            return request.origin.address
        source = request.source
        if source.HasField("distribution") and not source.arrays:
            self._located = request.origin.address.HasField("values_version")
        if not self._located:
            request.send_count = 0
            self._fetch(0, 0)
        bounds = [count * i // pieces for i in range(pieces + 1)]
        stop = Stop()
        others: list[concurrent.futures.Future[None]] = []

        def hand_out(connections: Connections) -> None:
            for i in range(1, pieces):
                part = bounds[i], bounds[i + 1], i, stop
                others.append(connections.threads.submit(self._fetch, *part))

        try:
            self._session.transport.use(hand_out)
            self._fetch(0, bounds[1], 0)
            # In order, so that a program's fault is reported at its lowest offset.
            for other in others:
                other.result()
        except BaseException:
            stop.request()
            concurrent.futures.wait(others)
            raise
        return request.origin.address

    def _fetch(
        self, begin: int, end: int, connection: int | None = None, stop: Stop | None = None
    ) -> None:
        size = max(self._sample_bytes, 1)
        position, limit = begin * self._sample_bytes, end * self._sample_bytes
        backoff = self._session.backoff()
        furthest, received = position, self._received

        def take(data: bytes) -> None:
            nonlocal position, furthest
            response, values = _api.split_values(_RESPONSE, data)
            if not self._located:
                self._locate(response)
            index = response.address.offset - self._request.origin.address.offset
            after = position + len(values)
            if index * self._sample_bytes + response.first_byte != position or after > limit:
                raise Error("the server sent a chunk that is not the next of this draw")
            self._target[position:after] = values
            position = after
            if after > furthest:
                backoff.reset()
                self._note(after - furthest)
                furthest = after

        def attempt() -> None:
            nonlocal position
            # A sample that came in parts starts again.
            position -= position % size
            request = self._part(position // size, end) if self._located else self._request
            self._session.receive("Sample", request, take, connection, stop)

        def may_wait() -> bool:
            """The range is taken, and its other pieces may be what fills the tenant's limit."""
            nonlocal received
            if received < self._received:
                received = self._received
                backoff.reset()
            return self._located

        backoff.run(attempt, may_wait)
        if position != limit or not self._located:
            raise Error("the server ended the draw early")

    def _note(self, size: int) -> None:
        with self._reporting:
            self._received += size
            self._report(self._received // self._sample_bytes, self._request.count)

    def _locate(self, first: Message) -> None:
        pin_address(self._request, first.address)
        self._request.ClearField("send_count")
        source = self._request.source
        if source.HasField("program") or source.arrays:
            source.row_origin = first.address.offset
        for name, version in first.versions.items():
            if source.HasField("program"):
                reference = source.program.inputs[name]
            else:
                reference = source.arrays[name].stored if source.arrays else source.array
            reference.name = reference.name or name
            if not reference.name.startswith(TEMPORARY_PREFIX):
                reference.version = version
        self._located = True

    def _part(self, begin: int, end: int) -> Message:
        part = type(self._request)()
        part.CopyFrom(self._request)
        part.origin.address.offset += begin
        part.count = end - begin
        return part
