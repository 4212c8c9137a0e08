"""The command serve. Each protocol's libraries are slow to load, so only the one that is wanted is."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, TextIO

from settings import Settings, UserError

_STDIN = 0
_STDOUT = 1
_STDERR = 2
_AGENT_FLAGS = {
    "llm_model": "--model",
    "agent_max_steps": "--max-steps",
    "pipeline_depth": "--depth",
    "solver": "--solver",
    "my_agent": "--my-agent",
    "external_agent": "--agent",
    "external_python": "--python",
}


def serve(arguments: Namespace, settings: Settings) -> int:
    """Serve over A2A or MCP, until the user or the client ends it."""
    if arguments.role == "mcp":
        return _serve_mcp(arguments, settings)
    if arguments.allow or arguments.print_config:
        raise UserError("--allow and --print-config are for `serve mcp`. Leave them out.")
    from cli.agentbeats import serve_a2a

    return serve_a2a(arguments, settings)


def _serve_mcp(arguments: Namespace, settings: Settings) -> int:
    for folder in arguments.allow:
        if not folder.is_dir():
            raise UserError(f"--allow {folder} is not a folder. Check its path.")
    if arguments.print_config or sys.stdin.isatty():  # a person has started it, and not a client
        print("An MCP client starts this server itself. Put these lines in its config:", file=sys.stderr)
        print(json.dumps(_client_config(arguments), indent=2))
        return 0

    from_client, to_client = _take_standard_streams()

    import anyio

    from agent.runtime.my_agent import with_agents_settings
    from harness.integrations.mcp_server import McpServer

    server = McpServer(with_agents_settings(settings), arguments.started_in, arguments.allow)
    anyio.run(server.serve, from_client, to_client)
    return 0


def _take_standard_streams() -> tuple[TextIO, TextIO]:
    """Return stdin and stdout for the protocol alone. Whatever else prints, even a child, goes to stderr."""
    sys.stdout.flush()
    from_client = os.fdopen(os.dup(_STDIN), encoding="utf-8", errors="replace")
    to_client = os.fdopen(os.dup(_STDOUT), "w", encoding="utf-8", errors="replace", newline="\n")
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), _STDIN)
    os.dup2(_STDERR, _STDOUT)
    return from_client, to_client


def _client_config(arguments: Namespace) -> dict[str, Any]:
    """Return the entry that starts this same server, whatever the client's own folder and PATH are."""
    words = ["-P", "-m", "cli", "serve", "mcp", "--home", str(Path.cwd())]  # -P: not the client's own cli.py
    for folder in arguments.allow:
        words += ["--allow", str(folder)]
    for name, flag in _AGENT_FLAGS.items():
        if getattr(arguments, name):
            words += [flag, str(getattr(arguments, name))]
    entry = {"command": sys.executable, "args": words, "env": {"PYTHONPATH": str(Path(__file__).parents[1])}}
    return {"mcpServers": {"gaia-agent": entry}}
