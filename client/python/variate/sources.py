"""What a job draws: a distribution or a program."""

import abc
import operator
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.descriptor import FieldDescriptor
from numpy.typing import DTypeLike, NDArray

from variate import _api
from variate._api import Message
from variate._session import Session
from variate._staging import AnyArray, Staging
from variate.arrays import Array

_KINDS = _api.CLASSES["Distribution"].DESCRIPTOR.fields_by_name
_UNSIGNED = "unsigned_"
# For each distribution, the fields of its parameters in NumPy's order.
PARAMETERS: dict[str, dict[str, Any]] = {
    name: {f.name: f for f in kind.message_type.fields if not f.name.startswith(_UNSIGNED)}
    for name, kind in _KINDS.items()
}
# Longer lists go as bytes, which is quicker than number by number.
SHORT_LIST = 4096
# The parameters whose array is the set of items to pick from.
_POPULATIONS = {("choice", "a"), ("permutation", "x")}


class Source(abc.ABC):
    """What a job draws. It can be pickled, and used with any generator."""

    # The serialised message, without the arrays that each call stages.
    _bytes: bytes
    # The shape to which the parameters broadcast.
    _shape: tuple[int, ...] = ()
    # One sample's type, with its shape or its fields. The server is asked once, if need be.
    _layout: np.dtype[Any] | None = None

    @abc.abstractmethod
    def _message(self, staging: Staging, shape: tuple[int, ...]) -> Message:
        """Return the API's Source for samples that fill `shape`."""

    def _describe(self, session: Session, message: Message, engine: str) -> np.dtype[Any]:
        """Return the layout, and have the source checked without drawing."""
        if self._layout is None:
            origin = {"address": {"engine": _api.ENGINES.number(engine), "seed": 0}}
            self._layout = layout_of(session.ask("Sample", source=message, origin=origin))
        return self._layout


class Distribution(Source):
    """A built-in distribution, such as `Distribution("poisson", lam=10.7)`.

    Args:
        name: As in NumPy, or "bits", "bernoulli", "categorical", "erlang" or "truncated_normal".
        dtype: Default: float64, int64, or uint64 for "bits".
        inversion: Draw by the inverse distribution function, for common random numbers.
        dimensions: On a Sobol engine, makes each sample a point of so many dimensions.
        **parameters: Numbers, or arrays that broadcast as in NumPy. An `Array` stays on the server,
            and its shape must be the end of the draw's. Other arrays are copied.
    """

    _copies = True

    def __init__(
        self,
        name: str,
        /,
        *,
        dtype: DTypeLike | None = None,
        inversion: bool = False,
        dimensions: int | None = None,
        **parameters: Any,
    ) -> None:
        if name not in PARAMETERS:
            raise ValueError(f"there is no distribution {name!r}: take one of {', '.join(_KINDS)}")
        fields: dict[str, Any] = {}
        self._by_sample: dict[str, Array | NDArray[Any]] = {}
        self._lists: dict[str, AnyArray] = {}
        for key, value in parameters.items():
            field = PARAMETERS[name].get(key)
            if field is None:
                known = ", ".join(PARAMETERS[name]) or "none"
                raise TypeError(f"{name} has no parameter {key!r}: it has {known}")
            if not isinstance(value, Array | int | float):
                value = np.array(value) if self._copies else np.asarray(value)
            if _api.is_list(field):
                value = value if isinstance(value, Array) else _numbers(field, np.ravel(value))
                if isinstance(value, Array) or value.size > SHORT_LIST:
                    self._lists[key] = value
                else:
                    fields[key] = value.tolist()
            elif not getattr(value, "shape", ()):
                fields |= _number(field, value)
            elif (name, key) in _POPULATIONS:
                self._lists[key] = value
            else:
                self._by_sample[key] = value if isinstance(value, Array) else _numbers(field, value)
        if self._by_sample:
            self._shape = np.broadcast_shapes(*(a.shape for a in self._by_sample.values()))
        self._name = name
        self._dimensions = dimensions
        self._bytes = _api.message(
            "Source",
            distribution={name: _api.message(_KINDS[name].message_type.name, **fields)},
            dtype=None if dtype is None else _api.dtype_number(dtype),
            inversion=inversion,
            dimensions=dimensions,
        ).SerializeToString()

    @property
    def _is_plain(self) -> bool:
        """Whether a sample depends on its address and this message alone."""
        return not self._by_sample and not self._lists

    def _message(self, staging: Staging, shape: tuple[int, ...]) -> Message:
        message = _api.CLASSES["Source"].FromString(self._bytes)
        if self._by_sample and np.broadcast_shapes(self._shape, shape) != shape:
            raise ValueError(f"size {shape} does not hold parameters of the shape {self._shape}")
        for key, array in self._by_sample.items():
            message.arrays[key].CopyFrom(staging.parameter(_cycle(key, array, shape)))
        for key, values in self._lists.items():
            message.arrays[key].CopyFrom(staging.parameter(values))
        return message


