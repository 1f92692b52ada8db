"""The gRPC channels of a client."""

import contextlib
import itertools
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import grpc
import numpy as np

from variate import _api, _replicas, errors
from variate._forks import FORKS
from variate._settings import Settings

T = TypeVar("T")

_READ_AHEAD_BYTES = 2 << 20
_OPTIONS = [
    # Channels with equal options would otherwise share one connection.
    ("grpc.use_local_subchannel_pool", 1),
    # The client retries by itself, since only it can resume at an address.
    ("grpc.enable_retries", 0),
    # The defaults, 1 s rising to 120 s, would leave a restarted server unused for minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    # Finds a host that vanished without closing the connection, also in a long, silent call.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Larger buffers cost more in page faults and cache misses than they gain.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", _READ_AHEAD_BYTES),
    ("grpc.http2.max_frame_size", _READ_AHEAD_BYTES),
    # The calling thread reads its own responses, which saves two changes of thread for each.
    ("SingleThreadedUnaryStream", 1),
]
_BALANCING = [
    (
        "grpc.service_config",
        '{"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}}',
    ),
    # An upgrade can replace all replicas within the default, 30 s.
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
]
# Threads are started only while none is idle.
_MAX_THREADS = 256
# Just under the most to which glibc's allocator adapts.
_LARGE_BLOCK_BYTES = 31 << 20
_PROBE_SECONDS = 0.1
_UNAVAILABLE = 14
# What grpcio tells the calls on a channel that is closed.
_DISCARDED = "Channel closed!"


class Connections:
    """Channels to one server, and threads to read them. Each starts when it is first needed."""

    def __init__(self, settings: Settings) -> None:
        self.metadata = settings.metadata()
        self._settings = settings
        self._credentials = settings.channel_credentials()
        self._lock = threading.Lock()
        self._channels: dict[tuple[str, int], grpc.Channel] = {}
        self.closed = False
        self.threads = ThreadPoolExecutor(_MAX_THREADS, "variate")
        # Once glibc has seen so large a block freed, it keeps the memory of each response for the
        # next instead of returning it to the kernel. The page faults would cost more than the copy.
        np.empty(_LARGE_BLOCK_BYTES, np.uint8)

    def channel(self, number: int, replica: str = "") -> grpc.Channel:
        """Return a channel that balances over the server's replicas, or one to this replica."""
        key = replica, number % self._settings.connections
        with self._lock:
            if self.closed:
                raise errors.Cancelled("the client was closed")
            if key not in self._channels:
                self._channels[key] = self._open(replica)
            return self._channels[key]

    def discard(self, channel: grpc.Channel) -> None:
        """Close one channel. Other threads' calls on it are made again on a new one."""
        with self._lock:
            self._channels = {k: c for k, c in self._channels.items() if c is not channel}
        channel.close()

    def _open(self, replica: str) -> grpc.Channel:
        server = self._settings.server
        options: list[tuple[str, Any]] = list(_OPTIONS)
        if not replica and not self._settings.on_this_host:
            options += _BALANCING
        is_list = server.startswith(_replicas.LISTS)
        # A certificate has the name that stands for the replicas, or else their addresses.
        if is_list != bool(replica):
            options.append(("grpc.default_authority", _replicas.names_of(server)[0]))
        # An `http_proxy` in the environment must not carry a plaintext token off this host.
        if is_list or replica or self._settings.on_this_host:
            options.append(("grpc.enable_http_proxy", 0))
        if self._credentials:
            return grpc.secure_channel(replica or server, self._credentials, options)
        return grpc.insecure_channel(replica or server, options)

    def close(self) -> None:
        """End the calls in flight, and the threads."""
        with self._lock:
            self.closed = True
        for channel in self._channels.values():
            channel.close()
        self.threads.shutdown(wait=False)


class Transport:
    """A client's connections and request ids in this process."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connections: Connections | None = None
        self.renew()
        FORKS.watch(self)

    def renew(self) -> None:
        """Take a client id that no other process has, and a lock that no thread holds."""
        self._lock = threading.Lock()
        self._client_id, self._sequence = secrets.token_hex(16), itertools.count(1)

    def identify(self, request: _api.Message) -> None:
        """Give an id to a message that changes state."""
        request.request_id.client_id = self._client_id
        with self._lock:
            request.request_id.sequence = next(self._sequence)

    def use(self, work: Callable[[Connections], T]) -> T:
        """Lend the connections, and turn gRPC's errors into ours."""
        FORKS.begin_call(self._probe)
        try:
            connections = self._open()
            return work(connections)
        except grpc.RpcError as error:
            failure = _translated(error.with_traceback(None), connections.closed)
        finally:
            FORKS.end_call()
        # Raised here it does not refer to the call, which would keep gRPC from shutting down.
        raise failure

    def _open(self) -> Connections:
        with self._lock:
            self._connections = self._connections or Connections(self._settings)
            return self._connections

    def _probe(self) -> None:
        with contextlib.suppress(grpc.RpcError):
            call: Any = self._open().channel(0).unary_unary(_api.METHODS["GetServerInfo"].path)
            call(b"", _PROBE_SECONDS)

    def close(self) -> None:
        """Close the connections. The next use opens new ones."""
        with self._lock:
            connections, self._connections = self._connections, None
            if connections and not FORKS.fault:
                connections.close()


def _translated(error: Any, closed: bool) -> errors.Error:
    # The reason is google.rpc.Status.details[0].value, as a google.rpc.ErrorInfo, field 1.
    data = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    for number in (3, 2, 1):
        _, first, end = next(_api.delimited_fields(data, number), (0, 0, 0))
        data = data[first:end]
    code = error.code()
    # A stopping server's gRPC cancels the calls that it has not handed on, and gives no reason.
    if code == grpc.StatusCode.CANCELLED and not data and not closed:
        reason = "UNAVAILABLE" if _DISCARDED in (error.details() or "") else code.name
        return errors.from_status(_UNAVAILABLE, "the call was dropped", reason)
    return errors.from_status(
        code.value[0], error.details() or code.name, data.decode() or code.name
    )
