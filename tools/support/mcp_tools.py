"""The tools of MCP servers, as smolagents Tools."""

import base64
import io
import keyword
import re
from pathlib import Path
from typing import Any

from mcp import types
from smolagents import AUTHORIZED_TYPES, Tool

from tools.support.context import ToolError
from tools.support.mcp_connection import McpServer, shared_server
from tools.support.mcp_servers import read_config

_MAX_REFERENCE_DEPTH = 3  # a schema may refer to itself


def mcp_tools(path: Path, taken: set[str]) -> list[Tool]:
    """Return the tools of every server in a file. One whose name is `taken` gets its server's in front."""
    tools = []
    taken = set(taken)
    for server_name, entry in read_config(path).items():
        server = shared_server(server_name, entry)
        for definition in server.tools:
            name = _identifier(definition.name)
            if name in taken:
                name = _identifier(f"{server_name}_{name}")
            taken.add(name)
            tools.append(McpTool(name, definition, server))
    return tools


class McpTool(Tool):
    """One tool of a server. It returns structured content as data, an image as a PIL image, or else text."""

    skip_forward_signature_validation = True

    def __init__(self, name: str, definition: types.Tool, server: McpServer) -> None:
        super().__init__()
        self.name = name
        self.description = definition.description or definition.name
        self.inputs = _inputs(definition.inputSchema)
        self._name_on_server = definition.name
        self._server = server

        output_fields = (definition.outputSchema or {}).get("properties", {})
        if _wraps_plain_value(output_fields):
            self.output_type = _json_type(output_fields["result"])
        else:
            self.output_type = _json_type(definition.outputSchema)
            if output_fields:
                self.description += f" It has the keys: {', '.join(output_fields)}."

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if len(args) > len(self.inputs):
            raise ToolError(f"{self.name} takes only: {', '.join(self.inputs)}.")
        arguments = dict(zip(self.inputs, args, strict=False)) | kwargs
        return _result_value(self._server.call(self._name_on_server, arguments))


def _inputs(input_schema: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Return a JSON schema's properties as `Tool.inputs`, the required ones first."""
    required = input_schema.get("required", ())
    properties = _inline_references(input_schema.get("properties", {}), input_schema)
    inputs = {}
    for name in sorted(properties, key=lambda name: name not in required):
        schema = properties[name]
        if not isinstance(schema, dict):  # `true` is a schema too
            schema = {}
        inputs[name] = {"description": "", **schema, "type": _json_type(schema)}
        if name not in required:
            inputs[name]["nullable"] = True
    return inputs


def _json_type(schema: Any) -> str:
    """Return a schema's type if smolagents knows it, and otherwise "any"."""
    if isinstance(schema, dict) and schema.get("type") in AUTHORIZED_TYPES:
        return str(schema["type"])
    return "any"


def _inline_references(part: Any, schema: dict[str, Any], depth: int = 0) -> Any:
    """Return part of a JSON schema with each `$ref` replaced by its definition, a few levels deep."""
    if isinstance(part, list):
        return [_inline_references(item, schema, depth) for item in part]
    if not isinstance(part, dict):
        return part
    if "$ref" in part and depth < _MAX_REFERENCE_DEPTH:
        _, _, name = str(part["$ref"]).rpartition("/")
        definition = schema.get("$defs", {}).get(name, {})
        return _inline_references(definition, schema, depth + 1)
    return {key: _inline_references(value, schema, depth) for key, value in part.items()}


def _wraps_plain_value(fields: dict[str, Any]) -> bool:
    """Whether the only field is `result`, which is how servers send a value that is not an object."""
    return fields.keys() == {"result"}


def _result_value(result: types.CallToolResult) -> Any:
    """Return a call's result as Python data, or raise ToolError if the tool reported a failure."""
    parts = [_block_value(block) for block in result.content]
    if result.isError:
        raise ToolError(" ".join(str(part) for part in parts))

    data = result.structuredContent
    if data is not None:
        if _wraps_plain_value(data):
            return data["result"]
        return data
    if all(isinstance(part, str) for part in parts):
        return "\n".join(parts)
    if len(parts) == 1:
        return parts[0]
    return parts


def _block_value(block: Any) -> Any:
    """Return a block of content as a PIL image, bytes or text. A link to a resource gives its address."""
    if block.type == "image":
        from PIL import Image

        return Image.open(io.BytesIO(base64.b64decode(block.data)))
    content = getattr(block, "resource", block)
    encoded = getattr(content, "data", None) or getattr(content, "blob", None)
    if encoded:
        return base64.b64decode(encoded)
    if hasattr(content, "text"):
        return content.text
    return str(content.uri)


def _identifier(name: str) -> str:
    """Return a name by which Python code can call the tool."""
    name = re.sub(r"\W", "_", name)
    if name.isidentifier() and not keyword.iskeyword(name):
        return name
    return f"tool_{name}"
