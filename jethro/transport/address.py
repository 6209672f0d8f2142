"""A host and a port, and their `HOST:PORT` spelling."""

from typing import NamedTuple, Self


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read `HOST:PORT`. An IPv6 host goes in brackets, and no host means loopback."""
        host, colon, port = text.rpartition(":")
        if not (colon and port.isdecimal() and int(port) <= 65535):
            raise ValueError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:50051")
        return cls(host.strip("[]") or "127.0.0.1", int(port))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"
