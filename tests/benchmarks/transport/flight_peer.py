"""Arrow Flight sending ready-made data over loopback: the peer for large draws."""

import contextlib
import functools
import multiprocessing
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import numpy as np
import pyarrow as pa  # type: ignore[import-not-found,import-untyped,unused-ignore]
from pyarrow import flight

BATCH_VALUES = 1 << 19


def serve_flight(count: int, pipe: Connection) -> None:
    """Serve one ready-made table for ever, after sending the port down the pipe."""
    table = pa.table({"x": np.ones(count, np.float32)})
    table = pa.Table.from_batches(table.to_batches(BATCH_VALUES))

    class Server(flight.FlightServerBase):  # type: ignore[misc,unused-ignore]
        def do_get(self, _context: object, _ticket: object) -> object:
            return flight.RecordBatchStream(table)

    server = Server("grpc://127.0.0.1:0")
    pipe.send(server.port)
    server.serve()


def read_flight(port: int, seconds: float, pipe: Connection) -> None:
    """Warm up, wait for the word to start, and send back the GB/s of whole downloads."""
    client = flight.connect(f"grpc://127.0.0.1:{port}")

    def download() -> int:
        # Flight at its best: each batch is dropped, and none is copied into an array.
        return sum(chunk.data.nbytes for chunk in client.do_get(flight.Ticket(b"")))

    download()
    pipe.send(None)
    pipe.recv()
    start, size = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        size += download()
    pipe.send(size / (time.perf_counter() - start) / 1e9)


@functools.cache
def time_flight(clients: int, count: int, seconds: float) -> float:
    """Return Flight's GB/s for clients that each have a process and one stream."""
    context = multiprocessing.get_context("spawn")
    with contextlib.ExitStack() as stack:

        def start(target: Callable[..., None], *arguments: float) -> Connection:
            ours, theirs = context.Pipe()
            process = context.Process(target=target, args=(*arguments, theirs))
            process.start()
            theirs.close()
            stack.callback(process.kill)
            return ours

        port = start(serve_flight, count).recv()
        readers = [start(read_flight, port, seconds) for _ in range(clients)]
        for reader in readers:
            reader.recv()
        for reader in readers:
            reader.send(None)
        return sum(float(reader.recv()) for reader in readers)