class Program(Source):
    """A program in Variate's language. One run is one sample.

    Args:
        text: The source text, or the `Path` of a file that holds it.
        parameters: Values for its `param`s. Changing them compiles nothing.
        inputs: For each `input`, an `Array`, an array's name, or values to upload for each call.
            Default: the array with the input's name.
        outputs: The outputs that make up a sample. Default: all.
    """

    def __init__(
        self,
        text: str | Path,
        parameters: Mapping[str, float] | None = None,
        *,
        inputs: Mapping[str, AnyArray] | None = None,
        outputs: str | Iterable[str] = (),
    ) -> None:
        self._inputs = dict(inputs or {})
        self._bytes = _api.message(
            "Program",
            text=text_of(text).encode(),
            parameters={name: number_of(value) for name, value in (parameters or {}).items()},
            outputs=names_of(outputs),
        ).SerializeToString()

    def _message(self, staging: Staging, shape: tuple[int, ...]) -> Message:
        program = _api.CLASSES["Program"].FromString(self._bytes)
        for name, array in self._inputs.items():
            program.inputs[name].CopyFrom(staging.reference(array))
        return _api.message("Source", program=program)


def text_of(given: str | Path) -> str:
    """Take a text, or read it from a file."""
    if isinstance(given, str) and given.endswith(".vc") and ";" not in given:
        raise TypeError(f"a str is the text itself: give a file as pathlib.Path({given!r})")
    return given.read_bytes().decode() if isinstance(given, Path) else given


def names_of(names: str | Iterable[str]) -> list[str]:
    """Take one name, or several."""
    return [names] if isinstance(names, str) else list(names)


def number_of(value: Any) -> Message:
    """Return the value of a program's parameter."""
    if isinstance(value, bool | np.bool_):
        return _api.message("Number", truth=bool(value))
    if isinstance(value, int | np.integer):
        return _api.message("Number", **{_UNSIGNED * (int(value) >= 2**63) + "integer": int(value)})
    return _api.message("Number", real=value)


def layout_of(response: Message) -> np.dtype[Any]:
    """Return the type of the samples in a SampleResponse: a record if there are several fields."""
    fields = [(f.name, _api.DTYPES[f.dtype], tuple(f.shape)) for f in response.fields]
    if len(fields) == 1:
        return np.dtype(fields[0][1:])
    return np.dtype(fields) if fields else _api.DTYPES[response.dtype]


def _number(field: Any, value: Any) -> dict[str, Any]:
    """Return the field that holds one number."""
    value = value.item() if isinstance(value, np.ndarray) else value
    if field.type == FieldDescriptor.TYPE_BOOL:
        return {field.name: bool(value)}
    if field.type == FieldDescriptor.TYPE_DOUBLE:
        return {field.name: float(value)}
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    value = operator.index(value)
    return {_UNSIGNED * bool(field.containing_oneof and value >= 2**63) + field.name: value}


def _numbers(field: Any, values: NDArray[Any]) -> NDArray[Any]:
    """Return the values in the field's type."""
    if values.dtype == object:
        values = np.array(values.tolist())
    if field.type == FieldDescriptor.TYPE_DOUBLE:
        return values.astype(np.float64, casting="same_kind", copy=False)
    if values.dtype == np.uint64:
        return values
    return values.astype(np.int64, casting="safe" if values.size else "unsafe", copy=False)


def _cycle(name: str, array: Array | NDArray[Any], shape: tuple[int, ...]) -> AnyArray:
    """Return the fewest values whose repetition is `array` broadcast to `shape`."""
    sizes = array.shape
    while sizes[:1] == (1,):
        sizes = sizes[1:]
    end = shape[len(shape) - len(sizes) :]
    if not isinstance(array, Array):
        return np.broadcast_to(array.reshape(sizes), end).ravel()
    if sizes != end:
        raise ValueError(f"{name} is on the server: its shape {sizes} must be the end of {shape}")
    return array
