"""Finds every regular expression in the product, and pumps it: `python -m tests.fuzz.growth.patterns [VARIANTS]`.

The source is searched for each call to `re` or `regex`. Its pattern is the one that it is given while the modules load
and a few sentences are translated, or else the value of its argument. So this needs a process of its own.
"""

import ast
import re
import sys
from collections import defaultdict, deque
from collections.abc import Collection
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import regex

from tests.fuzz.growth.pumps import pumps_of
from tests.fuzz.growth.verdict import grows_too_fast

ROOT = Path(__file__).parents[3]
SIZE = 2048

_LIBRARIES = {"re": re, "regex": regex}
# Where each function takes its flags.
_FUNCTIONS = {"compile": 1, "split": 3, "sub": 4, "subn": 4} | dict.fromkeys(
    ["findall", "finditer", "fullmatch", "match", "search"], 2
)
_ANCHORED = {"match", "fullmatch"}
_MOST_OF_ONE_CALL = 2  # a call may make a pattern for each language or phrase


class Site(NamedTuple):
    """A call to `re` or `regex`."""

    path: Path
    call: ast.Call
    methods: frozenset  # how its pattern is used; "finditer" stands for every kind of search

    def __str__(self):
        return f"{self.path.relative_to(ROOT)}:{self.call.lineno}"


def audit(variants):
    """Yield a line for each pattern that is not linear, or that could not be found."""
    sites, made = list(_sites()), _record_patterns()
    for site in sites:
        patterns = list(made[str(site.path), site.call.lineno])[:_MOST_OF_ONE_CALL] or _evaluate(site)
        if not patterns:
            yield f"{site}: its pattern is made at run time; add to `_exercise` a call that makes it"
        for pattern in patterns:
            if pump := slow_pump(pattern, site.methods, variants):
                yield f"{site}: {'/'.join(sorted(site.methods))} is not linear on {pump.prefix!a} + {pump.pump!a} * n"
                break
    print(f"Pumped the patterns of {len(sites)} calls.", file=sys.stderr)


def slow_pump(pattern, methods, variants, size=SIZE):
    """A pump on which one of these methods of the pattern takes more than linear time, if there is one."""
    is_bytes = isinstance(pattern.pattern, bytes)

    def run(text):
        for method in methods:
            deque(pattern.finditer(text), 0) if method == "finditer" else getattr(pattern, method)(text)

    def make_text(pump, length):
        text = pump.text(length) + ("" if pattern.flags & regex.REVERSE else "\x01\n\x01")  # which few patterns take
        return text.encode("latin-1", "replace") if is_bytes else text

    pumps = pumps_of(pattern.pattern.decode("latin-1") if is_bytes else pattern.pattern, pattern.flags, variants)
    return next((pump for pump in pumps if grows_too_fast(run, partial(make_text, pump), size)), None)


@cache
def _trees():
    paths = sorted([*ROOT.glob("jethro/**/*.py"), *ROOT.glob("services/*/jethro_*/**/*.py")])
    return {path: ast.parse(path.read_text()) for path in paths if path.name != "__main__.py"}


def _module_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return import_module(".".join(parts[2 * (parts[0] == "services") :]).removesuffix(".__init__"))


def _sites():
    uses = defaultdict(set)  # of each name: the attributes that are taken from it, and None for any other use
    calls = []
    for path, tree in _trees().items():
        for parent in ast.walk(tree):
            assert not (isinstance(parent, ast.ImportFrom) and parent.module in _LIBRARIES), f"{path}: import it whole"
            for node in ast.iter_child_nodes(parent):
                if (name := _name_of(node)) and isinstance(node.ctx, ast.Load):
                    uses[name, path if name.startswith("_") else None].add(getattr(parent, "attr", None))
                match node:
                    case ast.Call(ast.Attribute(ast.Name("re" | "regex"), function)) if function in _FUNCTIONS:
                        calls.append((path, node, parent))
    names = [_name_of(parent.targets[0]) if isinstance(parent, ast.Assign) else None for _, _, parent in calls]
    for (path, call, _), name in zip(calls, names, strict=True):
        methods = {call.func.attr}
        if methods == {"compile"}:
            own = uses[name, path if name.startswith("_") else None] - {"pattern", "flags"} if name else None
            methods = own if name else _methods_called(path, frozenset(names)) or {None}
        yield Site(path, call, frozenset(each if each in _ANCHORED else "finditer" for each in methods))


@cache
def _methods_called(path, named_patterns):
    """The methods that a module calls on patterns which have no name of their own. `split` is nearly always `str`'s."""
    attributes = (node for node in ast.walk(_trees()[path]) if isinstance(node, ast.Attribute))
    others = {*named_patterns, *_LIBRARIES} - {None}
    return {node.attr for node in attributes if _name_of(node.value) not in others} & _FUNCTIONS.keys() - {"split"}


