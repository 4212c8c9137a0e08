"""The commands assess, serve green and serve purple."""

import contextlib
import json
from argparse import Namespace

from agent.runtime.my_agent import with_agents_settings
from agentbeats import green, purple, server
from agentbeats.assess import assess as assess_agent
from agentbeats.request import Assessment
from cli.terminal import Terminal
from cli.text import plain
from harness import reports
from harness.folders import new_folder
from harness.solvers import open_agent
from harness.store.run_folder import RunFolder
from settings import Settings


def serve_a2a(arguments: Namespace, settings: Settings) -> int:
    """Serve the assessor or the agent over A2A, until the user ends it."""
    where = (arguments.host, arguments.port, arguments.card_url)
    if arguments.role == "green":
        server.serve(green.Green(settings), settings, *where)
    else:
        settings = with_agents_settings(settings)
        with open_agent(settings) as agent:
            server.serve(purple.Purple(agent, settings), settings, *where)
    return 0


def assess(arguments: Namespace, settings: Settings) -> int:
    """Put questions to an A2A agent, and print the report of its answers."""
    request = _assessment(arguments)
    url = str(request.participants["URL"])
    folder = new_folder(settings, "assessed")
    if arguments.out:
        folder = RunFolder(arguments.out)
    with contextlib.closing(Terminal()) as terminal:
        assessed = assess_agent(
            url, request.config, folder, settings, terminal, terminal.stop, arguments.source
        )

    summary = reports.summarize(folder)
    if arguments.json:
        print(summary.model_dump_json(indent=2))
    else:
        print(plain(reports.as_text(summary)))
    if assessed["left_out"]:
        terminal.say(f"Left out, as they need the local practice site: {', '.join(assessed['left_out'])}")
    terminal.say(f"Next: gaia-agent show {folder.path}")
    return 0


def _assessment(arguments: Namespace) -> Assessment:
    """Return the flags as the request that an AgentBeats client would send, checked in the same way."""
    given = {
        "levels": arguments.levels,
        "task_ids": arguments.ids,
        "limit": arguments.limit,
        "seed": arguments.seed,
        "concurrency": arguments.concurrency,
        "timeout_seconds": arguments.timeout,
    }
    config = {name: value for name, value in given.items() if value is not None}
    return Assessment.from_json(json.dumps({"participants": {"URL": arguments.url}, "config": config}))
