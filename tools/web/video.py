"""Downloads a YouTube video's picture and sound with yt-dlp."""

import logging
import re
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from common import MEGABYTE, remove
from machine import network
from tools import ToolContext, ToolError
from tools.web import download
from tools.web.deadline import Deadline
from tools.web.download import Download
from tools.web.guard import Guard
from tools.web.local_proxy import LocalProxy
from tools.web.youtube_access import YouTubeBlocked, means_blocked, unless_blocked, youtube_proxy

# In yt-dlp's format strings, a slash means "or else" and a comma means "and also".
_SOUND_FORMAT = "bestaudio/best"
_PICTURE_AND_SOUND_FORMAT = "bestvideo*/best,bestaudio"
_ADVICE_FOR_ITS_USERS = re.compile(r"; please report| Use --")  # where yt-dlp's message stops being of use
_PROXY_LOGIN = re.compile(r"//\S{1,500}@")  # as in http://me:password@proxy
_REASON_CHARS = 300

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


class NotDownloaded(ToolError):
    """A download failed. The message adds the other ways to the video's content."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"{reason} With a Google key, look(url, question) needs no download. read(url) may give captions."
        )
        self.reason = reason


def sound(context: ToolContext, url: str) -> Path:
    """Download only a video's sound, and return its path."""
    return _download_streams(context, url, _SOUND_FORMAT)[0]


def with_sound(context: ToolContext, url: str) -> Download:
    """Download a video's picture and sound, which YouTube serves apart, and join them in one file."""
    try:
        streams = _download_streams(context, url, _PICTURE_AND_SOUND_FORMAT)
    except ToolError as error:
        raise NotDownloaded(str(error)) from None
    path = streams[0]
    if len(streams) > 1:
        path = _join(context, url, picture=streams[0], audio=streams[1])
    return Download(path, url, content_type=f"video/{path.suffix.removeprefix('.')}")


def _join(context: ToolContext, url: str, picture: Path, audio: Path) -> Path:
    """Replace two files by one that holds both, and return its path. If that fails, return the picture's."""
    _, _, video_id = url.rpartition("v=")
    joined = download.save(context, f"{video_id}.mp4", [])
    try:
        context.isolated("tools.web.join:join", video=picture.name, audio=audio.name, target=joined.name)
    except ToolError as error:  # the picture alone still answers most questions
        context.note("video_without_sound", url=url, reason=str(error))
        remove(joined)
        return picture
    remove(picture)
    remove(audio)
    return joined


def _download_streams(context: ToolContext, url: str, formats: str) -> list[Path]:
    """Download the streams that a yt-dlp format string selects, and return their paths."""

    def fetch() -> list[Path]:
        deadline = Deadline(context)
        guard = Guard(context.settings.allowed_private_hosts, youtube_proxy(context))
        with (
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
            closing(LocalProxy(guard)) as local_proxy,
        ):
            options = {
                "format": formats,
                "paths": {"home": folder},
                "proxy": guard.proxy_for(url) or local_proxy.url,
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
    bytes_by_file: dict[str, int] = {}

    def check_limits(progress: dict[str, Any]) -> None:
        deadline.check()
        size = progress.get("total_bytes") or progress.get("downloaded_bytes") or 0
        bytes_by_file[progress["filename"]] = size
        if sum(bytes_by_file.values()) > max_bytes:
            raise ToolError(f"The video is larger than the limit of {max_bytes / MEGABYTE:,.0f} MB.")

    hooks = {"progress_hooks": [check_limits], "match_filter": _refuse_live_stream}
    try:
        with yt_dlp.YoutubeDL(_OPTIONS | options | hooks) as downloader:
            for handler in downloader._request_director.handlers.values():
                # yt-dlp has no option that trusts both the usual certificates and the system's.
                handler._make_sslcontext = lambda **_: network.tls_context()
            video = downloader.extract_info(url)
    except yt_dlp.utils.YoutubeDLError as error:
        deadline.check()
        raise _download_error(context, str(error)) from None
    return [Path(stream["filepath"]) for stream in video["requested_downloads"]]


def _refuse_live_stream(video: dict[str, Any], incomplete: bool = False) -> None:
    if video.get("is_live"):
        raise ToolError("This is a live stream, which has no end to download.")


def _download_error(context: ToolContext, message: str) -> ToolError:
    """Return one of yt-dlp's messages as an error for the model: short, and without any password."""
    if means_blocked(message):
        return YouTubeBlocked(context)
    reason, *_ = _ADVICE_FOR_ITS_USERS.split(message.removeprefix("ERROR: "))
    reason = _PROXY_LOGIN.sub("//", reason)
    reason = context.settings.redact(reason)
    reason = reason[:_REASON_CHARS].rstrip(".")
    return ToolError(
        f"The video could not be downloaded: {reason}. "
        "Search for an account of it. The user may need to update yt-dlp."
    )


def _copy_to_workspace(context: ToolContext, path: Path) -> Path:
    with path.open("rb") as file:
        chunks = iter(lambda: file.read(MEGABYTE), b"")
        return download.save(context, path.name, chunks)
