"""Derives from a regular expression the texts on which it is most likely to backtrack.

For each repeat in the pattern there is a prefix that leads to it, and a pump that it takes. One text repeats the pump
after the prefix, and another repeats both, which makes a search start again and again.
"""

import random
import string
from functools import cache
from typing import NamedTuple

import regex

_TOKEN = regex.compile(
    r"""
    (?P<ignored> \(\*\w+\) | \(\?[a-zA-Z01]+\) | \(\?\#[^)]*\) | \\[bBAZzGKmM] | [$^] )
  | (?P<reference> \(\?(?:P[=>]|&)\w+\) | \(\?[R0-9]+\) | \\[1-9] | \\[gL]<\w+> )
  | (?P<open> \( (?: \? (?: <?[=!] | [>|] | P?<\w+> | [a-zA-Z-]*: | \(\w+\) ) )? )
  | (?P<repeat> (?: [*+?] | \{ (?=[\d,]) (?P<least>\d*) (?:,\d*)? \} ) [?+]? )
  | (?P<set> \[ \^? \]? (?: \\. | \[:\w+:\] | (?<=--|&&) (?&set) | [^\]] )* \] )
  | \\ (?: [pPN]\{[^}]*\} | x\w\w | u\w{4} | U\w{8} | . )
  | .
    """,
    regex.VERBOSE | regex.DOTALL,
)
_ALPHABET = f"a A0\n{string.punctuation}\t\r\0é\xa0\u0301яا猫の한ก😀\u200d"


class Pump(NamedTuple):
    prefix: str
    pump: str

    def text(self, length):
        return self.prefix + self.pump * (length // len(self.pump))


class _Node(NamedTuple):
    """One character of a set, or a group's branches."""

    source: str
    branches: list
    least: int = 1
    repeats: bool = False


def pumps_of(pattern, flags, variants, seed=0):
    """Up to `variants` pumps of each kind for each repeat."""
    sampler = _Sampler(pattern, flags, random.Random(seed))
    found = {}
    for _ in range(variants):
        for prefix, pump in sampler.pumps(sampler.tree, ""):
            found |= dict.fromkeys([Pump(prefix, pump), Pump("", prefix + pump), Pump("", prefix)])
    return [each for each in found if each.pump]


class _Sampler:
    def __init__(self, pattern, flags, rng):
        if flags & regex.VERBOSE:
            pattern = regex.sub(r"(\\.|\[\^?\]?(?:\\.|[^\]])*\])|#.*|[ \n]+", lambda each: each[1] or "", pattern)
        self.tree = _parse(_TOKEN.finditer(pattern))
        self._rng = rng
        self._flags = flags & (regex.DOTALL | regex.IGNORECASE)
        self._unused = {}

    def pumps(self, branches, prefix):
        for branch in branches:
            before = prefix
            for node in branch:
                yield from self.pumps(node.branches, before)
                if node.repeats:
                    for each in node.branches or [None]:
                        yield before, self._once(node) if each is None else self._sample(each)
                before += self._sample([node])

    def _sample(self, branch):
        """A text that these nodes are likely to match. Only a look-behind among the assertions adds to it."""
        nodes = (node for node in branch if not node.source.startswith(("(?=", "(?!", "(?<!")))
        return "".join(self._once(node) for node in nodes for _ in range(node.least or self._rng.randrange(2)))

    def _once(self, node):
        if node.branches:
            return self._sample(self._rng.choice(node.branches))
        # A set gives its members in turn, the commonest first, since those are the likeliest to be in its neighbours.
        unused = self._unused[id(node)] = self._unused.get(id(node)) or list(_members(node.source, self._flags))
        return unused.pop(0)


def _parse(tokens):
    """The branches up to the end of a group. Each is a list of nodes."""
    branches = [[]]
    for token in tokens:
        if token[0] == ")":
            break
        if token[0] == "|":
            branches.append([])
        elif token["repeat"] and branches[-1]:
            least = int(token["least"] or token[0][0] == "+")
            branches[-1][-1] = branches[-1][-1]._replace(least=least, repeats=token[0][0] != "?")
        elif not token["ignored"]:
            branches[-1].append(_Node("a" if token["reference"] else token[0], _parse(tokens) if token["open"] else []))
    return branches


@cache
def _members(source, flags):
    if len(source) == 1 and source != ".":
        return source
    atom = regex.compile(source, flags)
    named = "".join(each for each in source if not each.isascii() or each.isalpha())
    members = atom.findall(_ALPHABET + named[:20]) or atom.findall(_every_character())[:1]
    return "".join(dict.fromkeys(members)) or "a"


@cache
def _every_character():
    return "".join(map(chr, [*range(0xD800), *range(0xE000, 0x20000), *range(0xE0000, 0xE0080)]))
