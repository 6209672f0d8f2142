"""`make test-faults`, in short and without its checks of speed."""

from tests.faults import awkward, overload, turmoil


def test_jobs_stay_whole_and_nothing_leaks_in_turmoil():
    report = turmoil.run(seconds=25, seed=1, awkward_callers=[title for title in awkward.KINDS if "never" in title])
    assert report.problems == []
    assert report.faults.total() >= 3
    assert report.tally["jobs whole"] > 10


def test_overload_gives_refusals():
    report = overload.run(seconds=3, seed=1)
    assert report.problems == []
    assert report.refused_jobs > 0
    assert report.whole_jobs >= overload.MAX_JOBS - 2
