"""Turns a typed function into a smolagents Tool, and describes any tool in one line for the prompt."""

import asyncio
import copy
import inspect
from collections.abc import Callable
from types import GenericAlias
from typing import Any, Self

from pydantic import ConfigDict, TypeAdapter, ValidationError
from smolagents import Tool

from tools.support.context import ToolContext, ToolError

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
_PYTHON_TYPES = {name: kind.__name__ for kind, name in _JSON_TYPES.items() if kind is not dict}
_LENIENT = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)  # as in find=2019


class FunctionTool(Tool):
    """Checks a call's arguments against the function's annotations, and passes it `context` if it asks."""

    skip_forward_signature_validation = True

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function
        self.context: ToolContext | None = None
        whole = inspect.signature(function, eval_str=True)
        self.takes_context = "context" in whole.parameters
        shown = [parameter for parameter in whole.parameters.values() if parameter.name != "context"]
        self.signature = whole.replace(parameters=shown)
        self.name, self.description = function.__name__, " ".join((function.__doc__ or "").split())
        self.output_type = _JSON_TYPES.get(whole.return_annotation, "any")
        self.inputs = {
            name: {"type": _JSON_TYPES.get(parameter.annotation, "any"), "description": str(parameter)}
            | ({} if parameter.default is parameter.empty else {"nullable": True})
            for name, parameter in self.signature.parameters.items()
        }
        text = str(self.signature).replace(" | None = None", " = None").replace("typing.", "")
        self.usage = self.name + text.replace(" = ", "=").replace(" | ", "|")
        """A short form for the prompt, such as `read(source: str, page: int=None) -> str`."""

    def with_context(self, context: ToolContext) -> Self:
        """Return a copy that works in that question's folder."""
        bound = copy.copy(self)
        bound.context = context
        return bound

    def __call__(self, *args: Any, sanitize_inputs_outputs: bool = False, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)  # smolagents' own would unpack an argument that is a dict

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        try:
            arguments = self.signature.bind(*args, **kwargs).arguments
            for name, value in arguments.items():
                arguments[name] = _checked(value, self.signature.parameters[name].annotation)
        except TypeError as error:
            raise ToolError(f"{error}. Usage: {self.usage}") from None
        except ValidationError as error:
            raise ToolError(f"{name}: {error.errors()[0]['msg']}. Usage: {self.usage}") from None
        if self.takes_context:
            arguments["context"] = self.context
        result = self.function(**arguments)
        result = asyncio.run(result) if inspect.iscoroutine(result) else result
        return self.context.settings.redact(result) if self.context and isinstance(result, str) else result

    def to_code_prompt(self) -> str:
        return f'def {self.usage}:\n    """{self.description}"""'


def _checked(value: Any, annotation: Any) -> Any:
    """Return the value as the annotated type. An array or a DataFrame becomes lists, unless it is wanted."""
    if hasattr(value, "shape") and type(value).__name__ not in str(annotation):
        value = getattr(value, "values", value).tolist()
    # In a list, because pydantic takes no config for an annotation that is one of its own models.
    return TypeAdapter(GenericAlias(list, annotation), config=_LENIENT).validate_python([value])[0]


def describe_tool(tool: Any) -> str:
    """Return the prompt's line for a tool or a managed agent: its signature, then what it does."""
    if isinstance(tool, FunctionTool):
        return f"{tool.usage}: {tool.description}"
    description = " ".join(tool.description.split())
    if not isinstance(tool, Tool):
        return f"{tool.name}(task: str) -> str: {description}"
    arguments, notes = [], [description]
    for name, schema in tool.inputs.items():
        kind = "|".join(map(repr, schema["enum"])) if "enum" in schema else _python_type(schema["type"])
        default = f"={schema['default']!r}" if "default" in schema else "=..." * schema.get("nullable", False)
        arguments.append(f"{name}: {kind}{default}")
        shape = {key: schema[key] for key in ("items", "properties", "anyOf", "oneOf") if key in schema}
        if about := " ".join([*schema["description"].split(), *([str(shape)] if shape else [])]):
            notes.append(f"({name}: {about})")
    notes += [f"Returns: {tool.output_schema}"] if tool.output_schema else []
    return f"{tool.name}({', '.join(arguments)}) -> {_python_type(tool.output_type)}: {' '.join(notes)}"


def _python_type(kind: str | list[str]) -> str:
    """Spell a JSON type as Python does. smolagents calls any class an object, so that word stays."""
    names = [kind] if isinstance(kind, str) else kind
    return "|".join(_PYTHON_TYPES.get(name, name) for name in names)
