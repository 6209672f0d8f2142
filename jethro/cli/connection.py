"""The options with which a command proves itself to a server."""

from dataclasses import dataclass
from pathlib import Path

from jethro.client.synchronous import Client
from jethro.settings.options import setting
from jethro.settings.values import PATH
from jethro.tls import TLS


@dataclass(frozen=True)
class Connection:
    token: str | None = setting(
        None, str, "TOKEN", "For a server that needs one. Prefer the variable: other users can see flags."
    )
    tls: bool = setting(False, bool, None, "Connect with TLS, and trust public authorities.")
    server_ca: Path | None = setting(None, PATH, "FILE", "Connect with TLS, and trust this authority.")
    client_cert: Path | None = setting(None, PATH, "FILE", "Connect with TLS, and show this certificate.")
    client_key: Path | None = setting(None, PATH, "FILE", "That certificate's key.")

    def __post_init__(self) -> None:
        if bool(self.client_cert) != bool(self.client_key):
            raise ValueError("--client-cert and --client-key go together")

    def open(self, server: str) -> Client:
        is_secure = self.tls or self.server_ca or self.client_cert
        tls = TLS(ca=self.server_ca, cert=self.client_cert, key=self.client_key) if is_secure else None
        return Client(server, tls=tls, token=self.token)
