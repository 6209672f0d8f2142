"""A building block for regular expressions that meet very long input."""


def repeated(pattern: str) -> str:
    """One or more of it, never given back.

    The `regex` module keeps hundreds of bytes for each repeat of a group, even a possessive one, until the repeat
    ends. Ending it every so often keeps the memory that a match takes well below the size of the text.
    """
    return f"(?:(?:(?:{pattern}){{1,1000}}+)++)"
