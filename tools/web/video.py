"""Downloads a YouTube video's picture and sound with yt-dlp."""

import logging
import re
import tempfile
from collections.abc import Callable, Hashable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from common import remove
from machine import network
from tools import ToolContext, ToolError
from tools.web import download
from tools.web.deadline import Deadline
from tools.web.download import Download
from tools.web.guard import Guard
from tools.web.local_proxy import LocalProxy

T = TypeVar("T")
BLOCK_MESSAGE = re.compile(r"(?i)not a bot|HTTP Error (?:403|429)|captcha|try again later|being blocked")

_SILENT = logging.Logger("yt-dlp", logging.CRITICAL + 1)  # its messages can hold the proxy's password
_OPTIONS = {
    "allowed_extractors": ["youtube"],
    "format_sort": ["res:720", "proto", "vcodec:h264", "acodec:aac"],
    "outtmpl": "%(id)s-%(format_id)s.%(ext)s",
    # Never ffmpeg, which would parse the download outside the confined worker.
    "external_downloader": {"default": "native"},
    "fixup": "never",
    "cachedir": False,
    "color": "never",
    "extractor_retries": 0,
    "retries": 2,
    "fragment_retries": 2,
    "skip_unavailable_fragments": False,
    "socket_timeout": 30,
    "noprogress": True,
    "logger": _SILENT,
}


class Blocked(ToolError):
    """YouTube blocks the IP address that the requests come from."""

    def __init__(self, context: ToolContext, title: str = "") -> None:
        whose, fix = ("the proxy's", "another") if proxy(context) else ("this machine's", "a residential")
        super().__init__(
            f"YouTube blocks {whose} IP address, so trying again will not help; the user can set "
            f"YOUTUBE_PROXY to {fix} proxy. The web may have a transcript or an account of the video"
            + (f", whose title is {title!r}." if title else ".")
        )


class NotDownloaded(ToolError):
    """A download failed. The message adds the other ways to the video's content."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason} With a Google key, look(url, question) needs no download. read(url) may give captions."
        )
        self.reason = reason


def proxy(context: ToolContext) -> str | None:
    secret = context.settings.youtube_proxy
    return secret.get_secret_value() if secret else None


def unless_blocked(context: ToolContext, request: Hashable, work: Callable[[], T]) -> T:
    """Return `work()`. If YouTube has blocked this request during this question, raise that again."""
    blocks: dict[Hashable, Blocked] = context.once("youtube blocks", dict)
    if request not in blocks:
        try:
            return work()
        except Blocked as error:
            blocks[request] = error
    raise blocks[request]


def sound(context: ToolContext, url: str) -> Path:
    """Download only a video's sound, and return its path."""
    return _download_streams(context, url, "bestaudio/best")[0]


def with_sound(context: ToolContext, url: str) -> Download:
    """Download a video's picture and sound, which YouTube serves apart, and join them in one file."""
    try:
        video, *audio = _download_streams(context, url, "bestvideo*/best,bestaudio")
    except ToolError as error:
        raise NotDownloaded(str(error)) from None
    if audio:
        joined = download.save(context, f"{url[-11:]}.mp4", [])
        try:
            context.isolated("tools.web.join:join", video=video.name, audio=audio[0].name, target=joined.name)
        except ToolError as error:  # the picture alone still answers most questions
            context.note("video_without_sound", url=url, reason=str(error))
            remove(joined)
        else:
            for part in (video, *audio):
                remove(part)
            video = joined
    return Download(video, url, f"video/{video.suffix[1:]}")


def _download_streams(context: ToolContext, url: str, formats: str) -> list[Path]:
    """Download the streams that a yt-dlp format string selects, and return their paths."""

    def fetch() -> list[Path]:
        deadline = Deadline(context)
        guard = Guard(context.settings.allowed_private_hosts, proxy(context))
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            closing(LocalProxy(guard)) as relay,
        ):
            options = {
                "format": formats,
                "paths": {"home": folder},
                "proxy": guard.proxy_for(url) or relay.url,
            }
            paths = deadline.run(lambda: _run_yt_dlp(context, url, options, deadline))
            return [_copy_to_workspace(context, path) for path in paths]

    return unless_blocked(context, ("streams", url), fetch)


def _run_yt_dlp(context: ToolContext, url: str, options: dict[str, Any], deadline: Deadline) -> list[Path]:
    try:
        import yt_dlp
    except ImportError as error:
        raise ToolError(f"YouTube videos cannot be downloaded ({error}).") from None
    max_bytes = download.bytes_left(context) // 2  # joining the streams needs as much again
    sizes: dict[str, int] = {}

    def watch(progress: dict[str, Any]) -> None:
        deadline.check()
        sizes[progress["filename"]] = progress.get("total_bytes") or progress.get("downloaded_bytes") or 0
        if sum(sizes.values()) > max_bytes:
            raise ToolError(f"The video is larger than the limit of {max_bytes / 2**20:,.0f} MB.")

    def refuse_live(video: dict[str, Any], incomplete: bool = False) -> None:
        if video.get("is_live"):
            raise ToolError("This is a live stream, which has no end to download.")

    hooks = {"progress_hooks": [watch], "match_filter": refuse_live}
    try:
        with yt_dlp.YoutubeDL(_OPTIONS | options | hooks) as downloader:
            for handler in downloader._request_director.handlers.values():
                # yt-dlp has no option that trusts both the usual certificates and the system's.
                handler._make_sslcontext = lambda **_: network.tls_context()
            video = downloader.extract_info(url)
    except yt_dlp.utils.YoutubeDLError as error:
        deadline.check()
        if BLOCK_MESSAGE.search(str(error)):
            raise Blocked(context) from None
        reason = re.split(r"; please report| Use --", str(error).removeprefix("ERROR: "))[0]
        reason = re.sub(r"//\S{1,500}@", "//", reason)  # a proxy's login
        raise ToolError(
            f"The video could not be downloaded: {context.settings.redact(reason)[:300].rstrip('.')}. "
            "Search for an account of it. The user may need to update yt-dlp."
        ) from None
    return [Path(part["filepath"]) for part in video["requested_downloads"]]


def _copy_to_workspace(context: ToolContext, path: Path) -> Path:
    with path.open("rb") as file:
        return download.save(context, path.name, iter(lambda: file.read(2**20), b""))
