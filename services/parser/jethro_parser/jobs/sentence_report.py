"""A sentence as callers are shown it: plain text, in which inline code and the like read as themselves."""

from collections.abc import Sequence

from jethro.v1 import parser_pb2
from jethro_parser.document.marks import Kind, Mark
from jethro_parser.document.model import SentenceSpan
from jethro_parser.document.offsets import Substitution, follow
from jethro_parser.sentence.translator import Translation, Version


def list_sentence(sentence: SentenceSpan, translation: Translation, alternatives: int) -> parser_pb2.Sentence:
    atoms = [mark for mark in sentence.marks if mark.kind is Kind.ATOM and mark.label]
    source = Substitution(sentence.text, ((atom.offset, atom.offset + 1, atom.label) for atom in atoms))
    target = _spell_out(translation.best, atoms)
    listed = parser_pb2.Sentence(source=source.text, translation=target.text)
    for link in translation.best.links:
        (start, end), (first, last) = follow(source.links, *link.source), follow(target.links, *link.target)
        listed.alignment.add(source_start=start, source_end=end, translation_start=first, translation_end=last)

    seen = {target.text}
    for version, score in translation.alternatives:
        text = _spell_out(version, atoms).text
        if text not in seen and len(seen) <= alternatives:
            seen.add(text)
            listed.alternatives.add(translation=text, score=score)
    return listed


def _spell_out(version: Version, atoms: Sequence[Mark]) -> Substitution:
    offsets = (
        (target + atom.offset - start, atom.label)
        for atom in atoms
        for (start, end), (target, _) in version.spans
        if start <= atom.offset < end
    )
    return Substitution(version.text, ((offset, offset + 1, label) for offset, label in sorted(offsets)))
