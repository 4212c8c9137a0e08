"""On graded tasks, keeps pages and files that hold published answers away from the model."""

from pathlib import Path

from common import remove
from tools import ToolContext, ToolError
from tools.web.answer_key_signs import reason_to_skip


class Withheld(ToolError):
    """A page or file holds published answers."""


def is_answer_key(context: ToolContext, url: str, text: str = "") -> bool:
    """Return whether the task is graded and this URL, or its text, gives away published answers."""
    return _reason_against(context, url, text) is not None


def refuse(context: ToolContext, url: str, text: str = "") -> None:
    """Raise ToolError if the task is graded and this URL, or its text, gives away published answers."""
    reason = _reason_against(context, url, text)
    if reason:
        raise Withheld(f"{url} was skipped: {reason}. Work the answer out from primary sources.")


def refuse_file(context: ToolContext, url: str, path: Path) -> None:
    """Delete a downloaded file and raise ToolError if, on a graded task, it holds published answers."""
    if not context.graded:
        return
    try:
        reason = context.isolated(
            "tools.web.answer_key_signs:reason_to_skip_file", name=path.name, question=context.question
        )
    except ToolError as error:  # a file that defeats the check is still the model's to use
        context.note("answer_key_check_failed", url=url, reason=str(error))
        return
    if _first_reason(context, url, reason):
        remove(path)
        refuse(context, url)


def _reason_against(context: ToolContext, url: str, text: str) -> str | None:
    if not context.graded:
        return None
    reason = reason_to_skip(url, text, context.question)
    return _first_reason(context, url, reason)


def _first_reason(context: ToolContext, url: str, new_reason: str | None) -> str | None:
    """Return the first reason found against a URL during this question. A new one goes in the trace."""
    reasons_by_url: dict[str, str] = context.once("answer keys", dict)
    if new_reason and url not in reasons_by_url:
        reasons_by_url[url] = new_reason
        context.note("answer_key_skipped", url=url, reason=new_reason)
    return reasons_by_url.get(url)
