"""The OpenAPI description. Bodies are read by hand, to stream them, so FastAPI cannot infer theirs."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from vantage3d.api.problems import MEDIA_TYPE, Problem
from vantage3d.schemas.requests import BatchRequest, EditRequest, GroundRequest, Request, SceneRequest

_SCHEMAS = "#/components/schemas/"
_MEANINGS = {
    400: "The body is not valid JSON or multipart.",
    401: "The API key is missing or wrong.",
    403: "The page's origin, or the `Host`, is not allowed.",
    404: "The scene, or the part of it that was asked for, does not exist.",
    413: "The input is past a limit.",
    415: "The file or the body is in an unknown format.",
    422: "The request cannot be answered as it stands.",
    429: "A queue is full; see `Retry-After`.",
    503: "Something that the request needs is not working.",
    504: "The deadline passed.",
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The error responses of a route."""
    content = {MEDIA_TYPE: {"schema": {"$ref": f"{_SCHEMAS}Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def body(kind: type[Request]) -> dict[str, Any]:
    """The body of a route that takes `kind` as JSON or multipart."""
    content = {
        "application/json": {"schema": {"$ref": _SCHEMAS + kind.__name__}},
        "multipart/form-data": {"schema": _form(kind)},
    }
    return {"requestBody": {"required": True, "content": content}}


def complete(app: FastAPI, *, has_key: bool) -> None:
    """Add the schemas that `problems` and `body` refer to, and the API key."""
    description = app.openapi()
    _, found = models_json_schema(
        [(model, "validation") for model in (SceneRequest, GroundRequest, BatchRequest, EditRequest, Problem)],
        ref_template=_SCHEMAS + "{model}",
    )
    description["components"]["schemas"] |= found["$defs"]
    if has_key:
        description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        description["security"] = [{"key": []}]
    app.openapi = lambda: description  # type: ignore[method-assign]


def _form(kind: type[Request]) -> dict[str, Any]:
    properties: dict[str, Any] = {
        name: {"type": "string", "default": "", "description": field.description or ""}
        for name, field in kind.model_fields.items()
    }
    if "point_cloud" in properties:
        properties["point_cloud"] = {
            "type": "string",
            "format": "binary",
            "description": "A scan, or a platform's file.",
        }
    return {
        "type": "object",
        "description": "The fields of the JSON body, structured ones as JSON text. An empty field is an absent one.",
        "properties": properties,
        "required": [name for name, field in kind.model_fields.items() if field.is_required()],
        "additionalProperties": False,
    }
