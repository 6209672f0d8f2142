"""The model from the Hugging Face hub that a pair gets where the catalogue gives it none."""

from jethro.languages.routes import find_route
from jethro.languages.tags import is_same_language, primary_language
from jethro.pair import Pair

T5_PAIRS = tuple(Pair("en", target) for target in ("de", "fr", "ro"))


def default_model(pair: Pair) -> str:
    return "google-t5/t5-small" if pair in T5_PAIRS else f"Helsinki-NLP/opus-mt-{pair}"


def default_licence(pair: Pair) -> str:
    """The licence of the pair's default model, where it is known. OPUS-MT's models differ in theirs."""
    return "Apache-2.0" if pair in T5_PAIRS else "see its hub page"


def hub_pair(pair: Pair) -> Pair | None:
    """The pair without subtags, as the hub names it. None if that would change a script, as from `zh-TW` to `zh`."""
    if route := find_route(pair, T5_PAIRS):  # also for long codes, such as eng-deu
        return route[0]
    plain = Pair(*map(primary_language, pair))
    return plain if all(map(is_same_language, pair, plain)) else None
