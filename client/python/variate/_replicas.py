"""Finds the one replica that holds a client's arrays."""

import contextlib
import socket
import zlib
from collections.abc import Callable

from google.protobuf.message import Message as AnyMessage

from variate._api import Message
from variate.errors import Unavailable

# The schemes of a target that lists addresses.
LISTS = "ipv4:", "ipv6:"

_GRPC_DEFAULT_PORT = "443"
_JOBS = ("Sample", "Reduce", "SamplePosterior", "EvaluateDensity")


class Home:
    """The replica for calls that touch arrays or jobs.

    Every client, in any language, ranks the replicas alike and takes the first that answers. It
    stays there for as long as that one does.
    """

    def __init__(self, server: str, group: str) -> None:
        self._server = server
        self._group = group
        self._replica = ""
        self._settled = False

    def choose(self, answers: Callable[[str], bool]) -> str:
        """Return the replica's address, or "" if the server's name cannot be resolved here."""
        if not self._settled:
            ranked = sorted(
                _addresses(self._server), key=lambda r: (r != self._replica, self._rank(r), r)
            )
            replica = next(filter(answers, ranked), None) if ranked else ""
            if replica is None:
                raise Unavailable(f"no replica of {self._server} answers")
            self._replica, self._settled = replica, True
        return self._replica

    def doubt(self) -> None:
        """Have the next call check that the replica still answers."""
        self._settled = False

    def _rank(self, replica: str) -> int:
        return zlib.crc32(str(zlib.crc32(f"{self._group} {replica}".encode())).encode())


def is_bound(method: str, request: Message) -> bool:
    """Whether a call must go to the home replica."""
    return "Array" in method or "Job" in method or (method in _JOBS and _names_arrays(request))


def names_of(server: str) -> list[str]:
    """Return a target's HOST:PORT, or those that it lists."""
    if server.startswith((*LISTS, "dns:")):
        server = server.partition(":")[2]
    return server.removeprefix("///").split(",")


def _names_arrays(message: Message) -> bool:
    if message.DESCRIPTOR.name == "ArrayReference":
        return True
    for field, value in message.ListFields():
        # An input that the request does not name reads the array of its own name.
        if field.name in ("into", "transform") or (
            field.name == "program" and b"input" in value.text
        ):
            return True
        if field.message_type and field.name not in ("origin", "distribution", "parameters"):
            parts = [value] if isinstance(value, AnyMessage) else value.values()
            if any(map(_names_arrays, parts)):
                return True
    return False


def _addresses(server: str) -> set[str]:
    """Return a target for each replica, or none if only gRPC or a proxy can resolve the name."""
    addresses = set()
    for name in names_of(server):
        host, _, port = name.rpartition(":")
        if not port.isdigit():
            host, port = name, _GRPC_DEFAULT_PORT
        with contextlib.suppress(socket.gaierror):
            for family, *_, found in socket.getaddrinfo(
                host.strip("[]"), port, type=socket.SOCK_STREAM
            ):
                scheme = "ipv6:[{}]:{}" if family == socket.AF_INET6 else "ipv4:{}:{}"
                addresses.add(scheme.format(found[0], port))
    return addresses
