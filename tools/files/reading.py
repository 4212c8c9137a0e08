"""Read a file in the sandbox's worker, so that a hostile or broken file cannot harm the app."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from tools.support.context import ToolContext, ToolError

_MEDIA_READ_AT_ONCE = 6  # from one archive; each costs a model call or seconds of work
_SLOW_WORK_SECONDS = 120


@dataclass(frozen=True)
class TableOptions:
    """What the model knows better than the file or the reader. Raises ToolError for what cannot be meant."""

    header: int | None = None
    """The number of the header's last row, from 1, or 0 if there is no header."""
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            raise ToolError("header is the number of the header's last row, from 1, or 0 for no header.")
        try:
            b"a".decode(self.encoding or "utf-8", "replace")
        except (LookupError, TypeError, ValueError):
            examples = "cp1252, cp1250, cp1251, utf-8 or shift_jis"
            raise ToolError(f"There is no encoding {self.encoding!r}. Give one such as {examples}.") from None


@dataclass(frozen=True)
class Document:
    """A file of any kind, as `read` returns it. Each method parses it anew, and may raise ToolError."""

    context: ToolContext
    name: str
    """The file's path within the workspace."""
    url: str | None = None
    content_type: str | None = None

    def text(self) -> str:
        """Return the whole text. A picture or a recording is described or transcribed."""
        parts = self._parse("text")
        texts = []
        media_read = 0
        for part in parts:
            if isinstance(part, str):
                texts.append(part)
                continue
            name = part["name"]
            kind = part["kind"]
            if media_read >= _MEDIA_READ_AT_ONCE:
                texts.append(f"[{kind.capitalize()}: read({name!r})]")
                continue
            media_read += 1
            try:
                texts.append(self._media_text(name, kind))
            except ToolError as error:
                if len(parts) == 1:
                    raise
                texts.append(f"Not read: {error}")
        return "\n".join(texts)

    def tables(self, options: TableOptions | None = None) -> list[dict[str, Any]]:
        """Return every table, each with its `name`, `columns`, `rows` of typed values, `notes` and `area`."""
        tables: list[dict[str, Any]] = self._parse("tables", **asdict(options or TableOptions()))
        return tables

    def cells(self, sheet: str | int | None = None) -> dict[str, dict[str, Any]]:
        """Return the value and formatting of the cells of a sheet or a table, by address.

        `sheet` is a name or an index from 0. Without it, the first sheet that is not blank is used.
        """
        cells: dict[str, dict[str, Any]] = self._parse("cells", sheet=sheet)
        return cells

    def needs_scripts(self, any_script: bool) -> bool:
        """Return whether a web page's scripts seem to supply content. With `any_script`, if it has any."""
        check = "tools.files.html.scripts:file_needs_scripts"
        return bool(self.context.isolated(check, name=self.name, any_script=any_script))

    def _parse(self, function: str, **arguments: Any) -> Any:
        """Call a function of worker.py on this file, in the sandbox."""
        seconds = min(self.context.settings.tool_timeout_seconds / 2, _SLOW_WORK_SECONDS)
        return self.context.isolated(
            f"tools.files.worker:{function}",
            name=self.name,
            seconds=seconds,
            url=self.url,
            content_type=self.content_type,
            **arguments,
        )

    def _media_text(self, name: str, kind: Literal["image", "audio", "video"]) -> str:
        from tools.media.media_file import media_text  # late, because it is slow to load

        return media_text(self.context, self.context.path(name), kind)


def read(
    context: ToolContext, path: Path, url: str | None = None, content_type: str | None = None
) -> Document:
    """Return a workspace file as a document. Pass `url` and `content_type` for a download."""
    in_workspace = (context.workspace / path).relative_to(context.workspace)
    return Document(context, in_workspace.as_posix(), url, content_type)
