"""The engine's expected failures. No message quotes a caller's text."""


class ModelError(Exception):
    """A model cannot be used. The message says what to do."""


class UntranslatableError(Exception):
    """The model gave no translation that can be trusted."""


class MarkupError(Exception):
    """A call's markup is malformed."""


class NotLoadedError(Exception):
    """An engine of many pairs does not have the model in memory."""
