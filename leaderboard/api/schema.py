"""The parts of the OpenAPI schema that drf-spectacular cannot infer from the views."""

from typing import Any

import msgspec
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse

from evaluation.bootstrap import Comparison
from evaluation.error_analysis import Details

COMPONENT_REFERENCE_TEMPLATE = "#/components/schemas/{name}"
ERROR_SCHEMA = {
    "type": "object",
    "required": ["detail"],
    "properties": {
        "detail": {"type": "string", "description": "The cause, and what to do about it."},
        "fields": {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "string"}}},
    },
}
ERROR_DESCRIPTIONS_BY_STATUS = {
    "400": "The request is wrong.",
    "401": "It needs a valid token.",
    "403": "This account may not do it.",
    "404": "It does not exist, or is private.",
    "409": "It is not possible in the present state of things.",
    "503": "The server cannot do it now. Nothing was changed.",
}
WRITE_ERROR_DESCRIPTIONS_BY_STATUS = {
    "413": "The request is too large.",
    "415": "The body's content type is not accepted.",
    "429": "A limit is reached. `Retry-After` says for how many seconds, if waiting helps.",
}
FILE_RESPONSES: dict[Any, Any] = {
    (200, "application/json"): OpenApiResponse(OpenApiTypes.ANY, "The file."),
    (200, "*/*"): OpenApiResponse(OpenApiTypes.BINARY, "The file."),
}


def build_component_reference(struct_type: type) -> dict[str, str]:
    """Return a `$ref` to the schema component of the msgspec struct `struct_type`."""
    return {"$ref": COMPONENT_REFERENCE_TEMPLATE.format(name=struct_type.__name__)}


class ErrorResponseAutoSchema(AutoSchema):
    """Adds the common error responses to every operation."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            content = {
                "application/json": {"schema": {"$ref": COMPONENT_REFERENCE_TEMPLATE.format(name="Error")}}
            }
            for status, description in (
                ERROR_DESCRIPTIONS_BY_STATUS
                if self.method == "GET"
                else ERROR_DESCRIPTIONS_BY_STATUS | WRITE_ERROR_DESCRIPTIONS_BY_STATUS
            ).items():
                operation["responses"].setdefault(status, {"description": description, "content": content})
        return operation


def add_result_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Postprocessing hook: add the `Error` and msgspec components to the schema `result`, and return it."""
    _references, components = msgspec.json.schema_components(
        [Details, Comparison], ref_template=COMPONENT_REFERENCE_TEMPLATE
    )
    result["components"]["schemas"] |= components | {"Error": ERROR_SCHEMA}
    return result
