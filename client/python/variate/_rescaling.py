"""The last step of three samplers, so that one read-ahead serves all their parameters.

Each function gets `draw`, which takes the next sample at the parameters that it is given. It returns
the bits that the sampler in variate/distributions would, or None, with nothing drawn, for parameters
that only the server should judge.
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Draw: TypeAlias = Callable[..., float]

_NUMBERS = float, int
_NUMPY_NUMBERS = np.integer, np.float32, np.float16
# Between these, no product underflows or overflows.
_LEAST, _MOST = 1e-100, 1e100
_SPLITTER = 2.0**27 + 1


def normal(draw: Draw, loc: Any, scale: Any) -> float | None:
    if not (_is_location(loc) and _is_scale(scale)):
        return None
    return _fma(draw(0.0, 1.0), float(scale), float(loc))


def uniform(draw: Draw, low: Any, high: Any) -> float | None:
    if not (_is_location(low) and _is_location(high)):
        return None
    low, high = float(low), float(high)
    if high - low < _LEAST:
        return None
    return min(_fma(draw(0.0, 1.0), high - low, low), math.nextafter(high, -math.inf))


def exponential(draw: Draw, scale: Any) -> float | None:
    return draw(1.0) * float(scale) if _is_scale(scale) else None


def _is_location(x: Any) -> bool:
    """A sample could take the sign of -0.0."""
    if not isinstance(x, _NUMBERS):
        return isinstance(x, _NUMPY_NUMBERS) and _is_location(float(x))
    return abs(x) < _MOST and (x != 0 or math.copysign(1, x) > 0)


def _is_scale(x: Any) -> bool:
    if not isinstance(x, _NUMBERS):
        return isinstance(x, _NUMPY_NUMBERS) and _is_scale(float(x))
    return _LEAST < x < _MOST


def _fma(a: float, b: float, c: float) -> float:
    """Round `a * b + c` once. The products of Veltkamp's halves are exact, and so is `fsum`."""
    a_high, b_high = _SPLITTER * a, _SPLITTER * b
    a_high, b_high = a_high - (a_high - a), b_high - (b_high - b)
    a_low, b_low = a - a_high, b - b_high
    return math.fsum((a_high * b_high, a_high * b_low, a_low * b_high, a_low * b_low, c))
