"""NumPy's methods that pick or reorder items. The server draws the indices."""

import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, NDArray

from variate._jobs import Jobs, Size, shape_of
from variate._scalars import known
from variate._vectors import reals, with_lists
from variate.sources import Distribution


def _permutation(count: int) -> Distribution:
    return known("permutation", np.int64, (count,), x=count)


def _item(population: int) -> Distribution:
    return known("choice", np.int64, a=population)


def _probabilities(p: ArrayLike, population: int) -> NDArray[np.float64]:
    """Refuse weights whose sum is not 1, as NumPy does. The server takes any."""
    given = np.asarray(p)
    p = reals("p", given)
    if len(p) != population:
        raise ValueError(f"p has {len(p)} probabilities, and there are {population} items")
    precision = max(np.finfo(given.dtype if given.dtype.kind == "f" else float).eps, 2.0**-52)
    if not abs((total := p.sum()) - 1) <= math.sqrt(precision):
        raise ValueError(f"the sum of p is {total}: it must be 1")
    return p


class Selections(Jobs):
    """Each method has the signature and the meaning of NumPy's of the same name."""

    def categorical(self, p: ArrayLike, size: Size = None) -> Any:
        """Draw indices by the weights `p`, whose sum need not be 1. NumPy lacks this."""
        return self._sample(with_lists("categorical", np.int64, (), {"p": reals("p", p)}), size)

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Draw items of an array along `axis`, or numbers below `a`.

        Without replacement, all the items together take one offset. They are in a random order
        whatever `shuffle` is.
        """
        if type(a) is int:
            return self._indices(a, size, replace, p)
        items = np.asarray(a)
        if items.ndim == 0:
            if not isinstance(population := items.item(), int):
                raise ValueError(f"a must be a sequence or an integer, not {type(a)}")
            return self._indices(population, size, replace, p)
        indices = self._indices(items.shape[axis], size, replace, p)
        if items.ndim > 1:
            return items.take(indices, axis)
        return items[indices] if size is None else items[indices.ravel()].reshape(indices.shape)

    def _indices(self, population: int, size: Size, replace: bool, p: ArrayLike | None) -> Any:
        if size is None and replace and p is None:
            return self._sample((_item, population), None)
        lists = {} if p is None else {"p": _probabilities(p, population)}
        shape = () if size is None else shape_of(size)
        count = math.prod(shape)
        if count == 0:
            return np.empty(shape, np.int64)
        if replace:
            return self._sample(with_lists("choice", np.int64, (), lists, a=population), size)
        recipe = with_lists(
            "choice", np.int64, (count,), lists, a=population, size=count, replace=False
        )
        indices = self._sample(recipe, None).reshape(shape)
        return indices.item() if size is None else indices

    def _orders(self, count: int, shape: tuple[int, ...] = ()) -> NDArray[np.int64]:
        """Draw permutations of `count` items."""
        if count <= 0:
            return np.empty((*shape, 0), np.int64)
        orders: NDArray[np.int64] = self._sample((_permutation, count), shape)
        return orders

    def permutation(self, x: ArrayLike, axis: int = 0) -> Any:
        """Return a copy of an array in a random order along `axis`, or the numbers below `x`."""
        if isinstance(x, int | np.integer):
            return self._orders(operator.index(x))
        items = np.asarray(x)
        axis = normalize_axis_index(axis, items.ndim)
        return items.take(self._orders(items.shape[axis]), axis)

    def permuted(
        self, x: ArrayLike, *, axis: int | None = None, out: NDArray[Any] | None = None
    ) -> Any:
        """Put each slice along `axis` in a random order of its own. Each takes one offset."""
        items = np.asarray(x)
        if items.ndim == 0 or not isinstance(out, np.ndarray | None):
            raise TypeError("x must be a sequence, and out an array")
        if out is None:
            out = np.empty_like(items)
        elif out.shape != items.shape or not out.flags.writeable:
            raise ValueError(f"out must be writable, and have the shape of x, {items.shape}")
        elif not np.can_cast(items.dtype, out.dtype):
            raise TypeError(f"out has the dtype {out.dtype}, which cannot hold {items.dtype}")
        if axis is None:
            out[...] = self.permutation(items.ravel()).reshape(items.shape)
        else:
            slices = np.moveaxis(items, axis, -1)
            orders = self._orders(slices.shape[-1], slices.shape[:-1])
            np.moveaxis(out, axis, -1)[...] = np.take_along_axis(slices, orders, -1)
        return out

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Put an array along `axis`, or a mutable sequence, in a random order in place."""
        count = len(x)
        if isinstance(x, np.ndarray):
            if not x.flags.writeable:
                raise ValueError("the array is read-only")
            axis = normalize_axis_index(axis, x.ndim)
            x[...] = x.take(self._orders(x.shape[axis]), axis)
            return
        if axis != 0:
            raise NotImplementedError("axis is only for arrays")
        if not isinstance(x, Sequence):
            warnings.warn(
                f"a {type(x).__name__} is no Sequence: if its items are views, some may be lost",
                stacklevel=2,
            )
        items = [x[i] for i in range(count)]
        if items:
            x[0] = items[0]  # An immutable sequence fails here, before the generator moves.
        for place, index in enumerate(self._orders(count).tolist()):
            x[place] = items[index]
