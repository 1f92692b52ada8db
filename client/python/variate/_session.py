"""Calls to the server, made again while it is away."""

import collections
import itertools
import random
import secrets
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar

import grpc

from variate import _api, _replicas
from variate._api import Message
from variate._settings import Settings
from variate._transport import Connections, Transport
from variate.errors import Cancelled, Error, ResourceExhausted, Unavailable

T = TypeVar("T")
_Metadata = tuple[tuple[str, str], ...]

_SHORTEST_PAUSE_SECONDS = 0.005
_LONGEST_PAUSE_SECONDS = 0.5
# For a host that drops packets instead of refusing them.
_GREETING_SECONDS = 10.0
# Not the `random` module's own generator, which the user may have seeded.
_JITTER = random.SystemRandom()
_THREAD_NUMBERS = itertools.count()


class _Thread(threading.local):
    def __init__(self) -> None:
        self.number = next(_THREAD_NUMBERS)


_THREAD = _Thread()


class Stop:
    """Lets one thread end the calls that others make for it."""

    def __init__(self) -> None:
        self.requested = False
        self._calls: list[Any] = []

    def watch(self, call: Any) -> None:
        """Cancel this call when the stop is requested."""
        self._calls.append(call)
        if self.requested:
            call.cancel()

    def request(self) -> None:
        """Cancel the calls."""
        self.requested = True
        while self._calls:
            self._calls.pop().cancel()


