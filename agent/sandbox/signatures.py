"""Carries a tool's signature into the sandbox, so that `help` and `inspect.signature` show the real one."""

import ast
import inspect
from inspect import Parameter, Signature
from typing import Any


class _Text(str):
    """Stands for a type or a default that cannot be sent, and prints as that did."""

    def __repr__(self) -> str:
        return str(self)


def describe(tool: Any) -> dict[str, Any]:
    """Return a tool's `description` and `signature` as JSON. None is a tool of which neither is known."""
    if tool is None:
        return {"description": "", "signature": None}
    try:
        signature = to_json(of_tool(tool))
    except (TypeError, ValueError):  # a schema that Python has no signature for
        signature = None
    return {"description": tool.description, "signature": signature}


def of_tool(tool: Any) -> Signature:
    """Return the signature of one of our tools, a smolagents tool or a managed agent."""
    if isinstance(getattr(tool, "signature", None), Signature):
        signature: Signature = tool.signature
        return signature
    if not hasattr(tool, "forward"):  # a managed agent
        task = Parameter("task", Parameter.POSITIONAL_OR_KEYWORD, annotation=str)
        return Signature([task], return_annotation=str)
    signature = inspect.signature(tool.forward)
    inputs = [parameter for parameter in signature.parameters.values() if parameter.name in tool.inputs]
    if len(inputs) == len(tool.inputs):
        return signature.replace(parameters=inputs)
    # An MCP tool's `forward` takes anything.
    return Signature([_parameter_of_schema(name, schema) for name, schema in tool.inputs.items()])


def to_json(signature: Signature) -> dict[str, Any]:
    """Return a signature as data, with its defaults and types as text. What it lacks is an empty text."""
    parameters = []
    for parameter in signature.parameters.values():
        default = "" if parameter.default is Parameter.empty else repr(parameter.default)
        parameters.append(
            {
                "name": parameter.name,
                "kind": int(parameter.kind),
                "default": default,
                "annotation": _annotation_text(parameter.annotation),
            }
        )
    return {"parameters": parameters, "returns": _annotation_text(signature.return_annotation)}


def from_json(data: dict[str, Any]) -> Signature:
    """Return a signature that prints as the one that `to_json` was given."""
    parameters = []
    for fields in data["parameters"]:
        default = _default_from(fields["default"])
        annotation = _annotation_from(fields["annotation"])
        parameters.append(Parameter(fields["name"], fields["kind"], default=default, annotation=annotation))
    return Signature(parameters, return_annotation=_annotation_from(data["returns"]))


def _parameter_of_schema(name: str, schema: dict[str, Any]) -> Parameter:
    parameter = Parameter(name, Parameter.POSITIONAL_OR_KEYWORD)
    if "default" in schema or schema.get("nullable"):
        return parameter.replace(default=schema.get("default"))
    return parameter


def _annotation_text(annotation: Any) -> str:
    if annotation is Parameter.empty:
        return ""
    if isinstance(annotation, str):
        return annotation
    return inspect.formatannotation(annotation)


def _annotation_from(text: str) -> Any:
    if not text:
        return Parameter.empty
    return _Text(text)


def _default_from(text: str) -> Any:
    if not text:
        return Parameter.empty
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _Text(text)
