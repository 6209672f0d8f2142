"""Mutations that keep most of a text's syntax. Changes to single bytes seldom get past a strict parser."""

import re

_PART = re.compile(rb'"[^"\n]{0,40}"|[-\w.]+|[\xc0-\xff][\x80-\xbf]*|.', re.DOTALL)
_VALUE = re.compile(rb'-?[0-9][0-9.e-]*|true|false|(?<=: )[^\s,]+|(?<==")[^"]*')
_ELEMENT = re.compile(rb"(?=(<[\w:]+[^<>]*/>|<([\w:]+)[ >].{0,1500}?</\2>))", re.DOTALL)
_ODD_VALUES = [
    *b'0 -1 1.5 1e999 NaN 255 65536 4294967296 99999999999999999999 null true [] {} [[0]] "" \0 \r \n \r\n \t'.split(
        b" "
    ),
    *(
        each.encode()
        for each in " \xa0\xad\x85\u2028\u200d\u202e\u0301\u0316\ufeff\ufffc\ufdd0\U000f0000İßǅ²½٣３猫한ก😀"
    ),
    "\u0301\u0316".encode(),  # marks that normalising must sort
]


class Mutator:
    def __init__(self, target):
        self.seeds = [seed for seed in target.seeds() if len(seed) <= target.max_bytes]
        self._tokens = target.tokens() or _ODD_VALUES
        self._max_bytes = target.max_bytes

    def mutate(self, data, rng):
        if rng.random() < 0.25 and (values := list(_VALUE.finditer(data))):
            start, end = rng.choice(values).span()
            return (data[:start] + rng.choice(_ODD_VALUES) + data[end:])[: self._max_bytes]
        for _ in range(rng.choice([1, 1, 2, 4])):
            start, end = _span(data, rng)
            other = rng.choice(self.seeds)
            new = rng.choice(
                [
                    b"",
                    rng.randbytes(1),
                    rng.choice(_ODD_VALUES),
                    rng.choice(self._tokens),
                    rng.choice(self._tokens),
                    other[slice(*_span(other, rng))],
                    data[slice(*_span(data, rng))],
                    data[start:end] * rng.choice([2, 3, 30, 1000]),
                ]
            )
            data = (data[:start] + new + data[rng.choice([start, end]) if new else end :])[: self._max_bytes]
        return data

    def place(self, data, rng):
        return rng.choice([*_span(data, rng), len(data)])

    def fragment(self, data, rng):
        """A part of the data, or a token or two."""
        tokens = rng.choices(self._tokens, k=2)
        return rng.choice(
            [data[slice(*_span(data, rng))], tokens[0], tokens[0], b"".join(tokens), rng.choice(_ODD_VALUES)]
        )


def _span(data, rng):
    """A whole element of XML, or a few words and signs."""
    start = rng.randint(0, len(data))
    if rng.random() < 0.6 and (element := _ELEMENT.search(data, start, start + 2000)):
        return element.span(1)
    parts = [part.span() for part in _PART.finditer(data, max(start - 20, 0), start + 80) if part.end() > start]
    return (parts[0][0], parts[: rng.choice([1, 1, 2, 8])][-1][1]) if parts else (start, start)
