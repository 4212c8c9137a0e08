"""serve."""

from argparse import Namespace

from agentbeats import _green, _purple, _server
from harness._launch import open_agent
from settings import Settings


def serve(arguments: Namespace, settings: Settings) -> int:
    where = (arguments.host, arguments.port, arguments.card_url)
    if arguments.role == "green":
        _server.serve(_green.Green(settings), settings, *where)
    else:
        with open_agent(settings) as agent:
            _server.serve(_purple.Purple(agent, settings), settings, *where)
    return 0
