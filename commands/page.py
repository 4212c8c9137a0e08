"""ui."""

from argparse import Namespace

from ui.page import launch

from settings import Settings


def ui(arguments: Namespace, settings: Settings) -> int:
    launch(settings, arguments.host, arguments.port, open_browser=not arguments.no_browser)
    return 0
