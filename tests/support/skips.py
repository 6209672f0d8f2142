"""A pytest plugin. With `--strict-skips`, which CI passes, a skip is a failure unless it has one of these reasons."""

import pytest

NO_MOSES = "JETHRO_MOSES does not name a Moses binary"
NO_BERGAMOT = "JETHRO_BERGAMOT does not name a Python that has bergamot"
NO_GPU = "this machine has no GPU"
NO_SHARED_FOLDER = "JETHRO_SHARED does not name the shared folder"
ALLOWED = (NO_MOSES, NO_BERGAMOT, NO_GPU, NO_SHARED_FOLDER)


def pytest_addoption(parser):
    parser.addoption("--strict-skips", action="store_true", help="Fail a skip whose reason is not a listed one.")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return _checked((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """A whole module can be skipped as it is imported."""
    return _checked((yield), collector.config)


def _checked(report, config):
    if config.getoption("--strict-skips") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if reason not in ALLOWED:
            report.outcome = "failed"
            report.longrepr = f"skipped for a reason that tests/support/skips.py does not allow: {reason}"
    return report
