"""Follows a job whose responses report how far it has come."""

from collections.abc import Callable

from variate import _api
from variate._api import Message
from variate._progress import Report
from variate._session import Session

_PROGRESS_FIELDS = {"address", "dtype", "completed", "estimates"}


def pin_address(request: Message, address: Message) -> None:
    """Turn a request into the pure fetch of the range that it was given."""
    request.origin.address.CopyFrom(address)
    request.ClearField("request_id")


def follow(
    session: Session,
    method: str,
    request: Message,
    total: int,
    report: Report,
    on_response: Callable[[Message], None] | None = None,
) -> list[Message]:
    """Run a job. Return its first response, its last, and those between that carry results.

    A retry starts from the beginning. A job that writes arrays keeps its request id, so that it is
    applied once. Any other asks by address, since it may outlast the server's memory of the id.
    """
    kind = _api.METHODS[method].response
    backoff = session.backoff()
    kept: list[Message] = []
    furthest = 0

    def take(data: bytes) -> None:
        nonlocal furthest
        response = kind.FromString(data)
        if not kept and request.origin.HasField("stream") and not _api.writes_arrays(request):
            pin_address(request, response.address)
        if len(kept) > 1 and all(f.name in _PROGRESS_FIELDS for f, _ in kept[-1].ListFields()):
            kept.pop()
        kept.append(response)
        if response.completed > furthest:
            furthest = response.completed
            backoff.reset()
            report(furthest, total)
        if on_response:
            on_response(response)

    def attempt() -> None:
        kept.clear()
        session.receive(method, request, take)

    backoff.run(attempt)
    return kept
