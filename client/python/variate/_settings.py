"""Where the server is, and the credentials that open it."""

import dataclasses
import ipaddress
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import grpc

from variate.errors import FailedPrecondition

_MAX_CONNECTIONS = 64
_VARIABLES = {
    "server": "VARIATE_SERVER",
    "tls_ca": "VARIATE_TLS_CA",
    "tls_cert": "VARIATE_TLS_CERT",
    "tls_key": "VARIATE_TLS_KEY",
    "token_file": "VARIATE_TOKEN_FILE",
}


@dataclass(frozen=True)
class Settings:
    """What `connect` was given, with the environment's defaults. A pickle leaves out the token."""

    server: str = "127.0.0.1:50051"
    tls: bool = False
    tls_ca: str = ""
    tls_cert: str = ""
    tls_key: str = ""
    token_file: str = ""
    token: str = dataclasses.field(default="", repr=False)
    retry_for: float = 60.0
    connections: int = 8
    progress: bool = False
    array_group: str = ""

    def __post_init__(self) -> None:
        if self.connections not in range(1, _MAX_CONNECTIONS + 1):
            raise ValueError(
                f"connections = {self.connections!r} is not allowed: "
                f"it must be from 1 to {_MAX_CONNECTIONS}"
            )
        if bool(self.tls_cert) != bool(self.tls_key):
            raise ValueError("mutual TLS needs both tls_cert and tls_key")

    @classmethod
    def read(cls, **given: Any) -> Self:
        """Take from the environment whatever is None or not given."""
        fields: dict[str, Any] = {name: os.environ.get(v) for name, v in _VARIABLES.items()}
        if given.get("token"):
            del fields["token_file"]
        fields["array_group"] = os.environ.get("VARIATE_ARRAY_GROUP")
        # Anything but a clear no turns it on.
        tls = os.environ.get("VARIATE_TLS", "").lower()
        fields["tls"] = tls not in ("", "0", "f", "false", "n", "no")
        fields = {name: value for name, value in fields.items() if value}
        fields |= {name: value for name, value in given.items() if value is not None}
        for name in fields.keys() & _VARIABLES.keys() - {"server"}:
            fields[name] = os.path.abspath(fields[name])
        return cls(**fields)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"token": ""}

    @property
    def encrypted(self) -> bool:
        """Whether the connections use TLS."""
        return bool(self.tls or self.tls_ca or self.tls_cert)

    @property
    def on_this_host(self) -> bool:
        """Whether the server is at a loopback address or a unix socket."""
        if self.server.startswith(("unix:", "unix-abstract:")):
            return True
        host, _, port = self.server.rpartition(":")
        try:
            return port.isdigit() and (
                host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
            )
        except ValueError:
            return False

    def channel_credentials(self) -> grpc.ChannelCredentials | None:
        """Read the TLS files. Return None for plaintext."""
        if not self.encrypted:
            return None
        return grpc.ssl_channel_credentials(
            *(_read_pem(path) for path in (self.tls_ca, self.tls_key, self.tls_cert))
        )

    def metadata(self) -> tuple[tuple[str, str], ...]:
        """Read the token, and return the headers of a call."""
        if self.token_file:
            text = Path(self.token_file).read_text("utf-8-sig", "replace")
        elif not (text := self.token or os.environ.get("VARIATE_TOKEN", "")):
            return ()
        if not re.fullmatch("[!-~]{1,4096}", text.strip()):
            place = f"the token file {self.token_file}" if self.token_file else "the token"
            raise ValueError(f"{place} must be one word of 1 to 4096 printable ASCII characters")
        if not self.encrypted and not self.on_this_host:
            raise FailedPrecondition(
                f"the token would travel to {self.server} in plaintext: "
                "turn TLS on, for example with tls_ca"
            )
        return (("authorization", f"Bearer {text.strip()}"),)


def _read_pem(path: str) -> bytes | None:
    if not path:
        return None
    text = Path(path).read_bytes()
    if b"-----BEGIN " not in text:
        raise ValueError(f"{path} is not a PEM file")
    return text
