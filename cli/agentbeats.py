"""The command serve."""

from argparse import Namespace

from agent.my_agent import with_agents_settings
from agentbeats import green, purple, server
from harness.launch import open_agent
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