def _name_of(node):
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def _record_patterns():
    """The patterns that each line of source makes, in order."""
    made, compilers = defaultdict(dict), {library: library.compile for library in _LIBRARIES.values()}
    files = set(map(str, _trees()))

    def recording(library, name):
        function, place = getattr(library, name), _FUNCTIONS[name]

        def record(*arguments, **options):
            caller = sys._getframe(1)
            if caller.f_code.co_filename in files:
                flags = arguments[place] if len(arguments) > place else options.get("flags", 0)
                lists = options if name == "compile" and "flags" not in options else {}
                made[caller.f_code.co_filename, caller.f_lineno][compilers[library](arguments[0], flags, **lists)] = (
                    None
                )
            return function(*arguments, **options)

        return mock.patch.object(library, name, record)

    with ExitStack() as stack:
        for library in _LIBRARIES.values():
            for name in _FUNCTIONS:
                stack.enter_context(recording(library, name))
        for path, tree in _trees().items():
            module = _module_of(path)
            for node in tree.body:
                if isinstance(node, ast.FunctionDef) and not node.args.args and "Pattern" in ast.unparse(node.returns):
                    getattr(module, node.name)()  # it makes a pattern on first use
        _exercise()
    return made


def _exercise():
    from jethro_engine.text.masking import _symbol_or_foreign_letter
    from tests.parser.engine import MOSES, NEURAL, reverse, translate

    text = "On 3 May at 5:30 pm, {count} of them paid $2.5 million for twenty-one miles at https://example.org."
    for pair, kind in [("en-de", MOSES), ("de-en", NEURAL), ("zh-en", NEURAL)]:
        translate(text, lambda text: reverse(text.replace("5", "6")), kind=kind, pair=pair)
    _symbol_or_foreign_letter("ja")


def _evaluate(site):
    """The patterns that a call can be given, as far as the source shows."""
    variables, call, patterns = vars(_module_of(site.path)), site.call, []
    flags = [*call.args[_FUNCTIONS[call.func.attr] :], *(each.value for each in call.keywords if each.arg == "flags")]
    for spelling in spellings(call.args[0], _trees()[site.path], variables):
        with suppress(re.error, regex.error):  # a table may hold other strings too
            known_flags = [_value(each, variables) for each in flags[:1] if not _is_local(each, variables)]
            patterns.append(_LIBRARIES[call.func.value.id].compile(spelling, *known_flags))
    return patterns


def spellings(node, tree, variables, depth=0):
    """The strings that an expression can come to. A letter stands for each part that only a caller supplies."""

    def of(*nodes):
        return [each for node in nodes for each in spellings(node, tree, variables, depth + 1)] if depth < 10 else []

    with suppress(NameError):
        if strings := _strings_in(_value(node, variables)):
            return strings
    match node:
        case ast.Call(ast.Attribute(attr="escape")) | ast.Subscript(_, ast.Slice()):
            return ["a"]
        case ast.JoinedStr(parts):
            return [
                "".join([*of(part.value if isinstance(part, ast.FormattedValue) else part), "a"][0] for part in parts)
            ]
        case ast.BinOp(left, ast.Add(), right):
            return [[*of(left), "a"][0] + [*of(right), "a"][0]]
        case ast.Call(ast.Attribute(attr="join"), [joined]):
            return of(joined)
        case ast.Tuple(items) | ast.List(items) | ast.BoolOp(_, items):
            return of(*items)
        case ast.IfExp(_, one, other):
            return of(one, other)
        case ast.Call(function, arguments):
            return of(*_results(_name_of(function), tree)) or of(function) or of(*arguments)
        case (
            ast.Subscript(inner)
            | ast.Attribute(inner)
            | ast.GeneratorExp(inner)
            | ast.ListComp(inner)
            | ast.SetComp(inner)
        ):
            return of(inner)
        case ast.Name():
            return of(*_bindings(node, tree))
    return []


def _results(name, tree):
    """What the module's function of this name returns."""
    functions = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef) and each.name == name)
    return [node.value for each in functions for node in ast.walk(each) if isinstance(node, ast.Return) and node.value]


def _bindings(name, tree):
    """What a local name is assigned, what it loops over, or what its function's callers give for it."""
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef) and function.lineno <= name.lineno <= function.end_lineno:
            for node in ast.walk(function):
                match node:
                    case ast.Assign([target], value) | ast.For(target, value) | ast.comprehension(target, value):
                        yield from [value] * any(_name_of(each) == name.id for each in ast.walk(target))
            parameters = [each.arg for each in function.args.args if each.arg != "self"]
            for call in ast.walk(tree) if name.id in parameters else ():
                if isinstance(call, ast.Call) and _name_of(call.func) == function.name:
                    yield from call.args[parameters.index(name.id) :][:1]


def _value(node, variables):
    return eval(ast.unparse(node), variables)


def _is_local(node, variables):
    return any(isinstance(each, ast.Name) and each.id not in variables for each in ast.walk(node))


def _strings_in(value):
    if isinstance(value, int):  # the bound of a repeat
        return [str(value)]
    if isinstance(value, str | bytes):
        return [value]
    return (
        [each for item in getattr(value, "values", lambda: value)() for each in _strings_in(item)]
        if isinstance(value, Collection)
        else []
    )


if __name__ == "__main__":
    status = 0
    for problem in audit(int(sys.argv[1]) if sys.argv[1:] else 2):
        print(problem, flush=True)
        status = 1
    sys.exit(status)
