"""LibreTranslate's routes, as its clients call them."""

import pytest

ES_EN = {"source": "es", "target": "en"}


@pytest.mark.parametrize("way", ["json", "data", "params", "files"])
def test_parameters_come_in_any_way(http, way):
    fields = {"q": "La casa es pequeña."} | ES_EN
    sent = {name: (None, value) for name, value in fields.items()} if way == "files" else fields
    assert http.post("/translate", **{way: sent}).json()["translatedText"] == "Lao casao eso pequeñao."


def test_health(http):
    assert http.get("/health").json() == {"status": "ok"}
