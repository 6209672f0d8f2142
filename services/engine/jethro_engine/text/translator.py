"""Text in, text out, with none lost on the way.

A hypothesis is trusted only if it ended by itself, is plausible, has no gap, and holds every placeholder and
forced phrase. Where none is, the search may run again: constrained to hold those, or else without the pruners.
Next, forced phrases, long numbers and rare symbols become placeholders too. Then the text is cut in two and each
part is tried in the same way; a single word that fails is an error.
"""

import asyncio
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice, product

from jethro.languages.scripts import count_words
from jethro.languages.tags import primary_language, subtags
from jethro.moses_protocol.aligned_words import aligned_words
from jethro_engine.errors import UntranslatableError
from jethro_engine.families.t5_letters import fill_gaps
from jethro_engine.loading.model import Model
from jethro_engine.search.beam import SearchSettings
from jethro_engine.search.constraints import Constraint
from jethro_engine.search.query import Found, Query, Search
from jethro_engine.text.alignment import between_spaced_words, link_words
from jethro_engine.text.casing import is_in_capitals, to_capitals, to_ordinary_case
from jethro_engine.text.markup import Marked, parse_markup
from jethro_engine.text.masked import Masked
from jethro_engine.text.masking import mask
from jethro_engine.text.plausibility import SHORT_TOKENS, Spelt, is_plausible
from jethro_engine.text.splitting import split_in_two, split_sentences
from jethro_engine.translation import Links, Options, Translation
from jethro_engine.words import needs_no_space

MAX_CHARACTERS = 50_000

# Nats that a constraint may cost. A model that resists harder wrecks the sentence to obey.
_MAX_PHRASE_COST_NATS = 3
_MAX_PLACEHOLDER_COST_NATS = 8  # more, since the only thing left to try is halves
_WIDEST_FOR_ALTERNATIVES = 16  # the lattice holds far more paths than the beam has places
_STOPS = frozenset(".?!…。？！؟।۔")
_PATHS_AN_ALTERNATIVE = 3  # some are implausible, or spell the same text


class Translator:
    """Translates the text of one call, with that call's options."""

    def __init__(self, model: Model, search: Search, settings: SearchSettings, options: Options) -> None:
        self._model = model
        self._vocabulary = model.vocabulary
        self._search = search
        self._settings = _settings_for(options, settings)
        self._options = options
        self._forced: dict[str, str] = {}
        self._turn = asyncio.Lock()

    async def translate(self, text: str) -> list[Translation]:
        """Raise `UntranslatableError` rather than lose any of the text."""
        if len(text) > MAX_CHARACTERS:
            raise UntranslatableError(f"the text has over {MAX_CHARACTERS} characters; send it sentence by sentence")
        marked = parse_markup(text) if self._options.has_markup else Marked(text, {}, {})
        self._forced = marked.targets
        sentences = split_sentences(marked.text.strip(), self._model.pair.source)
        translations = [marked.restore(each) for each in await self._translate_parts(sentences)]
        if self._options.by_characters or not self._options.aligned:
            return translations
        return [
            each._replace(links=between_spaced_words(each.links, marked.source, each.text)) for each in translations
        ]

    async def _translate_parts(self, parts: list[str]) -> list[Translation]:
        """`parts` are texts and the white space between them, alternately."""
        if len(parts) == 1:
            return await self._translate_part(parts[0])
        middle = len(parts) // 2 | 1
        try:
            async with asyncio.TaskGroup() as group:
                heads = group.create_task(self._translate_in_turn(parts[:middle]))
                tails = group.create_task(self._translate_in_turn(parts[middle + 1 :]))
        except* UntranslatableError as errors:
            raise errors.exceptions[0] from None
        pairs = sorted(
            product(heads.result(), tails.result()),
            key=lambda pair: -self._settings.rank(pair[0].score + pair[1].score, pair[0].length + pair[1].length),
        )
        sources = "".join(parts[:middle]), parts[middle], parts[middle + 1]
        return self._first(_join(head, tail, sources, self._model.pair.target) for head, tail in pairs)

    async def _translate_in_turn(self, parts: list[str]) -> list[Translation]:
        """Start one part in each pass of the event loop, so that a long text does not hold up other calls."""
        async with self._turn:
            await asyncio.sleep(0)
        return await self._translate_parts(parts)

    async def _translate_part(self, text: str) -> list[Translation]:
        is_far_too_long = count_words(text) > 2 * self._model.thresholds.most_tokens
        if is_far_too_long and (halves := split_in_two(text)):  # masking it at every level would only waste time
            return await self._translate_parts(halves)
        is_shouted = is_in_capitals(text, self._model.pair.source)
        ordinary = to_ordinary_case(text, self._vocabulary.source.likelihood) if is_shouted else text
        for masked in self._maskings(ordinary):
            if not masked.has_words:
                words = range(len(aligned_words(text)) if self._options.aligned else 0)
                return [Translation(text, frozenset((word, word) for word in words))]
            if translations := await self._translate_whole(masked):
                if ordinary != text:
                    language = self._model.pair.target
                    translations = [each._replace(text=to_capitals(each.text, text, language)) for each in translations]
                return self._first(translations)
        if not (halves := split_in_two(text)):
            raise UntranslatableError("the model gave no whole translation of the text, nor of its parts")
        return await self._translate_parts(halves)

    def _maskings(self, text: str) -> Iterator[Masked]:
        arguments = text, self._vocabulary, self._forced, self._model.pair.source
        yield (first := mask(*arguments))
        if (wary := mask(*arguments, is_wary=True)).text != first.text:
            yield wary

    async def _translate_whole(self, masked: Masked) -> list[Translation]:
        tokens, pieces = self._vocabulary.encode(masked.text), self._vocabulary.source
        if len(tokens) > self._model.thresholds.most_tokens:
            return []
        source = Spelt(masked.text, list(map(pieces.spell, tokens)))
        origins = masked.token_origins(pieces) if self._options.aligned else []
        floor = -math.inf
        for query in self._attempts(tokens, masked):
            found = [each for each in await self._search(query) if each.score >= floor]
            if found and masked.required:
                floor = found[0].score - (_MAX_PHRASE_COST_NATS if masked.phrases else _MAX_PLACEHOLDER_COST_NATS)
            plausible = [each for each in found if self._is_plausible(each, source)]
            if found and not plausible and len(tokens) >= SHORT_TOKENS:
                break  # a wider search would only find more fluent inventions
            if translations := list(filter(None, (self._spell(each, masked, origins) for each in plausible))):
                return translations
        return []

    def _attempts(self, source: list[int], masked: Masked) -> Iterator[Query]:
        paths = _PATHS_AN_ALTERNATIVE * self._options.count if self._options.count > 1 else 0
        query = Query(self._vocabulary.frame(source), self._settings, paths, self._options.aligned)
        yield query
        if (required := masked.required) and all(map(self._vocabulary.target.can_spell, " ".join(required).split())):
            # Most of a constrained beam's places go to hypotheses that are not the likeliest.
            doubled = replace(self._settings, beam_size=2 * self._settings.beam_size)
            yield query._replace(settings=doubled, constraint=Constraint(required, self._vocabulary))
        elif (unpruned := self._settings.unpruned()) != self._settings:
            yield query._replace(settings=unpruned)

    def _is_plausible(self, found: Found, source: Spelt) -> bool:
        target = Spelt(self._vocabulary.decode(found.tokens), list(map(self._vocabulary.spell, found.tokens)))
        return is_plausible(source, target, found.score, self._model.thresholds)

    def _spell(self, found: Found, masked: Masked, origins: list[range]) -> Translation | None:
        text = fill_gaps(self._vocabulary.decode(found.tokens), primary_language(self._model.pair.target))
        if not text or not any(map(str.isalnum, text)):
            return None
        links: Links = frozenset()
        if found.attention is not None:
            pieces = self._vocabulary.target.spell_each(found.tokens)
            links = link_words(found.attention[:, self._vocabulary.text_span], origins, pieces)
        unmasked = masked.unmask(text, links)
        return Translation(*unmasked, found.score, len(found.tokens)) if unmasked else None

    def _first(self, translations: Iterable[Translation]) -> list[Translation]:
        return list(islice(_distinct(translations) if self._options.distinct else translations, self._options.count))


