"""Gets gRPC past a fork.

Its threads do not survive one, and not every build has the handlers that restart them. So it is shut
down before a fork, and the parent and the child each start it afresh.
"""

import contextlib
import os
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from variate.errors import FailedPrecondition

_CALL_PATIENCE_SECONDS = 1.0
_SHUTDOWN_PATIENCE_SECONDS = 0.5
_PROBE_PATIENCE_SECONDS = 5.0
_THREAD_NAMES = b"grpc", b"event_engine", b"lifeguard"


class Holder(Protocol):
    """Has what a fork must not copy."""

    def close(self) -> None:
        """Let go of gRPC."""

    def renew(self) -> None:
        """Stop being a copy of the parent's."""


class Forks:
    """Counts the calls in flight, so that a fork can wait for a moment with none."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._holders: weakref.WeakSet[Holder] = weakref.WeakSet()
        self._calls = 0
        self._used = self._forking = False
        # Whether gRPC has ever run in this process, and whether it had before the fork that made it.
        self._has_run = self._doubtful = False
        # Why this process cannot use gRPC.
        self.fault = ""

    def watch(self, holder: Holder) -> None:
        """Close the holder before each fork, and renew it in the child."""
        with self._changed:
            self._holders.add(holder)

    def begin_call(self, probe: Callable[[], None]) -> None:
        """Admit a call, or refuse one that would hang. `probe` returns soon if gRPC works."""
        with self._changed:
            while self._forking:
                self._changed.wait()
            if self._doubtful and not self.fault:
                thread = threading.Thread(target=probe, daemon=True)
                thread.start()
                thread.join(_PROBE_PATIENCE_SECONDS)
                self._doubtful = False
                if thread.is_alive():
                    self.fault = "while gRPC was running, which this build of it does not survive"
            if self.fault:
                raise FailedPrecondition(
                    f"this process was forked {self.fault}: start processes with 'spawn'"
                )
            self._calls += 1
            self._used = self._has_run = True

    def end_call(self) -> None:
        """Note that a call has ended."""
        with self._changed:
            self._calls -= 1
            if self._forking:
                self._changed.notify_all()

    def before(self) -> None:
        self._changed.acquire()
        self._forking = True
        if not self._used or self.fault:
            return
        if self._changed.wait_for(lambda: not self._calls, _CALL_PATIENCE_SECONDS):
            for holder in self._holders:
                holder.close()
            self._used = False
            _await_shutdown()

    def in_parent(self) -> None:
        self._forking = False
        self._changed.notify_all()
        self._changed.release()

    def in_child(self) -> None:
        if self._calls:
            self.fault = "during another thread's call, which gRPC does not survive"
        self._changed, self._forking, self._doubtful = threading.Condition(), False, self._has_run
        for holder in self._holders:
            holder.renew()


def _await_shutdown() -> None:
    """Wait for gRPC's threads, which end some milliseconds after its last channel and call.

    They stay for a call that ended with events unread, and for other libraries.
    """
    deadline = time.monotonic() + _SHUTDOWN_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        # A thread may end between being listed and being read.
        with contextlib.suppress(OSError):
            names = [path.read_bytes() for path in Path("/proc/self/task").glob("*/comm")]
            if not any(name.startswith(_THREAD_NAMES) for name in names):
                return
        time.sleep(0.001)


FORKS = Forks()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=FORKS.before, after_in_parent=FORKS.in_parent, after_in_child=FORKS.in_child
    )
