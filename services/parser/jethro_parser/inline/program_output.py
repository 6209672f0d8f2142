"""Tells the lines of a pasted stack trace or log from the prose around them."""

import re
from collections.abc import Callable
from functools import cache

from jethro.v1.common_pb2 import WARNING_REASON_UNSUPPORTED_CONTENT
from jethro_parser.document.problems import Problem

LEFT_OUT = Problem(WARNING_REASON_UNSUPPORTED_CONTENT, "the lines of a stack trace or a log were left as they are")

_LEVEL = r"(?: TRACE | DEBUG | INFO | NOTICE | WARN(?:ING)? | ERR(?:OR)? | SEVERE | CRIT(?:ICAL)? | FATAL )"
_ANY_CASE_LEVEL = rf"(?: {_LEVEL} \b | [\[<] (?:\w{{1,20}}:)? (?i:{_LEVEL}) [ ]{{0,3}} [\]>] )"
_CLOCK = r"\d\d:\d\d:\d\d"
_EXCEPTION = r"(?: [\w$]{1,60}+ (?:\.|::|\\) ){0,20}+ [A-Z][\w$]{0,80}? (?: Error | Exception | Warning | Interrupt )"
_FRAME = r"""
    at[ ] (?: (?:async|new)[ ] )? (?: [\w$<>`+/@\[\]-]{1,200}+ \. [\w$<>`+/@|,.\[\]-]{1,300}+ \(       # Java, .NET
        | [^\s()]{1,300}+ (?: [ ]\[as[ ]\w++\] )? [ ] \( (?: [^()]{1,500} :\d++ | <anonymous> | native ) \)
        | \S{0,300}? [./:] \S{1,300}? :\d++ (?::\d++)? $ )                                            # JavaScript, Rust
  | [\w$.<>/*]{0,200}+ @ \S{1,500}? :\d++:\d++ $                                                      # Firefox, Safari
  | \.\.\.[ ]\d++[ ] (?: more | common[ ]frames[ ]omitted ) $ | ---[ ]End[ ]of[ ][\w ]{1,80}+ ---
  | goroutine[ ]\d++[ ]\[ | \S{1,300}? \.go:\d++ (?: [ ]\+0x | $ ) | created[ ]by[ ] [\w/-]{1,200}+ \.\S
  | [\w/-]{1,100}+ \. [\w./*()-]{1,200}? \( (?: [{]?0x[0-9a-f] .* | \.\.\. ) \) $                  # Go
  | [\w./-]{1,200}+ \( \*\w++ \) \. [\w.]++ \(\) $ | \[signal[ ]SIG
  | (?: from[ ] )? \S{1,300}? :\d++:in[ ][`']                                                         # Ruby
  | \#\d++ [ ]++ (?: 0x[0-9a-f]{4} | \{main\} | \S{1,300}? \(\d++\): | \S++[ ]\(\S{1,300}?:\d++\) )   # C, PHP, Dart
  | \d++:[ ]++ (?: 0x[0-9a-f]{4} | <?\w++::\S )                                                       # Rust
"""
_HEADING = rf"""
    (?: Exception[ ]in[ ]thread[ ]" | Unhandled[ ][Ee]xception[.:][ ] | (?:PHP[ ])?Fatal[ ]error:[ ]++Uncaught
      | panic:[ ] | fatal[ ]error:[ ] | thread[ ]'[^']{{1,80}}'[ ]panicked | (?i: stack[ ](?:back)?trace: ) $ )
  | (?: Caused[ ]by:[ ] | Suppressed:[ ] | Uncaught[ ] (?:\(in[ ]promise\)[ ])? | --->[ ] )?
    {_EXCEPTION} (?: [ ]\[\w++\] | [ ]\(0x\w++\) )?
    (?: :[ ] (?! (?i: if | when | raised | thrown ) \b ) )
  | (?: Caused[ ]by:[ ] )? (?: [a-z]\w{{0,60}}+ \. ){{1,20}}+ \w{{1,80}}? (?: Error | Exception ) $
  | During[ ]handling[ ]of[ ]the[ ]above[ ]exception, | The[ ]above[ ]exception[ ]was[ ]the[ ]direct[ ]cause
"""
_LOG = rf"""
    \[? (?: \d{{2,4}} [-/.] \w{{2,3}} [-/.] \d{{2,4}} [ T_]++ | (?: [A-Z][a-z]{{2}}[ ]++ ){{1,2}} \d\d?[ ] )? {_CLOCK}
    (?: .{{0,60}}? (?<![^\s\[|:.-]) {_ANY_CASE_LEVEL}
      | \S{{0,20}}+ [ ] (?: \S{{1,64}}+ [ ] )? (?: [\w./-]{{1,64}}+ \[\d++\] | kernel ): )            # syslog
  | \d{{4}}-\d\d-\d\dT{_CLOCK} \S{{0,20}}+ [ ] | \[? \d{{4}}[-/]\d\d[-/]\d\d[ ]{_CLOCK} [.,]\d{{3}}
  | \d{{4}}/\d\d/\d\d[ ]{_CLOCK}[ ]
  | \[ (?: TRACE | DEBUG | INFO | WARN | ERROR | SEVERE | FATAL ) [ ]? \] [ ] | {_LEVEL} : [\w.]{{1,80}}+ :
  | (?: TRACE | DEBUG | INFO | WARN | ERROR | FATAL ) (?: [ ]{{2}} | [ ] (?: \[ | \d{{4}}-\d\d | [a-z]\w*+\.\w ) )
  | (?: TRACE | DEBUG | WARN | FATAL ) :[ ]
  | [IWEF]\d{{4}}[ ]{_CLOCK} | [VDIWEF]/[\w.]{{1,60}}+ \([ ]*+\d++\):                           # glog, Android
  | \[[ ]*+\d++\.\d{{6}}\][ ] | npm[ ](?:ERR!|WARN[ ])
  | [\w.:-]{{1,64}}+ [ ]\S++[ ]\S++[ ] \[\d\d/\w{{3}}/\d{{4}}:{_CLOCK} | (?: time | ts | level ) = \S++ [ ] \w++=
  | \{{" (?: time | ts | level | @?timestamp ) ":
  | \S{{1,300}}? \.\w{{1,5}} (?: :\d++ (?::\d++)? | \(\d++,\d++\) ) :[ ]                # compilers
    (?: (?:fatal[ ])?error | \w*?[Ww]arning | note ) \b
"""
_PYTHON = r"""(?P<start> Traceback[ ]\(most[ ]recent[ ]call[ ]last\) )
  | (?P<frame> File[ ]["“][^"”]{1,500}+["”],[ ]line[ ]\d ) | (?P<more> [~^]++$ | \[Previous[ ]line[ ]repeated )"""
