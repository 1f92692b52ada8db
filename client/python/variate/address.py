"""Where numbers come from."""

import dataclasses
import operator
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from variate import _api
from variate._api import Message

# No range may end past this offset.
LAST_OFFSET = 2**64 - 1

_OPTIONS = "engine", "seed", "subsequence", "offset"
_WORD = 2**32 - 1
_CHILD_TAG = 3 << 28
_STRUCT = np.dtype(
    [("engine", "u4"), ("seed", "u8"), ("subsequence", "u4"), ("offset", "u8")], align=True
)


@dataclass(frozen=True)
class Address:
    """The place of one sample. With the source, it fixes the sample's bits on every server.

    Attributes:
        seed: From 0 to 2**64 - 1.
        offset: The number of samples before this one.
        subsequence: One of the seed's 2**32 independent sequences.
        engine: "philox", "xorwow", "sobol" or "scrambled_sobol".
        values_version: The version of the samplers. A server of another version refuses the
            address. None stands for the server's.
    """

    seed: int
    offset: int = 0
    subsequence: int = 0
    engine: str = "philox"
    values_version: int | None = None

    def __post_init__(self) -> None:
        _api.ENGINES.number(self.engine)
        for name, bits in (("seed", 64), ("offset", 64), ("subsequence", 32)):
            object.__setattr__(self, name, unsigned(name, getattr(self, name), bits))

    def __str__(self) -> str:
        """The command line's options for this address. `parse` reads them back."""
        return " ".join(f"--{name} {getattr(self, name)}" for name in _OPTIONS)

    @classmethod
    def parse(cls, line: str) -> Self:
        """Find the address in a line of a log, as `str` or the command line wrote it."""
        pattern = r"(?:--engine (\w+) )?--seed (\d+) --subsequence (\d+) --offset (\d+)"
        found = re.findall(pattern, line)
        if len(found) != 1:
            raise ValueError(f"{line!r:.200} must hold one address, such as {cls(1)}")
        engine, seed, subsequence, offset = found[0]
        return cls(int(seed), int(offset), int(subsequence), engine or "philox")

    def advance(self, count: int) -> Self:
        """Return the address `count` samples later."""
        return dataclasses.replace(self, offset=self.offset + operator.index(count))

    def child(self, index: int) -> Self:
        """Return the start of an independent sequence. It does not depend on this offset."""
        if self.engine == "sobol":
            raise ValueError("plain Sobol points have no children: use scrambled_sobol")
        index = unsigned("index", index, 64)
        low, high, subsequence, _ = _philox(
            (index & _WORD, index >> 32, self.subsequence, _CHILD_TAG), self.seed
        )
        return dataclasses.replace(self, seed=high << 32 | low, subsequence=subsequence, offset=0)

    def to_struct(self) -> NDArray[np.void]:
        """Return a 0-d array with the layout of `variate::Address`, to pass to a kernel by value."""
        fields = (_api.ENGINES.number(self.engine), self.seed, self.subsequence, self.offset)
        return np.array(fields, _STRUCT)


@dataclass(frozen=True)
class Range:
    """`count` consecutive samples, the first at `address`."""

    address: Address
    count: int

    def __str__(self) -> str:
        """The options with which the command line draws these samples again."""
        return f"{self.address} --count {self.count}"


def unsigned(name: str, value: int, bits: int) -> int:
    """Return a Python integer that fits so many bits."""
    value = operator.index(value)
    if value >> bits:
        raise ValueError(f"{name} = {value} is not allowed: it must be from 0 to 2**{bits} - 1")
    return value


def address_of(message: Message) -> Address:
    """Read an address from a response."""
    engine = _api.ENGINES.names[message.engine]
    return Address(
        message.seed, message.offset, message.subsequence, engine, message.values_version
    )


def fields_of(address: Address) -> dict[str, Any]:
    """Return an address as a request has it."""
    return vars(address) | {"engine": _api.ENGINES.number(address.engine)}


def _philox(counter: tuple[int, int, int, int], key: int) -> tuple[int, int, int, int]:
    """Philox4x32-10, as in variate/engines/philox.h. It names children, and makes no samples."""
    (a, b, c, d), low, high = counter, key & _WORD, key >> 32
    for _ in range(10):
        first, second = 0xD2511F53 * a, 0xCD9E8D57 * c
        a, b, c, d = second >> 32 ^ b ^ low, second & _WORD, first >> 32 ^ d ^ high, first & _WORD
        low, high = (low + 0x9E3779B9) & _WORD, (high + 0xBB67AE85) & _WORD
    return a, b, c, d
