import re
import threading
from concurrent.futures import ThreadPoolExecutor

from jethro.caching import cached_property
from tests.support.shared import ROOT


def test_two_instances_compute_at_once_and_only_once():
    both = threading.Barrier(2, timeout=30)

    class Document:
        @cached_property
        def arrival(self):
            return both.wait()

    documents = [Document(), Document()]
    with ThreadPoolExecutor(2) as threads:
        arrivals = list(threads.map(lambda each: each.arrival, documents))
    assert [each.arrival for each in documents] == arrivals


def test_the_parser_uses_no_other():
    locked = re.compile(r"functools(\.| import .*)cached_property")
    assert [path.name for path in (ROOT / "services/parser").rglob("*.py") if locked.search(path.read_text())] == []
