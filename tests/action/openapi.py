"""Hold the stand-in to GitHub's OpenAPI description, which `make e2e` downloads."""

import json
from functools import cache
from pathlib import Path

from jsonschema import Draft4Validator


class Description:
    def __init__(self, file: Path) -> None:
        self._document = json.loads(file.read_bytes(), object_hook=_with_null)

    def check_request(self, method: str, route: str, query: dict, body: dict) -> None:
        operation = self._operation(method, route)
        parameters = {self._resolved(parameter)["name"] for parameter in operation.get("parameters", [])}
        assert query.keys() <= parameters, f"{route} takes none of {query.keys() - parameters}"
        if body:
            self._validate(operation["requestBody"]["content"]["application/json"]["schema"], body)

    def reply(self, method: str, route: str, status: int, body):
        """The stand-in writes only the fields that matter. GitHub's own example supplies the rest."""
        response = self._resolved(self._operation(method, route)["responses"][str(status)])
        if body is None:
            assert "content" not in response
            return None
        content = response["content"]["application/json"]
        self._check_declared(content["schema"], body)
        if example := next(iter(content.get("examples", {}).values()), None):
            body = _overlaid(self._resolved(example)["value"], body)
        self._validate(content["schema"], body)
        return body

    def check_event(self, name: str, payload: dict) -> None:
        self._check_declared(self._document["components"]["schemas"][f"webhook-{name}"], payload)

    def _operation(self, method: str, route: str) -> dict:
        return self._document["paths"][route][method.lower()]

    def _validate(self, schema: dict, value) -> None:
        Draft4Validator({"allOf": [schema], "components": self._document["components"]}).validate(value)

    def _check_declared(self, schema: dict, value) -> None:
        """The schemas allow unknown fields, so validation alone would pass a misspelt one."""
        schema = self._resolved(schema)
        if isinstance(value, dict):
            for name, inner in value.items():
                self._check_declared(schema["properties"][name], inner)
        elif isinstance(value, list):
            for inner in value:
                self._check_declared(schema["items"], inner)
        else:
            self._validate(schema, value)

    def _resolved(self, node: dict) -> dict:
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self._document["components"][kind][name]


@cache
def load(file: str) -> Description:
    return Description(Path(file))


def _with_null(node: dict) -> dict:
    """OpenAPI 3.0's `nullable`, in JSON Schema's terms."""
    if node.get("nullable") is True and isinstance(node.get("type"), str):
        node["type"] = [node["type"], "null"]
        if "enum" in node:
            node["enum"].append(None)
    return node


def _overlaid(example, own):
    if isinstance(example, dict) and isinstance(own, dict):
        return example | {name: _overlaid(example.get(name), value) for name, value in own.items()}
    if example and isinstance(example, list) and isinstance(own, list):
        return [_overlaid(example[0], entry) for entry in own]
    return own
