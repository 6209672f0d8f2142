import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from icu4py.messageformat import MessageFormat

from jethro import JethroError
from jethro_parser.formats.catalogs.json import Json
from tests.parser.engine import copy, translate
from tests.parser.formats.catalogs.keyed.readers import flatten, keys_warned_of, losing_variables, saying, translated


def values(messages, engine=None, **options):
    text = json.dumps(messages, indent=2)
    return json.loads(translated(text, "json", *filter(None, [engine]), **options))


def test_only_values_change():
    source = '\ufeff{\r\n\t"Save it" : "Save it", // Say it\r\n\t"list": ["Red", 1, null, {"a": "Go \\"now\\""},],\r\n}'
    expected = source.replace(': "Save it', ': "Saveo ito').replace("Red", "Redo").replace('Go \\"now', 'Goo \\"nowo')
    assert translated(source, "json") == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('{"a": "A cat"}', '{"a": "A Kätzchen"}'),
        ('{"a": "A cat", "b": "\\u00e9"}', '{"a": "A K\\u00e4tzchen", "b": "\\u00e9"}'),
        ('{"a": "A cat\\u00a0\\/ \\u003c"}', '{"a": "A Kätzchen\\u00a0\\/ \\u003c"}'),
        ('{"a": "A cat \\ud83d\\ude00"}', '{"a": "A K\\u00e4tzchen \\ud83d\\ude00"}'),
    ],
)
def test_letters_are_written_as_the_file_writes_them(source, expected):
    assert translated(source, "json", saying("Kätzchen")) == expected


FILES = {"n_one": "{{count}} file", "next": "Next", "n_other": "{{count}} files"}


@pytest.mark.parametrize(
    ("target", "keys"),
    [
        ("de", "n_one next n_other"),
        ("ja", "next n_other"),
        ("pl", "n_one next n_few n_many n_other"),
        ("ar", "n_zero n_one next n_two n_few n_many n_other"),
    ],
)
def test_i18next_gets_the_targets_plural_keys(target, keys):
    result = values(FILES, copy, pair=f"en-{target}")
    assert list(result) == keys.split()
    assert all(text == FILES.get(key, FILES["n_other"]) for key, text in result.items())


def test_each_form_is_translated_with_a_number_that_takes_it():
    run = translate(json.dumps(FILES), copy, format="json", pair="en-pl")
    assert run.sent == ["1 file", "Next", "2 files", "15 files", "1.5 files"]


def test_special_plural_keys_of_i18next():
    def keys(names, target):
        return " ".join(values(dict.fromkeys(names.split(), "Some {{count}} left"), pair=f"en-{target}"))

    assert keys("a_zero a_one a_other", "ja") == "a_zero a_other"
    assert keys("a a_other", "de") == "a a_other"
    assert keys("a_ordinal_one a_ordinal_two a_ordinal_few a_ordinal_other", "de") == "a_ordinal_other"
    steps = {"step_one": "First", "step_two": "Second", "step_other": "Later", "sex_other": "Other"}
    assert list(values(steps, pair="en-pl")) == list(steps)
    old = translate('{"a": "{{count}} cat", "a_plural": "{{count}} cats"}', format="json", pair="en-pl")
    assert keys_warned_of(old) == ["a_plural"]


def test_an_icu_message_is_no_plural_form_whatever_its_key():
    assert list(values({"and_other": "And {count, plural, other {# more}}"}, pair="en-pl")) == ["and_other"]


def test_i18nexts_old_plurals_are_translated_with_numbers():
    assert sorted(translate('{"a": "{{count}} cat", "a_plural": "{{count}} cats"}', format="json").sent) == [
        "1 cat",
        "15 cats",
    ]


