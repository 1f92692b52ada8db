"""The messages and methods of the gRPC API, read from its descriptors."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from google.protobuf import descriptor_pb2, message_factory
from numpy.typing import DTypeLike, NDArray

DATA = Path(__file__).parent / "data"

# The classes are made at run time, so a type checker knows none of their fields.
Message: TypeAlias = Any

_FILES = descriptor_pb2.FileDescriptorSet.FromString((DATA / "api.binpb").read_bytes()).file
# They have a pool of their own, so they do not clash with stubs that the user has generated.
CLASSES: dict[str, Any] = {
    name.removeprefix("variate.v1."): kind
    for name, kind in message_factory.GetMessages(_FILES).items()
}


@dataclass(frozen=True)
class Method:
    """One method of a service."""

    path: str
    request: str
    response: Any


METHODS = {
    method.name: Method(
        f"/{file.package}.{service.name}/{method.name}",
        method.input_type.rpartition(".")[2],
        CLASSES[method.output_type.rpartition(".")[2]],
    )
    for file in _FILES
    for service in file.service
    for method in service.method
}


def message(kind: str, /, **fields: Any) -> Message:
    """Make a message. A field that is None stays absent, and an error names its field."""
    try:
        return CLASSES[kind](**fields)
    except (TypeError, ValueError) as error:
        if len(fields) > 1:
            for name, value in fields.items():
                message(kind, **{name: value})
        name, value = next(iter(fields.items()))
        raise type(error)(f"{name} = {value!r:.80} is not allowed: {error}") from None


def writes_arrays(job: Message) -> bool:
    """Whether a job's request leaves its results on the server."""
    return job.DESCRIPTOR.name == "FillArraysRequest" or bool(getattr(job, "into", None))


def changes_state(request: Message) -> bool:
    """Whether a request needs an id to be safe to send again."""
    fields = request.DESCRIPTOR.fields_by_name
    if "origin" in fields:
        return bool(request.origin.HasField("stream")) or writes_arrays(request)
    return "request_id" in fields


def plain(described: Message) -> dict[str, Any]:
    """Return a response as dicts, lists and numbers, with NumPy's dtypes."""

    def convert(field: Any, value: Any) -> Any:
        if field.message_type is None:
            return DTYPES.get(value, np.dtype(bool)) if field.name == "dtype" else value
        if field.message_type.name == "Number":
            return next((number for _, number in value.ListFields()), None)
        return plain(value)

    return {
        field.name: [convert(field, item) for item in getattr(described, field.name)]
        if is_list(field)
        else convert(field, getattr(described, field.name))
        for field in described.DESCRIPTOR.fields
    }


def is_list(field: Any) -> bool:
    """Whether a field is repeated. No attribute tells that in every version of Protobuf."""
    return isinstance(field.default_value, list)


def refuse_unknown(options: Iterable[str], kind: type) -> None:
    """Refuse keyword arguments that a TypedDict lacks."""
    if unknown := set(options) - kind.__annotations__.keys():
        raise TypeError(f"{min(unknown)!r} is no option: take {', '.join(kind.__annotations__)}")


class Enum:
    """An enum's values under short names: "philox" for ENGINE_PHILOX."""

    def __init__(self, name: str, field: str) -> None:
        (enum,) = (enum for file in _FILES for enum in file.enum_type if enum.name == name)
        prefix = enum.value[0].name.removesuffix("UNSPECIFIED")
        self._field = field
        self.names = {v.number: v.name.removeprefix(prefix).lower() for v in enum.value[1:]}
        self._numbers = {name: number for number, name in self.names.items()}

    def number(self, name: str) -> int:
        """Return the number of a name."""
        if name not in self._numbers:
            raise ValueError(
                f"{self._field} = {name!r} is not allowed: "
                f"it must be one of {', '.join(self._numbers)}"
            )
        return self._numbers[name]


ENGINES = Enum("Engine", "engine")
DTYPES = {number: np.dtype(name) for number, name in Enum("Dtype", "dtype").names.items()}
_DTYPE_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}


def dtype_number(dtype: DTypeLike) -> int:
    """Return the API's number for a NumPy dtype."""
    number = _DTYPE_NUMBERS.get(np.dtype(dtype))
    if number is None:
        allowed = ", ".join(map(str, _DTYPE_NUMBERS))
        raise TypeError(f"dtype = {np.dtype(dtype)} is not allowed: it must be one of {allowed}")
    return number


def bytes_of(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Return the memory of a C-contiguous array."""
    return np.asarray(values).reshape(-1).view(np.uint8)


def _varint(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while data[position] & 0x80:
        value |= (data[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return value | data[position] << shift, position + 1


def delimited_fields(data: bytes, number: int) -> Iterator[tuple[int, int, int]]:
    """Find a message's fields of this number: where each starts, its content starts, and it ends.

    This follows https://protobuf.dev/programming-guides/encoding/.
    """
    position = 0
    while position < len(data):
        start = position
        tag, position = _varint(data, position)
        if tag & 1:
            position += 8 if tag & 7 == 1 else 4
            continue
        value, position = _varint(data, position)
        if tag & 7 == 2:
            if tag >> 3 == number:
                yield start, position, position + value
            position += value


def split_values(kind: Any, data: bytes) -> tuple[Message, NDArray[np.uint8]]:
    """Parse a response but for its `values`, which Protobuf would copy twice with the GIL held."""
    number = kind.DESCRIPTOR.fields_by_name["values"].number
    start, first, end = next(delimited_fields(data, number), (0, 0, 0))
    return kind.FromString(data[:start] + data[end:]), np.frombuffer(data, np.uint8)[first:end]


def only_values(kind: Any, values: memoryview) -> bytes:
    """Serialise a message that holds nothing but `values`, with one copy in place of three."""
    size = len(values)
    head = bytearray([kind.DESCRIPTOR.fields_by_name["values"].number << 3 | 2])
    while size > 0x7F:
        head.append(size & 0x7F | 0x80)
        size >>= 7
    head.append(size)
    return b"".join((head, values))
