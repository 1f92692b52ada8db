"""Makes a Dask array over a reserved range. Its values do not depend on its chunks.

python dask_array.py
"""

import math
from typing import Any

import dask.array
import numpy as np
import variate
from dask.distributed import Client as Cluster
from numpy.typing import NDArray


def draw_block(
    client: variate.Client,
    source: variate.Distribution,
    first: variate.Address,
    block_info: dict[None, Any],
) -> Any:
    """Fetch a block of whole rows, whose samples are consecutive."""
    block = block_info[None]
    first_row = block["array-location"][0][0]
    rng = client.generator(first.advance(first_row * math.prod(block["shape"][1:])))
    return rng.draw(source, block["chunk-shape"])


def random_array(
    client: variate.Client,
    rng: variate.Generator,
    source: variate.Distribution,
    shape: tuple[int, ...],
    rows_per_chunk: int,
) -> Any:
    """Return what `rng.draw(source, shape)` would, lazily. The parameters must be numbers."""
    meta: NDArray[Any] = rng.draw(source, (0,) * len(shape))
    first = rng.reserve(math.prod(shape)).address
    chunks = dask.array.empty(shape, chunks=(rows_per_chunk, *shape[1:])).chunks
    return dask.array.map_blocks(  # type: ignore[no-untyped-call]
        draw_block, client, source, first, chunks=chunks, meta=meta
    )


def main() -> None:
    client = variate.connect()
    stream = client.create_stream("dask", exist_ok=True)
    normal = variate.Distribution("normal", dtype=np.float32)
    with Cluster(  # type: ignore[no-untyped-call]
        n_workers=2, host="127.0.0.1", dashboard_address=None
    ):
        x = random_array(client, stream, normal, (10_000, 1000), rows_per_chunk=1500)
        print(f"the standard deviation is {x.std().compute():.3f}")


if __name__ == "__main__":
    main()
