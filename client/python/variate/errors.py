"""The exceptions that stand for the server's errors."""


class Error(Exception):
    """A call failed. The text is the server's message.

    Attributes:
        reason: A fixed word for the cause, such as "DUPLICATE_SEED".
    """

    reason = ""


class InvalidArgument(Error, ValueError):
    """A parameter, a field or a program is wrong."""


class OutOfRange(Error, ValueError):
    """The range passes the last offset, or a run of a program failed."""


class NotFound(Error, LookupError):
    """There is no such stream, array or job."""


class AlreadyExists(Error):
    """The stream's id is taken, or another stream gives the same numbers."""


class OffsetMismatch(Error):
    """The stream is not at the offset that was expected."""


class FailedPrecondition(Error):
    """A version differs, an import would rewind a stream, or this process cannot use gRPC."""


class Unauthenticated(Error, PermissionError):
    """The server knows neither the token nor the certificate."""


class ResourceExhausted(Error):
    """The tenant or the device is at a limit."""


class Unavailable(Error, ConnectionError):
    """No server answered within `retry_for`."""


class Cancelled(Error):
    """The job was cancelled."""


class ConvergenceWarning(UserWarning):
    """The chains failed a check, so the results may be far from the posterior."""


# By canonical gRPC code.
_KINDS: dict[int, type[Error]] = {
    1: Cancelled,
    3: InvalidArgument,
    5: NotFound,
    6: AlreadyExists,
    8: ResourceExhausted,
    9: FailedPrecondition,
    10: OffsetMismatch,
    11: OutOfRange,
    14: Unavailable,
    16: Unauthenticated,
}


def from_status(code: int, message: str, reason: str) -> Error:
    """Return the exception for a canonical gRPC code."""
    error = _KINDS.get(code, Error)(message)
    error.reason = reason
    return error
