"""The settings of the parser and the balancer. The local commands take them too, and pass them on."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import click

from jethro.pair import Pair
from jethro.serving.tokens import parse_token
from jethro.settings.options import Table, gathered, option
from jethro.settings.parser import Limits
from jethro.tls import TLS
from jethro.transport.address import Address


class EngineSpec(NamedTuple):
    pair: Pair
    where: str  # a URL, a model's name or folder, or empty for the pair's default model

    @property
    def is_url(self) -> bool:
        return "://" in self.where


DEFAULT_ENGINE = EngineSpec(Pair("en", "de"), "")


def parse_engine(text: str) -> EngineSpec:
    pair, _, where = text.partition("=")
    if "/" in pair or ":" in pair:
        raise ValueError(f"{text!r} lacks its pair; write it like es-en={text}")
    spec = EngineSpec(Pair.parse(pair), where)
    if re.fullmatch(r"[\w.-]+:\d+(/.*)?", where):
        raise ValueError(f"{where!r} lacks its scheme; write it like http://{where}")
    if spec.is_url:
        url = urlsplit(where)
        has_host = all((url.hostname or "").removesuffix(".").split(".")) and url.port != 0
        if url.scheme not in ("http", "https") or not has_host or re.search(r"[\s@]", where):
            raise ValueError("an engine's URL looks like http://host:8080/RPC2, with no user name or spaces")
    return spec


def parse_engine_url(text: str) -> EngineSpec:
    spec = parse_engine(text)
    if not spec.is_url:
        raise ValueError(f"{text!r} is not PAIR=URL, such as es-en=http://host:8080/RPC2")
    return spec


def parse_size(text: str | int) -> int:
    match = re.fullmatch(r"(\d+) ?(?:([KMG])(I?))?B?", str(text).upper())
    if not match:
        raise ValueError(f"{text!r} is not a size in bytes, such as 0, 500000 or 64MiB")
    number, prefix, binary = match.groups()
    return int(int(number) * (1024 if binary else 1000) ** " KMG".index(prefix or " "))


def parse_policy(text: str) -> str:
    if not re.fullmatch(r"adaptive|levels|serial|trial|fixed:[1-9]\d{0,4}", text):
        raise ValueError(f"{text!r} is not adaptive, levels, fixed:N or serial")
    return text


@dataclass(frozen=True)
class BalancerSettings:
    """Each field is the option of the same name."""

    slots: int | None = None
    policy: str = "adaptive"
    levels: Path | None = None
    level_period: float = 10.0
    cache_size: int = 64 << 20
    max_jobs: int = 2000
    max_caller_jobs: int = 1500
    max_caller_words: int = 30_000_000
    engine_wait: float = 30.0
    metrics: Address | None = None


@dataclass(frozen=True)
class PublicSettings:
    """The parser's ports, which face callers. Each field is the option of the same name."""

    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    tokens: Path | None = None
    xmlrpc: Address | None = None
    xmlrpc_pair: Pair | None = None

    def __post_init__(self) -> None:
        if bool(self.tls_cert) != bool(self.tls_key) or (self.tls_client_ca and not self.tls_cert):
            raise ValueError("TLS needs both --tls-cert and --tls-key")

    @property
    def tls(self) -> TLS | None:
        return TLS(ca=self.tls_client_ca, cert=self.tls_cert, key=self.tls_key) if self.tls_cert else None

    @property
    def is_guarded(self) -> bool:
        return bool(self.tokens or self.tls_client_ca)


@dataclass(frozen=True)
class ServiceCredentials:
    """What services show each other. Each field is the option of the same name."""

    service_tls: Path | None = None
    service_token: tuple[str, ...] = ()

    @property
    def tls(self) -> TLS | None:
        return TLS.between_services(self.service_tls) if self.service_tls else None

    @property
    def token(self) -> str | None:
        return next(iter(self.service_token), None)


