"""Text in, text out, with none lost on the way.

A hypothesis is trusted only if it ended by itself, is long enough, keeps every placeholder and has no
gap. Where none is, the text is cut in two and each part is tried; a single word that fails is an error.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from jethro_engine.errors import UntranslatableError
from jethro_engine.masking import Masked, mask
from jethro_engine.search import Hypothesis
from jethro_engine.spelling import fill_gaps
from jethro_engine.splitting import split_in_two, split_sentences
from jethro_engine.vocabulary import Vocabulary

Search = Callable[[Sequence[int]], Awaitable[list[Hypothesis]]]  # gives those that ended, best first

MAX_CHARACTERS = 50_000
MAX_TOKENS = 128  # T5 reads 512, but leaves more and more out well before that

# A translation with under this share of the source's tokens, less the slack, has left something out.
_LEAST_SHARE = 0.6
_SLACK_TOKENS = 4


class Translator:
    def __init__(self, vocabulary: Vocabulary, target: str, search: Search) -> None:
        self._vocabulary = vocabulary
        self._target = target
        self._search = search

    async def translate(self, text: str) -> str:
        """Only a blank text gives an empty translation. Raise `UntranslatableError` rather than lose any."""
        if len(text) > MAX_CHARACTERS:
            raise UntranslatableError(f"the text has over {MAX_CHARACTERS} characters; send it sentence by sentence")
        return await self._translate_parts(split_sentences(text.strip()))

    async def _translate_parts(self, parts: list[str]) -> str:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._translate_part(part)) for part in parts]
        except* UntranslatableError as errors:
            raise errors.exceptions[0] from None
        return "".join(task.result() for task in tasks)

    async def _translate_part(self, text: str) -> str:
        masked = mask(text, self._vocabulary.can_spell)
        if not masked.has_words:
            return text
        source = self._vocabulary.encode(masked.text)
        if len(source) <= MAX_TOKENS:
            for hypothesis in await self._search(self._vocabulary.frame(source)):
                is_whole = len(hypothesis.tokens) >= _LEAST_SHARE * (len(source) - _SLACK_TOKENS)
                if is_whole and (translation := self._spell(hypothesis, masked)):
                    return translation
        if parts := split_in_two(text):
            return await self._translate_parts(parts)
        raise UntranslatableError("the model gave no whole translation of the text, nor of its parts")

    def _spell(self, hypothesis: Hypothesis, masked: Masked) -> str | None:
        text = fill_gaps(self._vocabulary.decode(hypothesis.tokens), self._target)
        return masked.unmask(text) if text and any(map(str.isalnum, text)) else None
