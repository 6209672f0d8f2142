"""Cuts jobs of any size from a text."""

import re
from importlib import resources
from itertools import cycle, islice

from jethro.errors import invalid

_LAST_WORD = re.compile(r"""[.!?]["'”’»)]*$""")
_MAX_SENTENCE_WORDS = 60  # text without stops is cut anyway
_MIN_WORDS = 50


class Testbed:
    """A text, cut into sentences. A short one is repeated, which does not skew timings because the cache is off."""

    def __init__(self, text: str, language: str) -> None:
        self._sentences: list[list[str]] = [[]]
        for word in (text or _own_text(language)).split():
            if len(last := self._sentences[-1]) >= _MAX_SENTENCE_WORDS or (last and _LAST_WORD.search(last[-1])):
                self._sentences.append([])
            self._sentences[-1].append(word)
        if sum(any(map(str.isalpha, word)) for sentence in self._sentences for word in sentence) < _MIN_WORDS:
            raise invalid(f"the testbed has fewer than {_MIN_WORDS} words; give a longer text")

    def job(self, words: int, number: int) -> str:
        """Whole sentences with at least so many words. Each number starts at another place."""
        golden_section = number * 0.618 % 1
        job: list[str] = []
        for sentence in islice(cycle(self._sentences), int(golden_section * len(self._sentences)), None):
            job += sentence
            if len(job) >= words:
                break
        return " ".join(job)


def _own_text(language: str) -> str:
    path = resources.files(__package__) / "testbeds" / f"{language}.txt"
    if not path.is_file():
        raise invalid(f"the tuner has no text of its own in the language {language}; give it a testbed")
    return path.read_text(encoding="utf-8")
