"""A page as plain CommonMark, which is all that the parser knows, with the way back to the source's offsets."""

import io
from array import array
from bisect import bisect_left, bisect_right


class Rewrite:
    """A copy of a text in which ranges are replaced, in their order."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._output = io.StringIO(newline="")
        self._position = 0

    def replace(self, start: int, end: int, text: str) -> None:
        self._output.write(self._source[self._position : start] + text)
        self._position = end

    def finish(self) -> str:
        with self._output as output:
            return output.getvalue() + self._source[self._position :] if self._position else self._source


class View(Rewrite):
    """A rewrite whose replacements may have any length. A range that touches one stands for all that it replaced."""

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._starts, self._ends, self._source_starts, self._source_ends = (array("q", [0]) for _ in range(4))

    def replace(self, start: int, end: int, text: str) -> None:
        super().replace(start, end, text)
        if len(text) != end - start:
            place = self._ends[-1] + start - self._source_ends[-1]
            self._starts.append(place)
            self._ends.append(place + len(text))
            self._source_starts.append(start)
            self._source_ends.append(end)

    @property
    def moves_text(self) -> bool:
        return len(self._starts) > 1

    def locate(self, start: int, end: int) -> tuple[int, int]:
        """Where a range is in the source. Text that was removed at its edges is outside it."""
        first, last = bisect_right(self._starts, start) - 1, max(bisect_left(self._starts, end) - 1, 0)
        past = start - self._ends[first]
        start = self._source_starts[first] if past < 0 else self._source_ends[first] + past
        return start, max(start, self._source_ends[last] + max(end - self._ends[last], 0))
