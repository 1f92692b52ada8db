"""Gets the caller's own arrays to the server for the time of one call."""

import contextlib
import secrets
from collections.abc import Callable
from typing import Any, Self, TypeAlias, TypeVar

from numpy.typing import ArrayLike, NDArray

from variate import _api
from variate._api import Message
from variate._download import TEMPORARY_PREFIX
from variate._session import Session
from variate.arrays import Array, transferable, upload
from variate.errors import Error, NotFound

T = TypeVar("T")

# An array on the server, its name, or the caller's own values.
AnyArray: TypeAlias = Array | str | ArrayLike

# What a request carries itself is sent again with each part of a split draw.
_INLINE_BYTES = 512 << 10
_MAX_LOSSES = 3


class Staging:
    """Names arrays in a request. What it has uploaded for that, it deletes on exit."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._uploads: dict[str, NDArray[Any]] = {}
        self._inline_bytes = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for name in self._uploads:
            # One attempt: a server that is away has lost the array, or will drop it as idle.
            with contextlib.suppress(Error):
                self._session.exchange("DeleteArray", _api.message("DeleteArrayRequest", name=name))

    def reference(self, array: AnyArray) -> Message:
        """Return an ArrayReference."""
        if isinstance(array, Array):
            return _api.message("ArrayReference", name=array.name, version=array.version)
        if not isinstance(array, str):
            name = TEMPORARY_PREFIX + secrets.token_hex(16)
            self._uploads[name] = transferable(array)
            array = upload(self._session, name, self._uploads[name]).name
        return _api.message("ArrayReference", name=array)

    def parameter(self, array: AnyArray) -> Message:
        """Return a ParameterArray, which holds the values itself if they are few."""
        if not isinstance(array, Array | str):
            array = transferable(array)
            if self.make_room(array.nbytes):
                given = {"dtype": _api.dtype_number(array.dtype), "values": array.tobytes()}
                return _api.message("ParameterArray", given=given)
        return _api.message("ParameterArray", stored=self.reference(array))

    def make_room(self, size: int) -> bool:
        """Count so many bytes towards the request's size, if they fit."""
        room = min(_INLINE_BYTES, self._session.greeting.limits.message_bytes // 2)
        if self._inline_bytes + size > room:
            return False
        self._inline_bytes += size
        return True

    def run(self, job: Callable[[], T]) -> T:
        """Run a job that may be repeated, and upload again if a restart takes the arrays."""
        for _ in range(_MAX_LOSSES):
            try:
                return job()
            except NotFound as error:
                if not self._uploads or TEMPORARY_PREFIX not in str(error):
                    raise
            for name, values in self._uploads.items():
                upload(self._session, name, values)
        return job()
