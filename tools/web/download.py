"""Downloads a URL into the question's workspace."""

import datetime
import mimetypes
import re
from collections.abc import Iterable
from dataclasses import dataclass
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import requests

from common import sizes
from tools import ToolContext, ToolError
from tools.web import answer_keys
from tools.web.http_client import Client, FetchError

MAX_BYTES = 1024 * 2**20
_TYPES = mimetypes.MimeTypes()  # Python's own table, the same on every machine
_VAGUE_TYPES = ("application/octet-stream", "text/plain")
_FILE_SUFFIX = re.compile(r"\.(?!php|asp|jsp|cgi|cfm|do$)[a-z][a-z0-9]{0,7}$", re.IGNORECASE)
_TOO_LARGE = "Look for a smaller file or an API that filters, or delete files that you no longer need."


@dataclass(frozen=True)
class Download:
    """A downloaded file, with the URL that it came from after any redirects."""

    path: Path
    url: str
    content_type: str


def fetch(context: ToolContext, url: str) -> Download:
    """Download a URL into the workspace. Raise ToolError, with what to try instead, if that fails."""
    with Client(context) as client:
        try:
            response = client.open(url)
            path = save(
                context, _file_name(response), client.chunks(response, bytes_left(context), _TOO_LARGE)
            )
        except FetchError as error:
            raise FetchError(f"{error} {_what_to_try(context, url, error.status)}", error.status) from None
    answer_keys.refuse_file(context, response.url, path)
    return Download(path, response.url, response.headers.get("Content-Type", ""))


def bytes_left(context: ToolContext) -> int:
    """Return the largest size that the next download may have."""
    used = sum(sizes(context.workspace).values())
    return max(min(MAX_BYTES, context.settings.sandbox_disk_mb * 2**20 - used), 0)


def save(context: ToolContext, name: str, chunks: Iterable[bytes]) -> Path:
    try:
        return context.save(name, chunks)
    except OSError as error:
        raise ToolError(f"The download could not be saved: {error.strerror}.") from None


def _file_name(response: requests.Response) -> str:
    """Return the server's name for the file, or the URL's last part, with a suffix that fits its type."""
    headers = Message()
    for name in ("Content-Disposition", "Content-Type"):
        headers[name] = response.headers.get(name, "")
    parts = urlsplit(response.url)
    name = headers.get_filename() or PurePosixPath(unquote(parts.path)).name or parts.hostname or "page"
    kind = headers.get_content_type()
    suffix = _TYPES.guess_extension(kind) or ""
    if _TYPES.guess_type(name)[0] == kind or kind in _VAGUE_TYPES:
        return name
    # Servers mislabel data files, so a real file name is kept, unless a web page came instead.
    has_suffix = _FILE_SUFFIX.search(parts.path.rstrip("/"))
    return name if (has_suffix or headers.get_filename()) and kind != "text/html" else name + suffix


def _what_to_try(context: ToolContext, url: str, status: int) -> str:
    if status in (400, 405, 422):
        return "Check the address and its parameters."
    archive = f"archived({url!r}, '{datetime.date.today().year}') for the Wayback Machine's copy"
    browser = ", browser()" if context.settings.browser_enabled and status in (401, 403, 429, 503) else ""
    return f"Try {archive}{browser}, or search for another source."
