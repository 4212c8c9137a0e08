"""Downloads a URL into the question's workspace."""

import hashlib
import mimetypes
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from email.message import Message
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import requests

from common import sizes
from tools import ToolContext, ToolError
from tools.web import answer_keys
from tools.web.blocked import what_to_try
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
    digest: str = ""
    """A hash of its bytes."""

    @property
    def is_html(self) -> bool:
        return "html" in self.content_type.lower()


def fetch(context: ToolContext, url: str) -> Download:
    """Download a URL into the workspace. Raise ToolError, with what to try instead, if that fails."""
    digest = hashlib.sha256()

    def hashed(chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            digest.update(chunk)
            yield chunk

    with Client(context) as client:
        try:
            response = client.open(url)
            if response.headers.get("x-amzn-waf-action") or response.headers.get("cf-mitigated"):
                raise FetchError("The site answered with a bot check.", 403)
            chunks = client.chunks(response, bytes_left(context), _TOO_LARGE)
            path = save(context, _file_name(response), hashed(chunks))
        except FetchError as error:
            raise FetchError(f"{error} {what_to_try(context, url, error.status)}", error.status) from None
    answer_keys.refuse_file(context, response.url, path)
    return Download(path, response.url, response.headers.get("Content-Type", ""), digest.hexdigest())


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
