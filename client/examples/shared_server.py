"""Four jobs estimate pi from one stream. Each run goes on where the last ended.

python shared_server.py
"""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import variate

JOBS = 4
POINTS = 100_000


def job(stream: variate.Stream) -> tuple[variate.Range | None, float]:
    """Return the range that the stream gave this job alone, and the estimate from it."""
    x, y = stream.random((2, POINTS))
    return stream.last_range, 4 * float(np.mean(x * x + y * y < 1))


def main() -> None:
    stream = variate.connect().create_stream("pi", exist_ok=True)
    with ProcessPoolExecutor(JOBS) as pool:
        results = list(pool.map(job, [stream] * JOBS))
    for taken, estimate in results:
        print(f"{estimate:.4f} from {taken}")
    print(f"pi is about {np.mean([estimate for _, estimate in results]):.4f}")


if __name__ == "__main__":
    main()
