import textwrap

import pytest

from tests.parser.engine import shift, translate
from tests.parser.formats.test_text import PROSE
from tests.parser.inline.formats import in_each_format, translate_as

TRACES = {
    "python": """Traceback (most recent call last):
  File "job.py", line 4, in run
    rows = fetch(order, limit=10)
           ^^^^^^^^^^^^^^^^^^^^^^
shop.errors.Missing: no such order""",
    "java": """Exception in thread "main" java.lang.IllegalStateException: the door is open
  at com.shop.Door.close(Door.java:12)
  at java.base/java.lang.Thread.run(Unknown Source)
Caused by: java.io.IOException: stream closed
  ... 5 more""",
    "javascript": """Error: cannot find the module
  at Object.load (/app/index.js:3:9)
  at async Promise.all (index 0:1)
  at /app/main.js:10:2
TypeError: rows is not a function
render@https://example.org/app.js:1:20""",
    "go": """panic: runtime error: index out of range
goroutine 1 [running]:
main.fetch(0xc000012345, 0x3)
  /app/main.go:12 +0x1d
created by net/http.Serve in goroutine 1""",
    "dotnet": """Unhandled exception. System.NullReferenceException: Object reference not set.
   at Shop.Cart.Add(Item item, Int32 count) in Cart.cs:line 42
   --- End of inner exception stack trace ---""",
    "others": """app.rb:3:in 'fetch': undefined method for nil
#0 /app/cart.php(12): add the item
thread 'main' panicked at src/main.rs:2:5:
main.c:3:5: error: expected a name""",
    "logs": """2024-03-01 12:00:01,123 INFO    the server has started
2024-03-01T12:00:02Z could not reach the host
[12:00:03] [warn] the disk is full
Mar  1 12:00:04 host sshd[42]: Failed password for ann
WARNING:root:the key is old
[ERROR] the build has failed
INFO: trying again
[2024-03-01 12:00:05] shop.ERROR: it broke
E0301 12:00:05.1 main.go:1] no such pod
level=info msg="all is well\"""",
}


@in_each_format
@pytest.mark.parametrize("name", TRACES)
def test_a_trace_stays_and_the_prose_around_it_is_translated(name, format_):
    text, result = translate_as(format_, f"It fails\n{TRACES[name]}\nThanks a lot")
    assert text == f"Ito failso\n{TRACES[name]}\nThankso ao loto"
    assert [(each.kind, each.line) for each in result.warnings] in ([("skipped", 1)], [("skipped", 2)])


def test_a_trace_is_no_part_of_the_wrapped_paragraph_before_it():
    output = translate(f"{textwrap.fill(PROSE, 60)}\n{TRACES['java']}\n", shift).text
    assert output.endswith(f"fisho.\n{TRACES['java']}\n")


@pytest.mark.parametrize(
    "line",
    [
        "at home (see page 3) we met at 10:30",
        "Error: the file is too large",
        "Warning: the floor is wet",
        "WARNING: keep away from children",
        "ValueError: if the size is wrong",
        "12:00:01 Ann says hello",
        "2024-03-01 The shop opens",
        "File a claim, line by line",
    ],
)
def test_prose_is_no_output(line):
    run = translate(line)
    assert (len(run.sent), run.warnings) == (1, [])