_PLAIN_ERROR = "Error: ", "Uncaught Error: "  # which is prose unless a frame follows
_NEXT_FRAME = re.compile(r"[\s>]at [^\n]{1,200}?:\d+:\d")
# These could be prose or a chat, unless they follow other output.
_MORE_LOG = re.compile(rf"{_LEVEL} :?[ ] | \[? \d{{4}}-\d\d-\d\d[ ]{_CLOCK}", re.VERBOSE)
_RAISED = re.compile(r"[A-Za-z_][\w.]*+(?::|$)")
# Every line that starts some output has one of these. Few lines of prose do, so the pattern is seldom needed.
_HINT = re.compile(
    r"""[:(\[=!@\#-] (?: (?<=[:\#]) \d | (?<=\w\() | (?<==) | (?<=\[) (?: [A-Z]{4} | [ \d]++\. | signal ) | (?<=---)
      | (?<=:) (?: [:\w] | (?<= Error: | ption: | rning: | rrupt: | panic: | error: | trace: | Trace: | ...\d\): ) )
      | (?<=\() (?: most | < | native ) | (?<=":) | (?<=ERR!) | (?<=\d[ ]\[) )""",
    re.VERBOSE,
)
_FIRST_WORDS = (
    *("File ", "... ", "Exception in", "Unhandled ", "Caused by", "During handling", "The above exception", "thread '"),
    *("created by", "npm ", "TRACE", "DEBUG", "INFO ", "WARN", "ERROR ", "FATAL", '{"'),
)
_LAST_WORDS = "Error", "Exception", "Interrupt", "^", "~"
_HEAD_LENGTH = 1000


@cache
def _output() -> re.Pattern[str]:
    return re.compile(f"{_PYTHON} | {_FRAME} | {_HEADING} | {_LOG}", re.VERBOSE)


class ProgramOutput:
    """Is shown each line in turn, since a line of Python's is known by the one before it."""

    def __init__(self) -> None:
        self._in_traceback = False
        self._expects_code = False
        self._follows_output = False

    def has(self, line: str, following: Callable[[], str], may_be_code: bool = True) -> bool:
        """`line` has no margin, and `following` gives some of what comes after it.

        A reader that sees margins says whether the line is indented as code would be.
        """
        head = line[:_HEAD_LENGTH]
        is_more = self._follows_output and bool(_MORE_LOG.match(head))
        self._follows_output = self._is_output(head, following, may_be_code) or is_more
        return self._follows_output

    def _is_output(self, head: str, following: Callable[[], str], may_be_code: bool) -> bool:
        if head.startswith(_PLAIN_ERROR) and _NEXT_FRAME.search(following()):
            return True
        is_likely = head.startswith(_FIRST_WORDS) or head.endswith(_LAST_WORDS) or _HINT.search(head)
        found = _output().match(head) if is_likely or self._in_traceback else None
        if found and found.lastgroup:
            self._in_traceback, self._expects_code = True, found.lastgroup == "frame"
            return True
        if not self._in_traceback:
            return bool(found)
        is_code = self._expects_code and may_be_code and bool(head) and not found
        self._in_traceback, self._expects_code = is_code, False
        return is_code or bool(found or _RAISED.match(head))