@pytest.mark.parametrize(
    ("target", "one", "other", "expected", "sent"),
    [
        ("de", "1 error", "{n} errors", "1 error", "1 error"),
        ("fr", "1 error", "{n} errors", "{n} error", "1 error"),
        ("hr", "Feed a cat in an hour", "Feed a cat in {n} hours", "Feed a dog in {n} hour", "Feed a cat in 1 hour"),
        ("pt", "Used by one person", "{n} people use it", "Used by {n} person", "Used by 1 person"),
        ("fr", "<b>A</b> file", "<b>{n}</b> files", "<b>{n}</b> file", "1 file"),
        *(
            ("fr", one, other, one, one)
            for one, other in [
                ("No one else is here", "{n} others are here"),
                ("Step 1 has failed", "{n} steps have failed"),
                ("Delete this one file", "Delete these {n} files"),
                ("A few seconds", "{n} minutes"),
            ]
        ),
        ("fr", "See the error", "See {n} errors", "See the error", "See the error"),
        ("hr", "See the error", "See {n} errors", "See {n} errors", "See 21 errors"),
    ],
)
def test_a_singular_gains_the_count_where_it_serves_other_numbers(target, one, other, expected, sent):
    source = json.dumps({"a": {"one": one, "other": other}})
    run = translate(source, saying("dog"), format="json", pair=f"en-{target}")
    assert (json.loads(run.text)["a"]["one"], run.sent[0]) == (expected, sent)


def test_only_the_files_own_language_becomes_the_target():
    source = {"locale": "en-US", "languages": [{"language": "en", "name": "Name"}], "a": "Red", "b": "Red"}
    result = values(source, pair="en:pt-BR")
    assert (result["locale"], result["languages"][0]["language"]) == ("pt-BR", "en")


@pytest.mark.parametrize(
    ("text", "expected", "sent"),
    [
        ("Copied %0.", "Copiedo %0.", None),
        ("<html>Go home</html>", "<html>Goo homeo</html>", "Go home"),
        ("&cGo &lhome", "&cGoo &lhomeo", "Go home"),
        ("§cGo home", "§cGoo homeo", "Go home"),
        ("See [[Special:Log|the log]]", "Seeo [[Special:Log|theo logo]]", None),
        ("Copy file(s) and entry(s)", "Copyo fileso ando entrieso", "Copy files and entries"),
    ],
)
def test_syntax_and_shorthand_do_not_reach_the_engine(text, expected, sent):
    assert values({"a": text}) == {"a": expected}
    run = translate(json.dumps({"a": text}), format="json")
    assert json.loads(run.text) == {"a": text}
    assert not sent or run.sent == [sent]


@pytest.mark.parametrize("text", ["Use http(s)", "Use HTTP(s) or ws(s)", "Call len(s)", "Run `x = trim(s)`", "Time(s)"])
def test_what_only_looks_like_an_optional_plural_stays(text):
    assert values({"a": text})["a"].count("(s") == text.count("(s")


def test_short_names_of_days_are_translated_in_full():
    source = json.dumps({"days": "Sun Mon Tue Wed Thu Fri Sat".split(), "star": "Sun"})
    run = translate(source, format="json")
    assert (run.text, run.sent[3], run.sent[-1], keys_warned_of(run)) == (source, "Wednesday", "Sun", ["days.1"])


@pytest.mark.parametrize(
    ("source", "words"),
    [('{"Save": "", "Open": ""}', "every value is empty"), ('{"a": "Go {{PLURAL:$1|up|down}}"}', "MediaWiki")],
)
def test_words_that_are_left_are_warned_of(source, words):
    assert [words in each.message for each in translate(source, format="json").warnings] == [True]


def test_arb():
    notes = {"description": "A count", "placeholders": {"n": {"type": "int", "example": "Two"}}}
    source = {"@@locale": "en", "a": "You have {n, plural, one{a file} other{{n} files}}", "@a": notes}
    result = values(source, pair="en-pl")
    assert (result["@@locale"], result["@a"]) == ("pl", notes)
    assert MessageFormat(result["a"], "pl").format({"n": 5}) == "Youo haveo 5 fileso"
    assert values({"a": "Hi", "@a": {}}, pair="en:pt-BR")["@@locale"] == "pt_BR"


