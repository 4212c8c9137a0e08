"""What a reader yields: blocks, each of which is some text, a table, or a picture or recording."""

from typing import Any, NamedTuple, Protocol

SCRIPTS_NOTE = "Scripts may build this page"
"""How the note begins that a web page's text has if it may be incomplete. The web tools look for it."""


class Tabular(Protocol):
    """A sheet or a table."""

    def text(self) -> str:
        """Return it as the `read` tool shows it."""

    def data(self) -> dict[str, Any]:
        """Return it as the `tables` tool gives it: `name`, `columns`, `rows` of typed values and `notes`."""


class Media(NamedTuple):
    """An image, audio or video file. The parent process reads it, because that may need a model."""

    name: str
    kind: str


Block = str | Tabular | Media
