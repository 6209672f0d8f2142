import pytest


@pytest.fixture
def copies_pass(monkeypatch):
    """Lets a model that copies stand for one that translates, so that a test can follow each character through."""
    monkeypatch.setattr("jethro_engine.text.plausibility.is_copy", lambda *_: False)
