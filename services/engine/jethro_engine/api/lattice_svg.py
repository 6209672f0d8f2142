"""A lattice as a picture: an SVG image in which every arc runs from left to right."""

from collections.abc import Callable, Iterator
from itertools import accumulate, count
from xml.sax.saxutils import escape

from jethro_engine.search.beam import Tokens
from jethro_engine.search.lattice import START, Lattice

_LETTER, _PADDING, _SPACING, _ROW, _BOX, _MARGIN = 8, 12, 26, 46, 24, 30  # pixels
_STYLE = """
text { font: 13px monospace; text-anchor: middle; dominant-baseline: central }
rect { fill: white; stroke: #555 } rect.best { fill: #dcebfa } rect.survivor { stroke: #c22; stroke-width: 2 }
path { fill: none; stroke: #555 } path.merge { stroke: #c22; stroke-dasharray: 5 3 }
"""


def draw(lattice: Lattice, spell: Callable[[int], str]) -> str:
    """The best translation is the top row. A dashed arc is a merge, and ends at the state that absorbed it."""
    labels = {state: _label(spell(state[-1])) if state else "start" for state in lattice.arcs_into}
    columns: dict[Tokens, int] = {}
    for state, arcs in lattice.arcs_into.items():
        columns[state] = max((columns[arc.origin] + 1 for arc in arcs), default=0)
    rows, widths = _rows(lattice, columns), [0] * (max(columns.values()) + 1)
    for state, column in columns.items():
        widths[column] = max(widths[column], _PADDING + _LETTER * len(labels[state]))
    lefts = list(accumulate((width + _SPACING for width in widths), initial=_MARGIN))

    def middle(state: Tokens) -> int:
        return _MARGIN + _ROW * rows[state]

    def shapes() -> Iterator[str]:
        for state, arcs in lattice.arcs_into.items():
            for arc in arcs:
                x0, y0 = lefts[columns[arc.origin]] + widths[columns[arc.origin]], middle(arc.origin)
                x1, y1 = lefts[columns[state]], middle(state)
                curve = f"M{x0} {y0} C{x0 + _SPACING} {y0} {x1 - _SPACING} {y1} {x1} {y1}"
                yield f'<path class="{"merge" * arc.is_merge}" d="{curve}"><title>{arc.score:.2f}</title></path>'
        for state, arcs in lattice.arcs_into.items():
            x, y, width = lefts[columns[state]], middle(state), widths[columns[state]]
            classes = "best " * (state == lattice.ends[0][: len(state)]) + "survivor" * (len(arcs) > 1)
            yield f'<rect class="{classes}" x="{x}" y="{y - _BOX // 2}" width="{width}" height="{_BOX}" rx="6"/>'
            yield f'<text x="{x + width // 2}" y="{y}">{escape(labels[state])}</text>'

    width, height = lefts[-1], 2 * _MARGIN + _ROW * max(rows.values())
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}">'
    background = f'<path d="M0 0H{width}V{height}H0" style="fill: white; stroke: none"/>'
    return "\n".join([head, f"<style>{_STYLE}</style>", background, *shapes(), "</svg>\n"])


def _label(piece: str) -> str:
    """An arc's label. A dot marks a piece that continues a word."""
    if not piece:
        return "end"
    return (piece.strip() or "␣") if piece.startswith(" ") else f"·{piece}"


def _rows(lattice: Lattice, columns: dict[Tokens, int]) -> dict[Tokens, int]:
    """Each branch takes the highest row that is free along its whole length, so that it reads as one line."""
    rows, taken = {START: 0}, set[tuple[int, int]]()
    for tip in [*lattice.ends, *sorted(lattice.arcs_into, key=len, reverse=True)]:
        if branch := [tip[:length] for length in range(len(tip) + 1) if tip[:length] not in rows]:
            span = range(columns[branch[0]], columns[tip] + 2)  # one more, for the arc that leaves it
            row = next(row for row in count() if taken.isdisjoint((column, row) for column in span))
            rows |= dict.fromkeys(branch, row)
            taken |= {(column, row) for column in span}
    return rows
