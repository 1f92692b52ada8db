"""The gRPC channels of a client, and how they get past a fork."""

import itertools
import os
import secrets
import threading
import weakref
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc
import numpy as np

from variate import _api, _replicas, errors
from variate._settings import Settings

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
_FORK_PATIENCE_SECONDS = 1.0


class Connections:
    """Channels to one server, and threads to read them. Each starts when it is first needed."""

    def __init__(self, settings: Settings) -> None:
        self.metadata = settings.metadata()
        self._settings = settings
        self._credentials = settings.channel_credentials()
        self._lock = threading.Lock()
        self._channels: dict[tuple[str, int], grpc.Channel] = {}
        self._closed = False
        self.threads = ThreadPoolExecutor(_MAX_THREADS, "variate")
        # Once glibc has seen so large a block freed, it keeps the memory of each response for the
        # next instead of returning it to the kernel. The page faults would cost more than the copy.
        np.empty(_LARGE_BLOCK_BYTES, np.uint8)

    def channel(self, number: int, replica: str = "") -> grpc.Channel:
        """Return a channel that balances over the server's replicas, or one to this replica."""
        key = replica, number % self._settings.connections
        with self._lock:
            if self._closed:
                raise errors.Cancelled("the client was closed")
            if key not in self._channels:
                self._channels[key] = self._open(replica)
            return self._channels[key]

    def _open(self, replica: str) -> grpc.Channel:
        server = self._settings.server
        options: list[tuple[str, Any]] = list(_OPTIONS)
        if replica or self._settings.on_this_host:
            # An `http_proxy` in the environment must not carry a plaintext token off this host.
            options.append(("grpc.enable_http_proxy", 0))
        else:
            options += _BALANCING
        if replica and (name := _replicas.dns_name_of(server)):
            options.append(("grpc.default_authority", name))
        if self._credentials:
            return grpc.secure_channel(replica or server, self._credentials, options)
        return grpc.insecure_channel(replica or server, options)

    def close(self) -> None:
        """End the calls in flight, and the threads."""
        with self._lock:
            self._closed = True
        for channel in self._channels.values():
            channel.close()
        self.threads.shutdown(wait=False)


class _Forks:
    """Shuts gRPC down before a fork, so that the parent and the child each start it afresh.

    Its threads do not survive a fork, and not every build has the handlers that restart them.
    """

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.transports: weakref.WeakSet[Transport] = weakref.WeakSet()
        self.calls = 0
        self.forking = False
        self.broken = False

    def before(self) -> None:
        self.changed.acquire()
        self.forking = True
        if not self.broken and self.changed.wait_for(
            lambda: not self.calls, _FORK_PATIENCE_SECONDS
        ):
            for transport in self.transports:
                transport.close()

    def in_parent(self) -> None:
        self.forking = False
        self.changed.notify_all()
        self.changed.release()

    def in_child(self) -> None:
        self.broken |= self.calls > 0
        self.changed, self.forking = threading.Condition(), False
        for transport in self.transports:
            transport.renew_ids()


_FORKS = _Forks()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_FORKS.before, after_in_parent=_FORKS.in_parent, after_in_child=_FORKS.in_child
    )


class Transport:
    """A client's connections and request ids in this process."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._connections: Connections | None = None
        self.renew_ids()
        with _FORKS.changed:
            _FORKS.transports.add(self)

    def renew_ids(self) -> None:
        """Take a client id that no other process has."""
        self._client_id, self._sequence = secrets.token_hex(16), itertools.count(1)

    def identify(self, request: _api.Message) -> None:
        """Give an id to a message that changes state."""
        request.request_id.client_id = self._client_id
        with _FORKS.changed:
            request.request_id.sequence = next(self._sequence)

    @contextmanager
    def use(self) -> Iterator[Connections]:
        """Lend the connections, and turn gRPC's errors into ours."""
        with _FORKS.changed:
            if _FORKS.broken:
                raise errors.FailedPrecondition(
                    "this process was forked during another thread's call, which gRPC does not "
                    "survive: fork between calls, or start processes with 'spawn'"
                )
            while _FORKS.forking:
                _FORKS.changed.wait()
            connections = self._connections = self._connections or Connections(self._settings)
            _FORKS.calls += 1
        try:
            yield connections
        except grpc.RpcError as error:
            raise _translated(error) from None
        finally:
            with _FORKS.changed:
                _FORKS.calls -= 1
                if _FORKS.forking:
                    _FORKS.changed.notify_all()

    def close(self) -> None:
        """Close the connections. The next use opens new ones."""
        with _FORKS.changed:
            connections, self._connections = self._connections, None
            if connections and not _FORKS.broken:
                connections.close()


def _translated(error: Any) -> errors.Error:
    # The reason is google.rpc.Status.details[0].value, as a google.rpc.ErrorInfo, field 1.
    data = dict(error.trailing_metadata() or ()).get("grpc-status-details-bin", b"")
    for number in (3, 2, 1):
        _, first, end = next(_api.delimited_fields(data, number), (0, 0, 0))
        data = data[first:end]
    code = error.code()
    return errors.from_status(code.value[0], error.details(), data.decode() or code.name)