_FILE = click.Path(path_type=Path)
_COUNT, _SECONDS = click.IntRange(min=1), click.FloatRange(min=0, min_open=True)
_BALANCER_OPTIONS: Table = {
    "slots": (_COUNT, "N", "Sentences that one engine works on at once. Unset: from the levels or the engine."),
    "policy": (parse_policy, "adaptive|levels|fixed:N|serial", "Which sentence runs next."),
    "levels": (_FILE, "FILE", "What `jethro tune` wrote. Read again when it changes."),
    "level_period": (_SECONDS, "SECONDS", "How often the levels policy looks at the load."),
    "cache_size": (parse_size, "BYTES", "Memory for translated sentences, such as 256MiB. 0 turns the cache off."),
    "max_jobs": (_COUNT, "N", "Jobs in progress beyond which new ones are told to come back."),
    "max_caller_jobs": (_COUNT, "N", "The same, for the jobs of one caller."),
    "max_caller_words": (_COUNT, "N", "Words that one caller's jobs in progress may hold."),
    "engine_wait": (_SECONDS, "SECONDS", "How long a job waits while no engine is ready."),
    "metrics": (Address.parse, "HOST:PORT", "Where to serve Prometheus metrics."),
}
_LIMIT_OPTIONS: Table = {
    "max_document_size": (parse_size, "BYTES", "The largest document."),
    "max_held_size": (parse_size, "BYTES", "Documents in progress beyond which large ones are told to come back."),
    "max_unpacked_size": (parse_size, "BYTES", "The most that a Word document may unpack to."),
    "max_nesting": (_COUNT, "N", "The deepest nesting of markup."),
    "max_glossary_terms": (_COUNT, "N", "The largest glossary."),
    "max_alternatives": (click.IntRange(0, 999), "N", "The most alternatives for a sentence."),
}
_PUBLIC_OPTIONS: Table = {
    "tls_cert": (_FILE, "FILE", "Serve TLS with this PEM certificate. Read again when it changes."),
    "tls_key": (_FILE, "FILE", "The certificate's key."),
    "tls_client_ca": (_FILE, "FILE", "Admit only callers whose certificate this authority signed."),
    "tokens": (_FILE, "FILE", "Admit only these tokens: lines of CALLER TOKEN [EXPIRY]. Read again when it changes."),
    "xmlrpc": (Address.parse, "HOST:PORT", "Also answer programs written for a Moses server, here."),
    "xmlrpc_pair": (Pair.parse, "PAIR", "The pair that its path /RPC2 translates, if there are several."),
}
_SERVICE_OPTIONS: Table = {
    "service_tls": (_FILE, "FOLDER", "Mutual TLS between services, with the tls.crt, tls.key and ca.crt in here."),
    "service_token": (parse_token, "TOKEN", "The services' shared secret. Of several, the first is sent."),
}

balancer_options = gathered("settings", BalancerSettings, _BALANCER_OPTIONS)
limit_options = gathered("limits", Limits, _LIMIT_OPTIONS)
public_options = gathered("public", PublicSettings, _PUBLIC_OPTIONS)
service_tls_option = option("--service-tls", type=_FILE, metavar="FOLDER", help=_SERVICE_OPTIONS["service_tls"][2])
service_options = gathered("credentials", ServiceCredentials, _SERVICE_OPTIONS)
engines_option = option(
    "--engine",
    "engines",
    type=parse_engine,
    multiple=True,
    metavar="PAIR=WHERE",
    help="An XML-RPC server's URL, or a model's hub name or folder. PAIR alone takes its default model. Repeatable.",
)
engine_urls_option = option(
    "--engine",
    "engines",
    type=parse_engine_url,
    multiple=True,
    metavar="PAIR=URL",
    help="An XML-RPC server, such as es-en=http://host:8080/RPC2. Repeat for more.",
)
cased_option = option(
    "--cased",
    type=Pair.parse,
    multiple=True,
    metavar="PAIR",
    help="A pair whose Moses model was trained on cased text, which is then not lowercased. Repeatable.",
)
