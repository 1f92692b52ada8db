"""The connection to a server, and all that needs no generator."""

import dataclasses
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self, TypeAlias, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from variate import _api, arrays, mcmc, reductions
from variate._batch import Batch, Order
from variate._jobs import Size, shape_of
from variate._long_job import follow
from variate._positions import SeededPosition, StreamPosition
from variate._progress import reporting
from variate._session import Session
from variate._settings import Settings
from variate._staging import AnyArray, Staging
from variate.address import Address, address_of, fields_of
from variate.arrays import Array, array_of
from variate.generator import Generator, Stream
from variate.sources import Source

Seed: TypeAlias = int | np.integer[Any] | Sequence[int] | np.random.SeedSequence | Address | None
_Path: TypeAlias = str | os.PathLike[str]

# The API's limit for both listing and importing.
_STREAMS_PER_MESSAGE = 10_000
# More than a stream takes in a message beside its id.
_STREAM_BYTES = 64
# Leaves room under the 4 MiB that a client receives by default.
_PAGE_BYTES = 3 << 20


class Client:
    """Talks to one server, or to its replicas. Make one with `connect`.

    Threads may share it, and it can be pickled and forked.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    def __repr__(self) -> str:
        return f"Client({self._session.settings.server!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections, and end the calls in flight. A later call connects again."""
        self._session.transport.close()

    def info(self) -> dict[str, Any]:
        """Describe the server: its version, backend, device, limits and activity."""
        return _api.plain(self._session.ask("GetServerInfo"))

    def jobs(self) -> list[dict[str, Any]]:
        """Describe the tenant's running jobs, oldest first."""
        return list(map(_api.plain, self._session.pages("ListJobs", "jobs")))

    def cancel_job(self, id: int) -> None:
        """End one of `jobs`. Its caller gets `Cancelled`."""
        self._session.ask("CancelJob", id=id)

    def generator(
        self, seed: Seed = None, *, offset: int = 0, subsequence: int = 0, engine: str = "philox"
    ) -> Generator:
        """Return a seeded generator, for which the server keeps no state.

        Args:
            seed: A number below 2**64, or an `Address` in place of all four arguments. Whatever
                else NumPy takes as a seed is hashed to such a number. Default: one from the OS.
            offset: The number of samples to skip.
            subsequence: One of the seed's 2**32 independent sequences.
            engine: "philox", "xorwow", "sobol" (which takes no seed) or "scrambled_sobol".
        """
        if not isinstance(seed, Address):
            number = 0 if seed is None and engine == "sobol" else _seed_number(seed)
            seed = Address(number, offset, subsequence, engine)
        elif (offset, subsequence, engine) != (0, 0, "philox"):
            raise TypeError("an Address has its own offset, subsequence and engine")
        if seed.values_version is None:
            seed = dataclasses.replace(seed, values_version=self._session.values_version)
        return Generator(self._session, SeededPosition(seed))

    def create_stream(
        self,
        id: str,
        seed: int | None = None,
        *,
        engine: str | None = None,
        subsequence: int | None = None,
        child_of: tuple[str, int] | None = None,
        exist_ok: bool = False,
        allow_duplicate_seed: bool = False,
    ) -> Stream:
        """Create a named stream at offset 0.

        Args:
            id: Its name.
            seed: Default: one from the server's OS.
            engine: Default: "philox", or the parent's.
            subsequence: Default: 0.
            child_of: Another stream's id and an index, such as a rank, in place of a seed.
            exist_ok: Open an existing stream as it stands, if it agrees with what is given here.
            allow_duplicate_seed: Allow the same numbers as another stream's.
        """
        if child_of is not None and seed is not None:
            raise ValueError("a child's seed comes from its parent")
        reply = self._session.ask(
            "CreateStream",
            id=id,
            seed=seed,
            engine=None if engine is None else _api.ENGINES.number(engine),
            subsequence=subsequence,
            child_of=child_of and {"parent_id": child_of[0], "index": child_of[1]},
            allow_existing=exist_ok,
            allow_duplicate_seed=allow_duplicate_seed,
        )
        return Stream(self._session, StreamPosition(self._session, reply.stream, None))

    def stream(self, id: str, *, expected_offset: int | None = None) -> Stream:
        """Open a named stream.

        With `expected_offset` the caller is to be the stream's only user: a draw fails with
        `OffsetMismatch` unless it starts there, or where the caller's last one ended.
        """
        found = self._session.ask("GetStream", id=id).stream
        return Stream(self._session, StreamPosition(self._session, found, expected_offset))

    def streams(self, prefix: str = "") -> dict[str, Address]:
        """Return the next address of each stream whose id starts with `prefix`."""
        size = self._streams_that_fit(_PAGE_BYTES)
        found = self._session.pages("ListStreams", "streams", prefix=prefix, page_size=size)
        return {stream.id: address_of(stream.next) for stream in found}

    def import_streams(
        self,
        streams: Mapping[str, Address],
        *,
        skip_ahead: int = 0,
        allow_rewind: bool = False,
        allow_duplicate_seed: bool = False,
    ) -> None:
        """Create or update streams from what `streams()` gave, each `skip_ahead` samples on.

        If they need several messages, all are checked before the first is applied.
        """
        listed = [{"id": id, "next": fields_of(address)} for id, address in streams.items()]
        size = self._streams_that_fit(self._session.greeting.limits.message_bytes)
        for validate_only in (True, False) if len(listed) > size else (False,):
            for start in range(0, len(listed), size):
                self._session.ask(
                    "ImportStreams",
                    streams=listed[start : start + size],
                    skip_ahead=skip_ahead,
                    allow_rewind=allow_rewind,
                    allow_duplicate_seed=allow_duplicate_seed,
                    validate_only=validate_only,
                )

    def _streams_that_fit(self, room: int) -> int:
        each: int = self._session.greeting.limits.stream_id_bytes + _STREAM_BYTES
        return min(max(room // each - 1, 1), _STREAMS_PER_MESSAGE)

    def draw_many(self, draws: Iterable[tuple[Generator, Source, Size]]) -> list[NDArray[Any]]:
        """Make each draw as `generator.draw(source, size)` would, thousands to a message.

        Each source is checked once before any generator moves. If a draw fails all the same, as on a
        deleted stream or another engine, or on Ctrl-C, the others may keep their ranges.
        """
        planned, order = [], None
        for generator, source, size in draws:
            if generator._session is not self._session:
                raise ValueError(f"{generator!r} belongs to another client")
            # Most draws are like the one before.
            if not (
                order and type(size) is int and order.shape == (size,) and order.source is source
            ):
                order = Order(source, generator._shape(source, size), generator._layout(source))
            planned.append((generator, order))
        results: list[NDArray[Any]] = []
        batch = Batch(self._session, results)
        for generator, order in planned:
            if order.is_small:
                batch.add(generator._position, order)
            else:
                batch.flush()
                results.append(generator.draw(order.source, order.shape))
        batch.flush()
        return results

    def upload(self, name: str, values: ArrayLike) -> Array:
        """Create or replace an array on the server. Dtypes narrower than 32 bits are widened."""
        return arrays.upload(self._session, name, arrays.transferable(values))

    def array(self, name: str) -> Array:
        """Return the current version of an array."""
        return array_of(self._session, self._session.ask("GetArray", name=name).array)

    def arrays(self) -> list[Array]:
        """Return the tenant's arrays, in the order of their names."""
        return [array_of(self._session, a) for a in self._session.pages("ListArrays", "arrays")]

    def check_program(self, text: str) -> dict[str, Any]:
        """Return a program's parameters, inputs and outputs, or raise its first error."""
        return _api.plain(self._session.ask("CheckProgram", text=text.encode()))

    def reduce(
        self,
        array: AnyArray | None,
        statistics: str | Iterable[str] = (),
        *,
        shape: Size = None,
        **options: Unpack[reductions.Options],
    ) -> reductions.Reduction:
        """Summarise an array on the server, or values that are uploaded for the call.

        Args:
            array: None for a `transform` that needs no `x`, such as one of all pairs.
            statistics: Names such as "sum" and "argmax".
            shape: The shape in which to see the elements. Default: the array's.
            **options: See `reductions.Options`.
        """
        if isinstance(array, str):
            array = self.array(array)
        elif array is not None and not isinstance(array, Array):
            array = arrays.transferable(array)
        if shape is None and array is None:
            raise TypeError("give an array or a shape")
        sizes = shape_of(getattr(array, "shape", ()) if shape is None else shape)
        with Staging(self._session) as staging:
            source = (
                None if array is None else _api.message("Source", array=staging.reference(array))
            )
            job = reductions.Job(self._session, staging, source, sizes, statistics, options)
            job.run(None)
        return job.result()

    def matmul(
        self,
        left: AnyArray,
        right: AnyArray,
        into: str,
        *,
        transpose_left: bool = False,
        transpose_right: bool = False,
    ) -> Array:
        """Multiply two matrices into an array on the server. The last bits depend on its BLAS."""
        session = self._session
        with Staging(session) as staging, reporting(session, False) as report:
            request = session.request(
                "Reduce",
                source={"array": staging.reference(left)},
                matrix_product={
                    "right": staging.reference(right),
                    "transpose_left": transpose_left,
                    "transpose_right": transpose_right,
                },
                into=[into],
            )
            responses = staging.run(lambda: follow(session, "Reduce", request, 0, report))
        return array_of(session, responses[-1].arrays[0])

    def log_density(self, model: mcmc.Model, points: ArrayLike, *, gradient: bool = False) -> Any:
        """Return the log of a model's prior times its likelihood.

        The last axis of `points` has the numbers of the unknowns, in the order of the text. With
        `gradient`, the result is a pair whose second part has the shape of `points`.
        """
        return mcmc.log_density(self._session, model, points, gradient)


def connect(
    server: str | None = None,
    *,
    tls: bool | None = None,
    tls_ca: _Path | None = None,
    tls_cert: _Path | None = None,
    tls_key: _Path | None = None,
    token_file: _Path | None = None,
    token: str | None = None,
    wait: float = 0,
    retry_for: float = 60,
    connections: int = 8,
    progress: bool = False,
    array_group: str | None = None,
) -> Client:
    """Connect to a server. The first seven arguments default to VARIATE_SERVER and so on.

    Args:
        server: HOST:PORT, unix:PATH, or a name or `ipv4:` list of replicas. Default:
            127.0.0.1:50051.
        tls: Use TLS with the usual authorities. The next three each imply TLS.
        tls_ca: The PEM file of the authority to trust, or the server's own certificate.
        tls_cert: The client's PEM certificate, for mutual TLS.
        tls_key: Its key.
        token_file: A file that holds the bearer token.
        token: The token itself. No pickle holds it, so other processes need VARIATE_TOKEN.
        wait: The seconds to wait for a server that is not up yet.
        retry_for: The seconds for which a call retries without progress.
        connections: The most connections to a server, from 1 to 64.
        progress: Show a bar for each call that takes over a second. This needs tqdm.
        array_group: Clients of one group keep their arrays on the same replica. Default:
            VARIATE_ARRAY_GROUP.
    """
    settings = Settings.read(
        server=server,
        tls=tls,
        tls_ca=tls_ca,
        tls_cert=tls_cert,
        tls_key=tls_key,
        token_file=token_file,
        token=token,
        retry_for=retry_for,
        connections=connections,
        progress=progress,
        array_group=array_group,
    )
    return _open(settings, wait)


def default_rng(seed: Seed | Generator = None) -> Generator:
    """Stand in for `numpy.random.default_rng`, on the server that the environment names."""
    return seed if isinstance(seed, Generator) else _shared(Settings.read()).generator(seed)


def _open(settings: Settings, wait: float = 0) -> Client:
    session = Session(settings)
    session.greet(wait)
    return Client(session)


_shared = functools.cache(_open)


def _seed_number(seed: Any) -> int:
    if isinstance(seed, int | np.integer) and int(seed) < 2**64:
        return int(seed)
    if not isinstance(seed, np.random.SeedSequence):
        seed = np.random.SeedSequence(seed)
    return int(seed.generate_state(1, np.uint64)[0])
