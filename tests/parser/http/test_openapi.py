"""The OpenAPI file describes exactly the server's routes. `tests.support.http` holds every response to it too."""

import re

import jsonschema
import pytest
import requests

from jethro.settings.parser import ParserSettings
from jethro_parser.http.assembly import make_apis
from jethro_parser.jobs.pipeline import Pipeline
from tests.support.http import check_described, openapi

OPERATIONS = {
    (method.upper(), path): operation | {"parameters": [*item.get("parameters", ()), *operation.get("parameters", ())]}
    for path, item in openapi()["paths"].items()
    for method, operation in item.items()
    if method != "parameters"
}


def follow(value):
    target = openapi()
    for name in value["$ref"].split("/")[1:]:
        target = target[name]
    return target


def walk(value):
    if isinstance(value, dict | list):
        yield value
        for each in value.values() if isinstance(value, dict) else value:
            yield from walk(each)


def test_it_has_every_route_and_no_other():
    apis = make_apis(ParserSettings(), Pipeline(None, ParserSettings()), None)
    served = [(route.method, route.path) for api in apis for route in api.routes]
    assert sorted(served) == sorted(OPERATIONS)


def test_it_says_which_routes_need_a_token(guarded):
    for (method, path), operation in OPERATIONS.items():
        response = guarded.request(method, re.sub(r"\{\w+\}", "x", path))
        is_refused = not response.ok and "needs a token" in response.text
        assert is_refused == (operation.get("security") != []), (method, path)


def test_its_references_schemas_and_path_parameters_are_sound():
    for each in (each for each in walk(openapi()) if isinstance(each, dict)):
        assert "$ref" not in each or follow(each)
        if "schema" in each:
            jsonschema.Draft202012Validator.check_schema(each["schema"])
    for (_, path), operation in OPERATIONS.items():
        parameters = [follow(each) if "$ref" in each else each for each in operation["parameters"]]
        assert {each["name"] for each in parameters if each["in"] == "path"} == set(re.findall(r"\{(\w+)\}", path))


def test_it_is_served(guarded):
    assert guarded.get("/openapi.json").json() == openapi()


def test_a_response_that_departs_from_it_is_noticed(http):
    response = http.get("/health")
    response.request = requests.Request("GET", f"{http.url}/languages").prepare()
    with pytest.raises(jsonschema.ValidationError):
        check_described(response)