def test_chromes_messages():
    notes = {"description": "A greeting", "placeholders": {"user": {"content": "$1", "example": "Some name"}}}
    assert values({"hi": {"message": "Hello $USER$, again"} | notes}) == {
        "hi": {"message": "Helloo $USER$, againo"} | notes
    }
    signal = {"smartling": {"string_format": "icu"}, "a": {"messageformat": "Hi", "description": "A note"}}
    assert values(signal) == signal | {"a": {"messageformat": "Hio", "description": "A note"}}
    nested = {"error": {"message": "Failed", "description": "Try again"}, "ok": "Fine"}
    assert values(nested)["error"]["description"] == "Tryo againo"


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("See cat{x}", "See l’X"),
        ("It''s cat{x}", "It's l'X"),
        ("{n, plural, other {See cat{x}}}", "See l’X"),
    ],
)
def test_an_apostrophe_never_hides_an_argument(message, shown):
    written = values({"a": message.replace("cat", "cat ")}, lambda text: text.replace("cat ", "l'"))["a"]
    assert MessageFormat(written, "fr").format({"x": "X", "n": 2}) == shown


@pytest.mark.parametrize(
    "variable", ["@:menu.save", "@.lower:name", "{'@'}", '$t(a, {"count": 2})', "{{- x}}", "%0", "<%= x %>", "%1$tb"]
)
def test_variables_survive(variable):
    assert values({"a": f"Press {variable} now"}) == {"a": f"Presso {variable} nowo"}


def test_a_string_that_loses_a_variable_stays_whole_and_is_named():
    source = '{"a": {"b": "Fine. The doomed {{x}} went."}, "c": "Good"}'
    run = translate(source, losing_variables, format="json")
    assert (run.text, keys_warned_of(run)) == (source.replace("Good", "Goodo"), ["a.b"])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('{\n  "a": "b"\n  "c": "d"}', "line 3, column 3: a comma or `}` should"),
        ("{'a': 1}", "line 1, column 2: a key in double"),
        ('{"a" 1}', "column 6: a colon"),
        ('{"a": "b\n"}', "column 7: a string is not closed"),
        ('{"a": "C:\\data"}', "column 10: an escape is wrong"),
        ('{"a": "b\tc"}', "column 9: a tab"),
        ('{"a": [', "a value should come here, but the file ends"),
        ('{"a": 1}\r\n{"a": 2}', "line 2, column 1: more follows"),
        ("[" * 100, "nested over 64 deep"),
    ],
)
def test_errors_have_a_cause_and_a_place(source, message):
    with pytest.raises(JethroError, match=message):
        translated(source, "json")


LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
TREES = st.recursive(LEAVES, lambda each: st.lists(each) | st.dictionaries(st.text(), each), max_leaves=12)


@given(TREES, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_the_scanner_finds_the_strings_that_python_does(tree, indent, ensure_ascii):
    file = Json(json.dumps(tree, indent=indent, ensure_ascii=ensure_ascii), "the file", 100)
    list(file.parse())
    strings = [node for node in file.roots[0].walk() if node.text is not None]
    assert [node.text for node in strings] == [each for each in flatten(tree).values() if isinstance(each, str)]
    assert all(json.loads(file.text[node.value_start : node.value_end]) == node.text for node in strings)


@given(st.text('{}[]:,"\\ u0aetrn1.-', max_size=12))
def test_the_scanner_refuses_what_python_does_but_for_a_last_comma(text):
    def succeeds(read):
        try:
            read()
        except (ValueError, JethroError):
            return False
        return True

    is_read = succeeds(lambda: list(Json(text, "the file", 100).parse()))
    assert is_read == succeeds(lambda: json.loads(text)) or {",]", ",}"} & {
        text.replace(" ", "")[i : i + 2] for i in range(12)
    }


@given(st.text(st.characters(codec="utf-8", exclude_characters="'")), st.sampled_from(['"a"', '"\\u00e9\\/"']))
def test_any_text_is_read_back(text, source):
    file = Json(source, "the file", 100)
    list(file.parse())
    assert json.loads(file.spell(file.roots[0], text, (), file)) == text
