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


def to_json(signature: Signature) -> dict[str, Any]:
    parameters = [
        [
            name,
            int(item.kind),
            "" if item.default is item.empty else repr(item.default),
            _text(item.annotation),
        ]
        for name, item in signature.parameters.items()
    ]
    return {"parameters": parameters, "returns": _text(signature.return_annotation)}


def from_json(data: dict[str, Any]) -> Signature:
    parameters = [
        Parameter(name, kind, default=_value(default), annotation=_Text(annotation) or Parameter.empty)
        for name, kind, default, annotation in data["parameters"]
    ]
    return Signature(parameters, return_annotation=_Text(data["returns"]) or Signature.empty)


def of_tool(tool: Any) -> Signature:
    """Return the signature of one of our tools, a smolagents tool or a managed agent."""
    if isinstance(own := getattr(tool, "signature", None), Signature):
        return own
    if not hasattr(tool, "forward"):
        task = Parameter("task", Parameter.POSITIONAL_OR_KEYWORD, annotation=str)
        return Signature([task], return_annotation=str)
    signature = inspect.signature(tool.forward)
    names = [name for name in signature.parameters if name in tool.inputs]
    if len(names) == len(tool.inputs):
        return signature.replace(parameters=[signature.parameters[name] for name in names])
    parameters = [  # an MCP tool's `forward` takes anything
        Parameter(
            name,
            Parameter.POSITIONAL_OR_KEYWORD,
            default=schema.get("default", None if schema.get("nullable") else Parameter.empty),
        )
        for name, schema in tool.inputs.items()
    ]
    return Signature(parameters)


def _text(annotation: Any) -> str:
    if annotation is Parameter.empty:
        return ""
    return annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text) if text else Parameter.empty
    except (ValueError, SyntaxError):
        return _Text(text)
