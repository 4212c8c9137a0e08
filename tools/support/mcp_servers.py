"""Reads the usual `mcpServers` JSON file, which the setting MCP_CONFIG names."""

import json
import os
import re
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from settings import UserError, export_dotenv

_EXAMPLE = '{"mcpServers": {"name": {"command": "...", "args": []}}}'
# ${NAME}, ${env:NAME} or ${NAME:-default}
_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]{0,2000}))?\}")


class ServerEntry(BaseModel):
    """One server in the file: a `command` to start, or a `url` to call."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    type: str = ""
    disabled: bool = False


def read_config(path: Path) -> dict[str, ServerEntry]:
    """Return the servers that are not disabled, by name. `${VARIABLE}` is left as it is written."""
    try:
        written_entries = json.loads(path.read_bytes())["mcpServers"].items()
    except OSError as error:
        raise UserError(f"MCP_CONFIG names {path}, which cannot be read ({error.strerror}).") from None
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON: {error}.") from None
    except (KeyError, TypeError, AttributeError):
        raise UserError(f"{path} has no mcpServers. Write it as {_EXAMPLE}.") from None

    servers = {}
    for name, written in written_entries:
        try:
            entry = ServerEntry.model_validate(written)
        except ValidationError:
            entry = None
        if entry is None or not (entry.command or entry.url):
            raise UserError(f"In {path}, the server {name} needs a command or a url, as in {_EXAMPLE}.")
        if not entry.disabled:
            servers[name] = entry
    return servers


def fill_in_variables(server_name: str, entry_json: str) -> ServerEntry:
    """Return a server's entry with each `${VARIABLE}` filled in from the environment or `.env`."""

    def escaped_value(variable: re.Match[str]) -> str:
        value = os.environ.get(variable["name"], variable["default"])
        if value is None:
            raise UserError(
                f"The MCP server {server_name} needs the variable {variable['name']}. Set it in .env."
            )
        return json.dumps(value)[1:-1]  # without the quotes, as it goes inside a JSON string

    export_dotenv()
    return ServerEntry.model_validate_json(_VARIABLE.sub(escaped_value, entry_json))
