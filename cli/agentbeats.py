"""The commands serve and assess."""

import contextlib
import json
import threading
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


def serve(arguments: Namespace, settings: Settings) -> int:
    where = (arguments.host, arguments.port, arguments.card_url)
    if arguments.role == "green":
        server.serve(green.Green(settings), settings, *where)
    else:
        settings = with_agents_settings(settings)
        with open_agent(settings) as agent:
            server.serve(purple.Purple(agent, settings), settings, *where)
    return 0


def assess(arguments: Namespace, settings: Settings) -> int:
    given = {
        "levels": arguments.levels,
        "task_ids": arguments.ids,
        "limit": arguments.limit,
        "seed": arguments.seed,
        "concurrency": arguments.concurrency,
        "timeout_seconds": arguments.timeout,
    }
    config = {name: value for name, value in given.items() if value is not None}
    request = Assessment.from_json(json.dumps({"participants": {"URL": arguments.url}, "config": config}))
    url = str(request.participants["URL"])
    folder = RunFolder(arguments.out) if arguments.out else new_folder(settings, "assessed")
    with contextlib.closing(Terminal()) as terminal:
        ran = assess_agent(
            url, request.config, folder, settings, terminal, threading.Event(), arguments.source
        )
    summary = reports.summarize(folder)
    print(summary.model_dump_json(indent=2) if arguments.json else plain(reports.as_text(summary)))
    if ran["left_out"]:
        terminal.say(f"Left out, as they need the local practice site: {', '.join(ran['left_out'])}")
    terminal.say(f"Next: gaia-agent show {folder.path}")
    return 0
