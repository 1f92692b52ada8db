"""NumPy's random generator, served by a Variate server.

>>> rng = variate.default_rng(6)
>>> rng.poisson(10.7, size=(32, 32))
"""

from variate import _api
from variate.address import Address, Range
from variate.arrays import Array
from variate.client import Client, connect, default_rng
from variate.errors import (
    AlreadyExists,
    Cancelled,
    ConvergenceWarning,
    Error,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    OffsetMismatch,
    OutOfRange,
    ResourceExhausted,
    Unauthenticated,
    Unavailable,
)
from variate.generator import Generator, Stream
from variate.histogram import Histogram
from variate.mcmc import Marginal, Model, Posterior
from variate.reductions import Reduction
from variate.sources import Distribution, Program, Source

__all__ = [
    "VALUES_VERSION",
    "Address",
    "AlreadyExists",
    "Array",
    "Cancelled",
    "Client",
    "ConvergenceWarning",
    "Distribution",
    "Error",
    "FailedPrecondition",
    "Generator",
    "Histogram",
    "InvalidArgument",
    "Marginal",
    "Model",
    "NotFound",
    "OffsetMismatch",
    "OutOfRange",
    "Posterior",
    "Program",
    "Range",
    "Reduction",
    "ResourceExhausted",
    "Source",
    "Stream",
    "Unauthenticated",
    "Unavailable",
    "connect",
    "default_rng",
    "get_include",
    "get_proto_path",
]

# The version of the samplers in the headers of `get_include`.
VALUES_VERSION = 1


def get_include() -> str:
    """Return the folder that holds the header library, for a compiler's `-I`."""
    return str(_api.DATA / "include")


def get_proto_path() -> str:
    """Return the folder that holds the API's `variate/v1/*.proto`, for protoc's `-I`."""
    return str(_api.DATA / "proto")
