"""NumPy's methods for uniform integers and bytes."""

import builtins
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from variate._jobs import Jobs, Size, shape_of
from variate._scalars import known
from variate.sources import Distribution

_WORD_BYTES = 4


def _integers(dtype: DTypeLike, low: Any, high: Any, endpoint: bool) -> Distribution:
    """Turn NumPy's bounds into closed ones, in a dtype that the server has.

    The server cannot check bounds that no field holds, nor those of the narrow dtypes.
    """
    dtype = _integer_dtype(dtype)
    low, high = (0, low) if high is None else (low, high)
    low, high = _whole(low), _whole(high)
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    step = 0 if endpoint else 1
    for name, bound, shift in (("low", low, 0), ("high", high, step)):
        ends = (bound,) if isinstance(bound, int) else bound.size and (bound.min(), bound.max())
        for end in ends or ():
            if not least + shift <= int(end) <= most + shift:
                raise ValueError(
                    f"{name} = {end} is not allowed: "
                    f"for {dtype} it must be from {least + shift} to {most + shift}"
                )
    served = dtype if dtype.itemsize >= _WORD_BYTES else np.dtype(np.int32)
    if isinstance(low, int) and isinstance(high, int) and high < 2**64:
        return known("integers", served, low=low, high=high, endpoint=endpoint)
    # Closing an empty range could wrap around.
    if not endpoint and np.any(low >= high):
        raise ValueError("each low must be below its high")
    if isinstance(high, np.ndarray) and high.dtype.itemsize < 8:
        high = high.astype(np.int64)
    wide = np.uint64 if dtype == np.uint64 else np.int64
    low, high = np.asarray(low, wide), np.asarray(high - step, wide)
    return known("integers", served, low=low, high=high, endpoint=True)


def _integer_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    dtype = np.dtype(dtype)
    if dtype.kind not in "biu":
        raise TypeError(f"dtype = {dtype} is not allowed: it must be of integers or bools")
    if not dtype.isnative:
        raise ValueError(f"dtype = {dtype} is not allowed: it must have native byte order")
    return dtype


def _whole(bound: Any) -> int | NDArray[Any]:
    """Cut off fractions, and round no large integer."""
    if isinstance(bound, int) or np.ndim(bound) == 0:
        return int(bound)
    array = np.asarray(bound)
    if array.dtype.kind in "iu":
        return array
    return np.asarray(np.frompyfunc(int, 1, 1)(np.asarray(bound, object)))


def _words() -> Distribution:
    return known("bits", np.uint32)


class Integers(Jobs):
    """Each method has the signature and the meaning of NumPy's of the same name."""

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = np.int64,
        endpoint: bool = False,
    ) -> Any:
        """Draw uniform integers in [low, high), or in [0, low) if there is no `high`.

        A dtype narrower than 32 bits gives the values of int32.
        """
        recipe = _integers, dtype, low, high, endpoint
        if size is not None and math.prod(shape_of(size)) == 0:
            return np.empty(shape_of(size), _integer_dtype(dtype))
        values = self._sample(recipe, size)
        if type(values) is not int:
            return values.astype(dtype, copy=False)
        return dtype(values) if isinstance(dtype, type) else np.dtype(dtype).type(values)

    def bytes(self, length: int) -> builtins.bytes:
        """Draw random bytes, four for each offset. They are not for cryptography."""
        (length,) = shape_of(int(length))
        words: NDArray[np.uint32] = self._sample((_words,), -(-length // _WORD_BYTES))
        return words.view(np.uint8)[:length].tobytes()
