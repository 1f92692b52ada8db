"""A Python gRPC server that draws with PyTorch: the peer for draws from Python."""

import contextlib
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

import grpc
import numpy as np

CHUNK_VALUES = 1 << 19


def serve_torch(pipe: Connection) -> None:
    """Serve float32 normals for ever, after sending the port down the pipe."""
    import torch

    device = "cuda" if torch.cuda.is_available() else "cpu"

    def normal(request: bytes, _context: object) -> Iterator[bytes]:
        count = int(request)
        for start in range(0, count, CHUNK_VALUES):
            size = min(CHUNK_VALUES, count - start)
            yield torch.randn(size, device=device).cpu().numpy().tobytes()

    methods = {"Normal": grpc.unary_stream_rpc_method_handler(normal)}
    handler = grpc.method_handlers_generic_handler("Peer", methods)
    server = grpc.server(ThreadPoolExecutor(8), handlers=[handler])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    pipe.send(port)
    server.wait_for_termination()


@contextlib.contextmanager
def torch_peer() -> Iterator[Callable[[np.ndarray], None]]:
    """Yield a function that fills a float32 array from the peer.

    The peer is at its best: its messages are bare bytes, so neither side pays for Protobuf.
    """
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve_torch, args=(theirs,))
    process.start()
    theirs.close()
    try:
        options = [("grpc.enable_http_proxy", 0)]
        with grpc.insecure_channel(f"127.0.0.1:{ours.recv()}", options) as channel:
            normal = channel.unary_stream("/Peer/Normal")

            def fill(out: np.ndarray) -> None:
                for i, chunk in enumerate(normal(b"%d" % len(out))):
                    out[i * CHUNK_VALUES : (i + 1) * CHUNK_VALUES] = np.frombuffer(chunk, out.dtype)

            yield fill
    finally:
        process.kill()
