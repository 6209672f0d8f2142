"""Why the built-in engine gave a sentence back in place of a translation.

Such a reply is no fault, since the engine works and would say the same again. Its `text` holds the source sentence, and
its member `UNTRANSLATED` names the flaw. Only a call that asks for it gets such a reply. Any other gets a fault,
because a client of Moses or an older balancer would ignore that member, and pass the source on as translated.
"""

from enum import StrEnum

UNTRANSLATED = "untranslated"


class Flaw(StrEnum):
    """What is wrong with a model's translation."""

    INVENTED = "invented"
    COPIED = "copied"
    DROPPED = "dropped"
    AMOUNT_CHANGED = "amount-changed"
    SPAN_DAMAGED = "span-damaged"

    @property
    def message(self) -> str:
        return _MESSAGES[self]


_MESSAGES = {
    Flaw.INVENTED: "the model's translation seems to say what the source does not",
    Flaw.COPIED: "the model left it in the source language",
    Flaw.DROPPED: "the model's translation leaves out a part of it",
    Flaw.AMOUNT_CHANGED: "the model's translation changes a number",
    Flaw.SPAN_DAMAGED: "the model's translation damages a word or a symbol that must stay",
}
