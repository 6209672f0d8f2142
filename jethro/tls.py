"""TLS settings for a client or a server, as gRPC credentials or as an `ssl` context."""

import ssl
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

import grpc

# Services are dialled by changing addresses, so all their certificates carry this one name.
SERVICE_NAME = "jethro-service"

_File = str | PathLike[str] | None


@dataclass(frozen=True, kw_only=True)
class TLS:
    """PEM files, which are read again when they change.

    `ca` signs the other end's certificate. Without it a client trusts public authorities, and a server asks
    for no certificate. `cert` and `key` are this end's own. `server_name` is the name that the server's
    certificate must have, where that is not the host dialled.
    """

    ca: _File = None
    cert: _File = None
    key: _File = None
    server_name: str | None = None

    def __post_init__(self) -> None:
        if bool(self.cert) != bool(self.key):
            raise ValueError("a TLS certificate and its key must be given together")

    @classmethod
    def between_services(cls, folder: Path) -> Self:
        """Mutual TLS between services, from a folder that is laid out as a Kubernetes TLS Secret."""
        return cls(ca=folder / "ca.crt", cert=folder / "tls.crt", key=folder / "tls.key", server_name=SERVICE_NAME)

    @property
    def paths(self) -> list[Path]:
        return [Path(file) for file in (self.ca, self.cert, self.key) if file]

    def ssl_context(self, purpose: ssl.Purpose) -> ssl.SSLContext:
        """Load the files. Raises `ValueError` if they are missing, malformed or do not belong together."""
        self._read()
        try:
            context = ssl.create_default_context(purpose, cafile=self.ca)
        except OSError:
            raise ValueError(f"{self.ca} holds no PEM certificate") from None
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # so that it accepts what gRPC accepts
        if self.ca:
            context.verify_mode = ssl.CERT_REQUIRED
        try:
            if self.cert:
                context.load_cert_chain(self.cert, self.key, password="")
        except OSError:
            raise ValueError(f"{self.cert} and {self.key} are not a PEM certificate and its unencrypted key") from None
        return context

    def channel_credentials(self) -> grpc.ChannelCredentials:
        self.ssl_context(ssl.Purpose.SERVER_AUTH)  # checks the files; gRPC accepts bad ones, then fails handshakes
        ca, cert, key = self._read()
        return grpc.ssl_channel_credentials(ca, key, cert)

    def server_certificates(self) -> grpc.ServerCertificateConfiguration:
        self.ssl_context(ssl.Purpose.CLIENT_AUTH)
        ca, cert, key = self._read()
        return grpc.ssl_server_certificate_configuration([(key or b"", cert or b"")], ca)

    def _read(self) -> list[bytes | None]:
        try:
            return [Path(file).read_bytes() if file else None for file in (self.ca, self.cert, self.key)]
        except OSError as error:
            raise ValueError(f"cannot read {error.filename}: {error.strerror}") from None
