"""The settings of the parser and the balancer. The local commands take them too, and pass them on."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import click

from jethro.address import Address
from jethro.cli.options import option
from jethro.pair import Pair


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
    engine_wait: float = 30.0
    metrics: Address | None = None

    def to_arguments(self) -> list[str]:
        return [f"--{name.replace('_', '-')}={value}" for name, value in vars(self).items() if value is not None]


_COUNT, _SECONDS = click.IntRange(min=1), click.FloatRange(min=0, min_open=True)
_BALANCER_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "slots": (_COUNT, "N", "Sentences that one engine works on at once. Unset: from the levels or the engine."),
    "policy": (parse_policy, "adaptive|levels|fixed:N|serial", "Which sentence runs next."),
    "levels": (click.Path(path_type=Path), "FILE", "What `jethro tune` wrote. Read again when it changes."),
    "level_period": (_SECONDS, "SECONDS", "How often the levels policy looks at the load."),
    "cache_size": (parse_size, "BYTES", "Memory for translated sentences, such as 256MiB. 0 turns the cache off."),
    "max_jobs": (_COUNT, "N", "Jobs in progress beyond which new ones are told to come back."),
    "engine_wait": (_SECONDS, "SECONDS", "How long a job waits while no engine is ready."),
    "metrics": (Address.parse, "HOST:PORT", "Where to serve Prometheus metrics."),
}


def balancer_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the balancer's options to a command, which gets them as `settings`."""

    @functools.wraps(command)
    def gather(**arguments: Any) -> None:
        settings = BalancerSettings(**{name: arguments.pop(name) for name in _BALANCER_OPTIONS})
        command(settings=settings, **arguments)

    for field in reversed(fields(BalancerSettings)):
        kind, metavar, meaning = _BALANCER_OPTIONS[field.name]
        flag = "--" + field.name.replace("_", "-")
        option(flag, type=kind, default=field.default, metavar=metavar, help=meaning)(gather)
    return gather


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
    required=True,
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
