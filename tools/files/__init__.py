"""Reads files of every kind. The parsers are private modules, which run only in the confined worker."""

from pathlib import Path, PurePath
from typing import Any

from tools.context import ToolContext, ToolError

__all__ = ["file_kind", "file_text"]

_MEDIA_READ_AT_ONCE = 6  # from one archive; each costs a model call or seconds of work
_SLOW_WORK_SECONDS = 120

_KINDS = {
    "Excel workbook": "xlsx xlsm xltx xls",
    "spreadsheet": "ods",
    "CSV table": "csv",
    "TSV table": "tsv tab",
    "PDF document": "pdf",
    "Word document": "docx docm doc",
    "text document": "odt rtf",
    "slide deck": "pptx ppsx ppt odp",
    "web page": "html htm xhtml",
    "XML file": "xml",
    "JSON file": "json geojson",
    "JSON Lines file": "jsonl ndjson",
    "JSON-LD file": "jsonld",
    "Jupyter notebook": "ipynb",
    "Python script": "py",
    "source code": "c cc cpp cs css go h hpp java js jl kt lua php pl r rb rs sh sql swift ts",
    "protein structure": "pdb ent",
    "text file": "txt md rst tex cif log srt vtt yaml yml toml ini",
    "ZIP archive": "zip",
    "archive": "tar gz tgz bz2 xz",
    "image": "png jpg jpeg gif webp bmp tif tiff avif heic ico",
    "audio": "mp3 wav flac m4a ogg oga opus aac aiff aif wma amr",
    "video": "mp4 mov mkv webm avi m4v mpg mpeg wmv flv ogv 3gp",
}
_KIND_BY_SUFFIX = {f".{suffix}": kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}


def file_kind(name: str) -> str:
    """A few words for what a file is, from its name alone."""
    return _KIND_BY_SUFFIX.get(PurePath(name).suffix.lower(), "file")


def file_text(
    context: ToolContext, path: Path, url: str | None = None, content_type: str | None = None
) -> str:
    """The whole text of a workspace file. A download also has its `url` and `content_type`."""
    parts = parse(context, "text", path, url=url, content_type=content_type)
    texts, media_read = [], 0
    for part in parts:
        if isinstance(part, str):
            texts.append(part)
        elif media_read >= _MEDIA_READ_AT_ONCE:
            texts.append(f"[{part['kind'].capitalize()}: read({part['name']!r})]")
        else:
            media_read += 1
            try:
                texts.append(_media_text(context, part["name"], part["kind"]))
            except ToolError as error:
                if len(parts) == 1:
                    raise
                texts.append(f"Not read: {error}")
    return "\n".join(texts)


def parse(context: ToolContext, view: str, path: Path, **arguments: Any) -> Any:
    """One view of a file (`text`, `tables` or `cells`), made in the confined worker."""
    return context.isolated(
        f"tools.files._views:{view}",
        name=(context.workspace / path).relative_to(context.workspace).as_posix(),
        seconds=min(context.settings.tool_timeout_seconds / 2, _SLOW_WORK_SECONDS),
        **arguments,
    )


def _media_text(context: ToolContext, name: str, kind: Any) -> str:
    from tools.media import media_text

    return media_text(context, context.path(name), kind)