def _settings_for(options: Options, settings: SearchSettings) -> SearchSettings:
    if options.beam_size:  # the gap grows with the beam, or it would prune the new places empty
        gap = settings.gap * options.beam_size / settings.beam_size
        settings = replace(settings, beam_size=options.beam_size, gap=gap)
    if options.count > 1:  # the pruners exist to drop what cannot come first
        beam_size = options.beam_size or max(settings.beam_size, min(options.count, _WIDEST_FOR_ALTERNATIVES))
        settings = replace(settings.unpruned(), beam_size=beam_size)
    return settings


def _distinct(translations: Iterable[Translation]) -> Iterator[Translation]:
    seen = set()
    for translation in translations:
        if translation.text not in seen:
            seen.add(translation.text)
            yield translation


def _join(head: Translation, tail: Translation, sources: tuple[str, str, str], language: str) -> Translation:
    """Join the translations of two parts. `sources` are the first, the white space after it, and what follows."""
    head_source, space, tail_source = sources
    text = head.text
    # The model rounds a clause off as a sentence.
    if (stop := text[-1:]) in (".", "。") and _STOPS.isdisjoint(head_source[-3:]):
        comma = "," if stop == "." else "、" if primary_language(language) == "ja" else "，"
        text = text[:-1].rstrip() + (comma if head_source.endswith((",", "，", "、")) else "")
    words = len(aligned_words(text)) if head.links else 0
    links = {(source, target) for source, target in head.links if target < words}
    # Thai and its neighbours put no space between words, but do between sentences and clauses.
    touches = subtags(language).script in ("Hans", "Hant", "Jpan") and any(
        map(needs_no_space, text[-1:] + tail.text[:1])
    )
    text += "" if touches and "\n" not in space else space or " "
    if tail.links:
        first_source, first_target = _next_word(head_source + space, tail_source), _next_word(text, tail.text)
        links |= {(first_source + source, first_target + target) for source, target in tail.links}
    return Translation(text + tail.text, frozenset(links), head.score + tail.score, head.length + tail.length)


def _next_word(before: str, after: str) -> int:
    """The number of `after`'s first word once the two are joined. It may be the end of `before`'s last."""
    return len(aligned_words(before + after[:1])) - 1
