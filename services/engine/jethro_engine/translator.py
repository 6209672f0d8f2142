"""Text in, text out, with none lost on the way.

A hypothesis is trusted only if it ended by itself, is plausible, keeps every placeholder and has no gap.
Where none is, the search may run again without the gap pruner. Then the text is cut in two and each part
is tried in the same way; a single word that fails is an error.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from jethro_engine.errors import UntranslatableError
from jethro_engine.masking import Masked, mask
from jethro_engine.search import Hypothesis, SearchSettings
from jethro_engine.spelling import fill_gaps
from jethro_engine.splitting import split_in_two, split_sentences
from jethro_engine.vocabulary import Vocabulary

Search = Callable[[Sequence[int], SearchSettings], Awaitable[list[Hypothesis]]]  # gives those that ended, best first

MAX_CHARACTERS = 50_000
MAX_TOKENS = 100  # T5 reads 512, but leaves more and more out well before that

# The signs of a bad translation, set from what t5-small makes of newstest2013.
_SHORT_TOKENS = 14  # a shorter text shows none of them reliably
_LEAST_MEAN_SCORE = -0.8  # under this, the model is inventing
_MOST_COPIED = 0.9  # of the source's tokens; over this, it is not translating
_LEAST_LENGTH = {"de": 0.8, "fr": 0.8, "ro": 0.8}  # of the source's; under this, it has left something out
_LEAST_LENGTH_OTHERWISE = 0.4
_SLACK_TOKENS = 4


class Translator:
    def __init__(self, vocabulary: Vocabulary, target: str, search: Search, settings: SearchSettings) -> None:
        self._vocabulary = vocabulary
        self._target = target
        self._search = search
        self._attempts = dict.fromkeys([settings, replace(settings, gap=math.inf)])
        self._least_length = _LEAST_LENGTH.get(target, _LEAST_LENGTH_OTHERWISE)

    async def translate(self, text: str) -> str:
        """Only a blank text gives an empty translation. Raise `UntranslatableError` rather than lose any."""
        if len(text) > MAX_CHARACTERS:
            raise UntranslatableError(f"the text has over {MAX_CHARACTERS} characters; send it sentence by sentence")
        return "".join(await self._translate_parts(split_sentences(text.strip())))

    async def _translate_parts(self, parts: list[str]) -> list[str]:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._translate_part(part)) for part in parts]
        except* UntranslatableError as errors:
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _translate_part(self, text: str) -> str:
        masked = mask(text, self._vocabulary.can_spell)
        if not masked.has_words:
            return text
        source = self._vocabulary.encode(masked.text)
        if len(source) <= MAX_TOKENS and (translation := await self._translate_whole(source, masked)):
            return translation
        return await self._translate_halves(text)

    async def _translate_whole(self, source: list[int], masked: Masked) -> str | None:
        for settings in self._attempts:
            found = await self._search(self._vocabulary.frame(source), settings)
            plausible = [hypothesis for hypothesis in found if self._is_plausible(hypothesis, source, masked)]
            if found and not plausible:
                break  # a wider search would only find more fluent inventions
            for hypothesis in plausible:
                if translation := self._spell(hypothesis, masked):
                    return translation
        return None

    async def _translate_halves(self, text: str) -> str:
        if not (parts := split_in_two(text)):
            raise UntranslatableError("the model gave no whole translation of the text, nor of its parts")
        head, space, tail = await self._translate_parts(parts)
        if head.endswith(".") and "." not in parts[0][-3:]:  # the model rounds a clause off as a sentence
            head = head[:-1] + ("," if parts[0].endswith(",") else "")
        return head + space + tail

    def _is_plausible(self, hypothesis: Hypothesis, source: list[int], masked: Masked) -> bool:
        copied = sum(token in hypothesis.tokens for token in source) / len(source)
        return len(source) < _SHORT_TOKENS or (
            hypothesis.mean_score >= _LEAST_MEAN_SCORE
            and (copied <= _MOST_COPIED or " " not in masked.text)  # one long word is a name, best copied
            and len(hypothesis.tokens) >= self._least_length * (len(source) - _SLACK_TOKENS)
        )

    def _spell(self, hypothesis: Hypothesis, masked: Masked) -> str | None:
        text = fill_gaps(self._vocabulary.decode(hypothesis.tokens), self._target)
        return masked.unmask(text) if text and any(map(str.isalnum, text)) else None
