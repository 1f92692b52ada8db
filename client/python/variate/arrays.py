"""Arrays in the memory of the server's device."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from variate import _api
from variate._api import Message
from variate._download import Download
from variate._progress import Progress, reporting
from variate._session import Session

_UPLOAD_CHUNK_BYTES = 1 << 20
# The dtypes that the server lacks, and those that hold their values.
_WIDER = {"b": np.int32, "i": np.int32, "u": np.uint32, "f": np.float32}


@dataclass(frozen=True)
class Array:
    """One version of an array on the server. `numpy.asarray` downloads it.

    Once its name has been written again, using it fails. Give the name alone for the latest version.
    """

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    version: int
    _session: Session = field(repr=False, compare=False)

    def download(
        self, out: NDArray[Any] | None = None, *, progress: Progress = None
    ) -> NDArray[Any]:
        """Return the values, in `out` if it is given."""
        if out is None:
            out = np.empty(self.shape, self.dtype)
        check_out(out, self.dtype, self.shape)
        source = {"array": {"name": self.name, "version": self.version}}
        request = self._session.request("Sample", source=source, count=out.size)
        with reporting(self._session, progress) as report:
            Download(self._session, request, out, report).run()
        return out

    def delete(self) -> None:
        """Remove the array of this name."""
        self._session.ask("DeleteArray", name=self.name)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on the server cannot be had without a copy")
        return np.asarray(self.download(), dtype)


def array_of(session: Session, message: Message) -> Array:
    """Read an array's description from a response."""
    dtype = _api.DTYPES[message.dtype]
    return Array(message.name, dtype, tuple(message.shape), message.version, session)


def check_out(out: NDArray[Any], dtype: np.dtype[Any], shape: tuple[int, ...]) -> None:
    """Refuse an array that cannot take these values in place, with NumPy's kinds of error."""
    if not (isinstance(out, np.ndarray) and out.flags.carray and out.dtype.isnative):
        raise ValueError("out must be a contiguous, writable, aligned array in native byte order")
    if out.dtype != dtype:
        raise TypeError(f"out has the dtype {out.dtype}, and the values have {dtype}")
    if out.shape != shape:
        raise ValueError(f"out has the shape {out.shape}, and the values have {shape}")


def transferable(values: ArrayLike) -> NDArray[Any]:
    """Return the same numbers, C-contiguous and in a dtype of the server's."""
    if np.ma.is_masked(values):
        raise ValueError("the server cannot leave out masked values: fill or compress the array")
    array = np.asarray(values)
    dtype = array.dtype.newbyteorder("=")
    if dtype.itemsize < 4 and dtype.kind in _WIDER:
        dtype = np.dtype(_WIDER[dtype.kind])
    _api.dtype_number(dtype)
    return np.ascontiguousarray(array, dtype)


def upload(session: Session, name: str, values: NDArray[Any]) -> Array:
    """Create or replace an array from `transferable` values."""
    dtype = _api.dtype_number(values.dtype)
    head = session.request("UploadArray", name=name, dtype=dtype, shape=values.shape)
    size = min(_UPLOAD_CHUNK_BYTES, session.greeting.limits.message_bytes // 2)
    data = _api.bytes_of(values).data

    def parts() -> Iterator[bytes]:
        for start in range(0, len(data), size):
            yield _api.only_values(type(head), data[start : start + size])

    response = session.backoff().run(lambda: session.send("UploadArray", head, parts()))
    return array_of(session, response.array)
