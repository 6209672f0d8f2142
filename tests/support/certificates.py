"""Throwaway certificate authorities."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

import jethro


class Authority:
    def __init__(self, name="test authority"):
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _name(name)
        self.pem = self._sign(self._name, self._key, x509.BasicConstraints(ca=True, path_length=None), days=1)

    def issue(self, folder, name="localhost", *other_names, days=1):
        """Write a folder like a Kubernetes TLS Secret. A negative `days` gives an expired certificate."""
        key = ec.generate_private_key(ec.SECP256R1())
        names = [
            *map(x509.DNSName, filter(None, (name, *other_names))),
            x509.IPAddress(ipaddress.ip_address("127.0.0.1")),
        ]
        folder.mkdir(exist_ok=True)
        (folder / "ca.crt").write_bytes(self.pem)
        (folder / "tls.crt").write_bytes(self._sign(_name(name), key, x509.SubjectAlternativeName(names), days))
        (folder / "tls.key").write_bytes(
            key.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
        )
        return jethro.TLS(ca=folder / "ca.crt", cert=folder / "tls.crt", key=folder / "tls.key")

    def _sign(self, subject, key, extension, days):
        now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            self._name, subject, key.public_key(), x509.random_serial_number(), now - 7 * day, now + days * day
        )
        certificate = builder.add_extension(extension, critical=False).sign(self._key, hashes.SHA256())
        return certificate.public_bytes(serialization.Encoding.PEM)


def _name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)] if text else [])
