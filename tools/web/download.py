"""Downloads a URL into the question's workspace."""

import email.message
import hashlib
import mimetypes
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

import requests

from common import MEGABYTE, sizes
from tools import ToolContext, ToolError
from tools.web import answer_keys
from tools.web.blocked import what_to_try
from tools.web.http_client import FetchError, WebClient

MAX_BYTES = 1024 * MEGABYTE
_TYPES = mimetypes.MimeTypes()  # Python's own table, the same on every machine
_VAGUE_TYPES = ("application/octet-stream", "text/plain")
# A file's suffix, but not that of a program on the server, which can send anything.
_FILE_SUFFIX = re.compile(r"\.(?!php|asp|jsp|cgi|cfm|do$)[a-z][a-z0-9]{0,7}$", re.IGNORECASE)
_BOT_CHECK_HEADERS = ("x-amzn-waf-action", "cf-mitigated")
_TOO_LARGE_ADVICE = "Look for a smaller file or an API that filters, or delete files that you no longer need."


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

    with WebClient(context) as client:
        try:
            response = client.open(url)
            if any(response.headers.get(name) for name in _BOT_CHECK_HEADERS):
                raise FetchError("The site answered with a bot check.", status=403)
            chunks = client.chunks(response, bytes_left(context), _TOO_LARGE_ADVICE)
            path = save(context, _file_name(response), hashed(chunks))
        except FetchError as error:
            advice = what_to_try(context, url, error.status)
            raise FetchError(error.reason, error.status, advice) from None
    answer_keys.refuse_file(context, response.url, path)
    content_type = response.headers.get("Content-Type", "")
    return Download(path, response.url, content_type, digest.hexdigest())


def bytes_left(context: ToolContext) -> int:
    """Return the largest size that the next download may have."""
    used_bytes = sum(sizes(context.workspace).values())
    free_bytes = context.settings.sandbox_disk_mb * MEGABYTE - used_bytes
    return max(min(MAX_BYTES, free_bytes), 0)


def save(context: ToolContext, name: str, chunks: Iterable[bytes]) -> Path:
    """Write a new file in the workspace. A failure, such as a full disk, is a ToolError."""
    try:
        return context.save(name, chunks)
    except OSError as error:
        raise ToolError(f"The download could not be saved: {error.strerror}.") from None


def _file_name(response: requests.Response) -> str:
    """Return the server's name for the file, or the URL's last part, with a suffix that fits its type."""
    headers = email.message.Message()  # the standard library's parser of these two headers
    for header in ("Content-Disposition", "Content-Type"):
        headers[header] = response.headers.get(header, "")
    content_type = headers.get_content_type()
    name_from_server = headers.get_filename()

    url = urlsplit(response.url)
    name_in_url = PurePosixPath(unquote(url.path)).name
    name = name_from_server or name_in_url or url.hostname or "page"
    type_of_name, _ = _TYPES.guess_type(name)
    if content_type == type_of_name or content_type in _VAGUE_TYPES:
        return name

    # Servers mislabel data files, so a real file name is kept, unless a web page came instead.
    is_real_file_name = name_from_server or _FILE_SUFFIX.search(url.path.rstrip("/"))
    if is_real_file_name and content_type != "text/html":
        return name
    suffix = _TYPES.guess_extension(content_type) or ""
    return name + suffix