class Backoff:
    """Repeats an attempt that fails with UNAVAILABLE, until `seconds` pass without progress.

    The first retry is at once, since an idle connection may merely have closed.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline: float | None = None

    def reset(self) -> None:
        """Note progress."""
        self._deadline = None

    def run(self, attempt: Callable[[], T], may_wait: Callable[[], bool] = lambda: False) -> T:
        """Return the result of the first attempt that has one.

        While `may_wait()`, an attempt that meets a limit is repeated too.
        """
        pause = 0.0
        while True:
            try:
                return attempt()
            except (Unavailable, ResourceExhausted) as error:
                if isinstance(error, ResourceExhausted) and not may_wait():
                    raise
                if self._deadline is None:
                    self._deadline, pause = time.monotonic() + self._seconds, 0.0
                if time.monotonic() >= self._deadline:
                    raise
            time.sleep(pause * _JITTER.uniform(0.5, 1))
            pause = min(max(2 * pause, _SHORTEST_PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS)


class Session:
    """One client's calls, from any number of threads."""

    def __init__(self, settings: Settings, key: str = "") -> None:
        self.settings = settings
        self.transport = Transport(settings)
        # Replicas of any other version turn the calls away, so an upgrade changes no job's values.
        self.values_version: int | None = None
        self._is_remote = not settings.on_this_host
        self._home = _replicas.Home(settings.server, settings.array_group)
        self._key = key or secrets.token_hex(16)
        _SESSIONS[self._key] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.settings, self._key, self.values_version)

    @cached_property
    def greeting(self) -> Message:
        """The server's description, for its limits."""
        return self.ask("GetServerInfo")

    def greet(self, wait: float) -> None:
        """Fail unless a server answers, now or within `wait` seconds."""
        request = _api.message("GetServerInfoRequest")
        try:
            reply = Backoff(wait).run(
                lambda: self.exchange("GetServerInfo", request, _GREETING_SECONDS)
            )
        except Error as error:
            if error.reason not in ("UNAVAILABLE", "DEADLINE_EXCEEDED"):
                raise
            way = "over TLS" if self.settings.encrypted else "in plaintext"
            raise Unavailable(
                f"no server answers at {self.settings.server} {way}: {error}"
            ) from None
        self.greeting = _api.METHODS["GetServerInfo"].response.FromString(reply)
        self.values_version = self.greeting.values_version

    def backoff(self) -> Backoff:
        """Return the retries for one call."""
        return Backoff(self.settings.retry_for)

    def request(self, method: str, /, **fields: Any) -> Message:
        """Make a method's request. It gets an id if it changes state."""
        request = _api.message(_api.METHODS[method].request, **fields)
        if _api.changes_state(request):
            self.transport.identify(request)
        return request

    def ask(self, method: str, /, **fields: Any) -> Message:
        """Call a method that has one request and one response."""
        request = self.request(method, **fields)
        reply = self.backoff().run(lambda: self.exchange(method, request))
        return _api.METHODS[method].response.FromString(reply)

    def pages(self, method: str, items: str, /, **fields: Any) -> Iterator[Message]:
        """Yield the `items` of each page of a list."""
        token = ""
        while True:
            page = self.ask(method, page_token=token, **fields)
            yield from getattr(page, items)
            if not (token := page.next_page_token):
                return

    def exchange(self, method: str, request: Message, timeout: float | None = None) -> bytes:
        """Make one attempt at a call with one request and one response."""

        def call(channel: Any, metadata: _Metadata) -> bytes:
            start = channel.unary_unary(_api.METHODS[method].path)
            return bytes(start(request.SerializeToString(), timeout, metadata))

        return self._route(method, request, call)

    def send(self, method: str, head: Message, rest: Iterator[bytes]) -> Message:
        """Make one attempt at a call with many requests and one response."""

        def call(channel: Any, metadata: _Metadata) -> Message:
            start = channel.stream_unary(_api.METHODS[method].path)
            reply = start.future(itertools.chain([head.SerializeToString()], rest), None, metadata)
            try:
                return _api.METHODS[method].response.FromString(reply.result())
            finally:
                reply.cancel()

        return self._route(method, head, call)

    def receive(
        self,
        method: str,
        request: Message,
        take: Callable[[bytes], None],
        connection: int | None = None,
        stop: Stop | None = None,
    ) -> None:
        """Make one attempt at a call with one request, and give each response to `take`."""

        answered = False

        def call(channel: Any, metadata: _Metadata) -> None:
            nonlocal answered
            start = channel.unary_stream(_api.METHODS[method].path)
            responses = start(request.SerializeToString(), None, metadata)
            try:
                if stop:
                    stop.watch(responses)
                for response in responses:
                    answered = True
                    take(response)
            finally:
                responses.cancel()
                # A refusal can overtake the headers, and gRPC frees no call with an unread event.
                responses.initial_metadata()

        if stop and stop.requested:
            raise Cancelled("the call was stopped")
        try:
            self._route(method, request, call, connection)
        except Unavailable as error:
            # `CancelJob` gives no reason either when it comes in the middle of a write.
            if answered and error.reason == "CANCELLED":
                raise Cancelled("the job was cancelled") from None
            raise

    def _route(
        self,
        method: str,
        request: Message,
        call: Callable[[Any, _Metadata], T],
        connection: int | None = None,
    ) -> T:
        """Give a call its channel and its headers."""

        def routed(connections: Connections) -> T:
            metadata = connections.metadata
            if self.values_version is not None:
                metadata += (("variate-values-version", str(self.values_version)),)
            replica = ""
            if self._is_remote and _replicas.is_bound(method, request):
                replica = self._home.choose(lambda r: _answers(connections, r, metadata))
            number = _THREAD.number if connection is None else connection
            channel = connections.channel(number, replica)
            try:
                return call(channel, metadata)
            except KeyboardInterrupt:
                # It may have come inside gRPC, and left a call running or the channel's lock held.
                connections.discard(channel)
                raise

        try:
            return self.transport.use(routed)
        except Unavailable:
            self._home.doubt()
            raise


def _answers(connections: Connections, replica: str, metadata: _Metadata) -> bool:
    call: Any = connections.channel(0, replica).unary_unary(_api.METHODS["GetServerInfo"].path)
    try:
        call(b"", _GREETING_SECONDS, metadata)
    except grpc.RpcError as error:
        return error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
    return True


_SESSIONS: weakref.WeakValueDictionary[str, Session] = weakref.WeakValueDictionary()
# A worker unpickles its client for every task, and should not connect for each.
_RESTORED: collections.deque[Session] = collections.deque(maxlen=16)


def _restore(settings: Settings, key: str, values_version: int) -> Session:
    session = _SESSIONS.get(key)
    if session is None:
        session = Session(settings, key)
        session.values_version = values_version
        _RESTORED.append(session)
    return session
