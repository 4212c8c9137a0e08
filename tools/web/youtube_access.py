"""The way to YouTube, which blocks many IP addresses: the user's proxy, and what to say when blocked."""

import re
from collections.abc import Callable, Hashable
from typing import TypeVar

from tools import ToolContext, ToolError

T = TypeVar("T")
_BLOCK_MESSAGE = re.compile(
    r"not a bot|HTTP Error (?:403|429)|captcha|try again later|being blocked", re.IGNORECASE
)


class YouTubeBlocked(ToolError):
    """YouTube blocks the IP address that the requests come from."""

    def __init__(self, context: ToolContext, title: str = "") -> None:
        if youtube_proxy(context):
            whose_address = "the proxy's"
            better_proxy = "another proxy"
        else:
            whose_address = "this machine's"
            better_proxy = "a residential proxy"
        video = "the video"
        if title:
            video += f", whose title is {title!r}"
        super().__init__(
            f"YouTube blocks {whose_address} IP address, so trying again will not help; the user can set "
            f"YOUTUBE_PROXY to {better_proxy}. The web may have a transcript or an account of {video}."
        )


def means_blocked(message: str) -> bool:
    """Whether YouTube's reason for a failure is our address, and not the video."""
    return bool(_BLOCK_MESSAGE.search(message))


def youtube_proxy(context: ToolContext) -> str | None:
    """Return the URL in the setting YOUTUBE_PROXY, which may hold a password."""
    secret = context.settings.youtube_proxy
    if not secret:
        return None
    return secret.get_secret_value()


def unless_blocked(context: ToolContext, request: Hashable, work: Callable[[], T]) -> T:
    """Return `work()`. If YouTube has blocked this request during this question, raise that again."""
    blocks: dict[Hashable, YouTubeBlocked] = context.once("youtube blocks", dict)
    if request in blocks:
        raise blocks[request]
    try:
        return work()
    except YouTubeBlocked as error:
        blocks[request] = error
        raise
