"""Turns a typed function into a smolagents Tool, and describes any tool in one line for the prompt."""

import asyncio
import copy
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from inspect import BoundArguments, Parameter
from types import GenericAlias
from typing import Any, Self

from pydantic import ConfigDict, TypeAdapter, ValidationError
from smolagents import Tool

from tools.support.context import ToolContext, ToolError
from tools.support.registry import takes_context

_JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
}
# "object" is left out, because smolagents gives that name to any class, and not only to dict.
_PYTHON_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list",
}
_NESTED_SCHEMA_KEYS = ("items", "properties", "anyOf", "oneOf")
_KINDS_WITH_A_KEYWORD = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_LITERAL = re.compile(r"Literal\[(?P<choices>'\w+'(, '\w+')+)\]")  # Literal['web', 'arxiv']
_LENIENT = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)  # as in find=2019


@dataclass(frozen=True)
class _OnlyArgument:
    """Carries a call's only argument past `Tool.__call__`, which would unpack a dict into keywords."""

    value: dict[Any, Any]

    def __repr__(self) -> str:
        return repr(self.value)


class FunctionTool(Tool):
    """A function as a tool. It checks a call's arguments, and adds the ToolContext if that is asked for."""

    skip_forward_signature_validation = True

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function
        self.name = function.__name__
        self.description = " ".join((function.__doc__ or "").split())
        self.takes_context = takes_context(function)
        self.context: ToolContext | None = None

        self._whole_signature = inspect.signature(function, eval_str=True)
        parameters = list(self._whole_signature.parameters.values())
        if self.takes_context:
            del parameters[0]
        self.signature = self._whole_signature.replace(parameters=parameters)
        """The signature as the model sees it, without the ToolContext."""
        self.inputs = {parameter.name: _input_schema(parameter) for parameter in parameters}
        self.output_type = _JSON_TYPES.get(self.signature.return_annotation, "any")
        self.usage = self.name + _short_signature(self.signature)
        """A short form for the prompt, such as `read(source: str, page: int=None) -> str`."""

    def with_context(self, context: ToolContext) -> Self:
        """Return a copy that works in that question's folder."""
        bound = copy.copy(self)
        bound.context = context
        return bound

    def __call__(self, *args: Any, sanitize_inputs_outputs: bool = False, **kwargs: Any) -> Any:
        """Call the function by way of `Tool.__call__`, where OpenTelemetry's instrumentation listens."""
        if sanitize_inputs_outputs and self._has_parameters_without_keyword() and not args:
            # Only a ToolCallingAgent sets that flag. It gives every argument by name, even `*numbers`.
            call = self._from_named_arguments(kwargs)
            args = call.args
            kwargs = call.kwargs
        if len(args) == 1 and isinstance(args[0], dict) and not kwargs:
            return super().__call__(_OnlyArgument(args[0]))
        return super().__call__(*args, **kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Check the arguments, run the function, and return its result."""
        if args and isinstance(args[0], _OnlyArgument):
            args = (args[0].value,)
        arguments = self._checked_arguments(args, kwargs)
        if self.takes_context:
            arguments["context"] = self.context

        call = BoundArguments(self._whole_signature, arguments)
        result = self.function(*call.args, **call.kwargs)
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        if self.context and isinstance(result, str):
            redacted = self.context.settings.redact(result)
            if redacted != result:  # otherwise a subclass of str, such as SearchResults, stays what it is
                return redacted
        return result

    def to_code_prompt(self) -> str:
        """Return what a stock CodeAgent's prompt says about the tool."""
        return f'def {self.usage}:\n    """{self.description}"""'

    def _has_parameters_without_keyword(self) -> bool:
        parameters = self.signature.parameters.values()
        return any(parameter.kind not in _KINDS_WITH_A_KEYWORD for parameter in parameters)

    def _from_named_arguments(self, named: dict[str, Any]) -> BoundArguments:
        """Return the Python call for one value per entry of `inputs`. A null stands for the default."""
        call = self.signature.bind_partial()
        for name, value in named.items():
            if value is not None or "nullable" not in self.inputs[name]:
                call.arguments[name] = value
        call.apply_defaults()
        return call

    def _checked_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Return each given parameter's value as its annotated type. Raise ToolError for a wrong call."""
        try:
            given = self.signature.bind(*args, **kwargs).arguments
            return {name: self._checked_argument(name, value) for name, value in given.items()}
        except TypeError as error:
            raise ToolError(f"{error}. Usage: {self.usage}") from None

    def _checked_argument(self, name: str, value: Any) -> Any:
        parameter = self.signature.parameters[name]
        annotation = parameter.annotation
        # The annotation of `*numbers` or `**options` is that of each value in it.
        if parameter.kind is Parameter.VAR_POSITIONAL:
            return tuple(self._converted(name, item, annotation) for item in value)
        if parameter.kind is Parameter.VAR_KEYWORD:
            return {key: self._converted(key, item, annotation) for key, item in value.items()}
        return self._converted(name, value, annotation)

    def _converted(self, name: str, value: Any, annotation: Any) -> Any:
        """Return a value as the annotated type. An array or a DataFrame becomes lists, unless asked for."""
        if hasattr(value, "shape") and type(value).__name__ not in str(annotation):
            array = getattr(value, "values", value)
            value = array.tolist()
        # In a list, because pydantic takes no config for an annotation that is one of its own models.
        adapter: TypeAdapter[list[Any]] = TypeAdapter(GenericAlias(list, annotation), config=_LENIENT)
        try:
            (converted,) = adapter.validate_python([value])
        except ValidationError as error:
            problem = error.errors()[0]["msg"]
            raise ToolError(f"{name}: {problem}. Usage: {self.usage}") from None
        return converted


def _input_schema(parameter: Parameter) -> dict[str, Any]:
    """Return a parameter's entry in `Tool.inputs`, where "nullable" means that it may be left out."""
    description = str(parameter)
    if parameter.kind is Parameter.VAR_POSITIONAL:
        return {"type": "array", "description": description, "nullable": True}
    if parameter.kind is Parameter.VAR_KEYWORD:
        return {"type": "object", "description": description, "nullable": True}
    schema: dict[str, Any] = {
        "type": _JSON_TYPES.get(parameter.annotation, "any"),
        "description": description,
    }
    if parameter.default is not Parameter.empty:
        schema["nullable"] = True
    return schema


def _short_signature(signature: inspect.Signature) -> str:
    """Return a signature in as few tokens as still tell the model how to call."""
    text = str(signature)
    text = text.replace(" | None = None", " = None")
    text = text.replace("typing.", "")
    text = _LITERAL.sub(lambda literal: literal["choices"].replace("', '", "'|'"), text)
    text = text.replace(" = ", "=")
    return text.replace(" | ", "|")


def describe_tool(tool: Any) -> str:
    """Return the prompt's line for a tool or a managed agent: its signature, then what it does."""
    if isinstance(tool, FunctionTool):
        return f"{tool.usage}: {tool.description}"
    description = " ".join(tool.description.split())
    if not isinstance(tool, Tool):
        return f"{tool.name}(task: str) -> str: {description}"

    parameters = []
    notes = [description]
    for name, schema in tool.inputs.items():
        parameters.append(_parameter_text(name, schema))
        note = _parameter_note(schema)
        if note:
            notes.append(f"({name}: {note})")
    if tool.output_schema:
        notes.append(f"Returns: {tool.output_schema}")
    return f"{tool.name}({', '.join(parameters)}) -> {_python_type(tool.output_type)}: {' '.join(notes)}"


def _parameter_text(name: str, schema: dict[str, Any]) -> str:
    """Return an entry of `Tool.inputs` as a Python parameter, such as `day: int=1`."""
    if "enum" in schema:
        annotation = "|".join(repr(choice) for choice in schema["enum"])
    else:
        annotation = _python_type(schema["type"])
    if "default" in schema:
        return f"{name}: {annotation}={schema['default']!r}"
    if schema.get("nullable"):
        return f"{name}: {annotation}=..."
    return f"{name}: {annotation}"


def _parameter_note(schema: dict[str, Any]) -> str:
    """Return a parameter's description on one line, followed by the schema of what it holds, if any."""
    words = schema["description"].split()
    nested = {key: schema[key] for key in _NESTED_SCHEMA_KEYS if key in schema}
    if nested:
        words.append(str(nested))
    return " ".join(words)


def _python_type(json_type: str | list[str]) -> str:
    """Spell a JSON type, or a choice of them, as Python does."""
    if isinstance(json_type, str):
        return _PYTHON_TYPES.get(json_type, json_type)
    return "|".join(_python_type(choice) for choice in json_type)
