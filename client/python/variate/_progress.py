"""Reports how far a long call has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

from variate._session import Session

# True for a bar, or a function of the work done and the whole. None leaves it to the client.
Progress: TypeAlias = bool | Callable[[int, int], object] | None
Report: TypeAlias = Callable[[int, int], object]

_QUIET_SECONDS = 1.0


@contextmanager
def reporting(session: Session, progress: Progress, unit: str = " samples") -> Iterator[Report]:
    """Yield the function to call with the work done and the whole."""
    if progress is None:
        progress = session.settings.progress
    if callable(progress):
        yield progress
    elif not progress:
        yield lambda done, total: None
    else:
        from tqdm.auto import tqdm

        with tqdm(unit=unit, unit_scale=True, delay=_QUIET_SECONDS, leave=False) as bar:

            def show(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            yield show
