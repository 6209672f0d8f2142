import re

import pytest

from jethro.levels import Capacity, Level, LevelsError, parse_levels, read_levels, write_levels
from tests.support.shared import ROOT

# A file of format version 1. Every later release must read it as it stands.
VERSION_1 = """\
version: 1
pairs:
- pair: es-en
  node_type: default
  engines:
  - url: http://a:8080/RPC2
    slots: 4
    words_per_second: 250.0
  - url: http://b:8080/RPC2
    slots: 2
    words_per_second: 120.0
  size_classes:
  - name: xsmall
    min_words: 0
    levels:
    - parallelism: 1
      job_seconds: 8.5
    - parallelism: 2
      unit_size: 3
  - name: large
    min_words: 5000
    levels:
    - parallelism: 6
"""


def test_version_1_is_read_and_written_unchanged(tmp_path):
    (levels,) = parse_levels(VERSION_1)
    assert levels.size_classes[0].levels == (Level(1, 1, 8.5), Level(2, 3))
    assert levels.capacity("http://a:8080/RPC2") == Capacity("http://a:8080/RPC2", 4, 250)
    assert levels.capacity("http://new:8080/RPC2").slots == 2
    write_levels(tmp_path / "levels.yaml", [levels])
    assert [path.read_text() for path in tmp_path.iterdir()] == [VERSION_1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(encoding):
    assert parse_levels(VERSION_1.replace("\n", "\r\n").encode(encoding)) == parse_levels(VERSION_1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2\nnew: field", "`version` is 2"),
        ("version: 1\n", "", "missing required field `version`"),
        ("slots: 2", "slots: many", "pairs[0].engines[1].slots"),
        ("slots: 2", "slot: 2", "unknown field `slot`"),
        ("120.0", ".nan", "pairs[0].engines[1].words_per_second"),
        ("pair: es-en", "pair: spanish", "`pair`: 'spanish' is not a language pair"),
        ("parallelism: 2", "parallelism: 1", "`parallelism` must rise from each level to the next - at `pairs[0].size"),
        ("min_words: 0", "min_words: 1", "`min_words` must start at 0"),
        ("name: large", "name: xsmall", "`name`"),
        ("\n    - parallelism: 6", " []", "pairs[0].size_classes[1].levels"),
        ("  node_type", "\tnode_type", "line 4"),
        (VERSION_1, "", "Expected `object`"),
        (VERSION_1, VERSION_1 + VERSION_1.partition("pairs:\n")[2], "two entries"),
    ],
)
def test_a_bad_file_is_refused_with_its_field_named(old, new, message):
    with pytest.raises(LevelsError, match=re.escape(message)):
        parse_levels(VERSION_1.replace(old, new))


def test_the_manuals_example():
    (example,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/tuning.md").read_text(), re.DOTALL)
    assert parse_levels(example)[0].engines[0].slots == 2


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LevelsError, match=r"cannot read the levels file .*absent"):
        read_levels(tmp_path / "absent")
