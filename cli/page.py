"""The command ui."""

from argparse import Namespace

from settings import Settings
from ui.page import launch


def ui(arguments: Namespace, settings: Settings) -> int:
    """Serve the page, until the user ends it."""
    launch(
        settings,
        arguments.host,
        arguments.port,
        open_browser=not arguments.no_browser,
        allowed_hosts=arguments.allow_host,
    )
    return 0
