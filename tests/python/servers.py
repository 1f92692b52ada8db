"""Starts servers and relays on loopback, and runs the command line against them."""

import contextlib
import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import variate

CHECKOUT = Path(__file__).resolve().parents[2]
EXAMPLES = CHECKOUT / "client" / "examples"
BINARIES = Path(os.environ.get("VARIATE_TEST_BINARIES", CHECKOUT / "build" / "bin"))
BACKEND = os.environ.get("VARIATE_TEST_BACKEND", "cpu")


def run(*command, **options):
    """Run a program that must succeed, and return its output as bytes."""
    result = subprocess.run(command, capture_output=True, timeout=500, check=False, **options)
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")
    return result.stdout


def eventually(condition):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value


class Server:
    """A variate-server, which keeps its port and its state when it is started again."""

    def __init__(self, state, *flags, listen="127.0.0.1:0"):
        self.state, self.flags, self.address = state, flags, listen
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [BINARIES / "variate-server", "--state", self.state, "--listen", self.address]
            + ["--backend", BACKEND, "--log-level", "warning", *self.flags],
            stdout=subprocess.PIPE,
            text=True,
        )
        line = self.process.stdout.readline()
        assert line.startswith("listening on "), "the server did not start"
        self.address = line.split()[2]

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def restart(self):
        self.kill()
        self.start()

    def connect(self, **options):
        return variate.connect(self.address, **options)

    def command(self, *arguments):
        """Return the output of the command line."""
        return run(BINARIES / "variate", *arguments, "--server", self.address)


class Relay:
    """Passes connections on to a server, and breaks one when told to."""

    def __init__(self, server):
        host, port = server.address.rsplit(":", 1)
        self._target = host, int(port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.connections = self.cuts = 0
        self._cut = None
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_at(self, marker=b"", after=0):
        """Drop the next reply that holds `marker`, once `after` bytes have passed, and hang up."""
        self._cut = [marker, after]

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                far = socket.create_connection(self._target)
                self.connections += 1
                for ends in ((near, far, False), (far, near, True)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, source, target, replies):
        with source, contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if replies and (cut := self._cut):
                    cut[1] -= len(data)
                    if cut[1] < 0 and cut[0] in data:
                        self._cut = None
                        self.cuts += 1
                        break
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
