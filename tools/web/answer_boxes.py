"""Reads the answer that a search service puts above its results. Each has a shape of its own."""

from collections.abc import Callable, Iterable
from typing import Any

from tools.web.hits import Hit, strip_markup


def answer_box(service: str, reply: Any) -> Hit | None:
    """Return the box in a service's reply, if it has one. One in an unknown shape is passed over."""
    try:
        box = _READERS[service](reply)
    except (LookupError, TypeError, AttributeError, ValueError):
        return None
    if not box.snippet:
        return None
    return box


def _of_tavily(reply: Any) -> Hit:
    return _box("", "", reply["answer"])


def _of_serper(reply: Any) -> Hit:
    """Read Google's direct answer or featured snippet, or else its knowledge panel."""
    box = reply.get("answerBox") or {}
    text = box.get("answer") or box.get("snippet")
    if text:
        return _box(box.get("title"), box.get("link"), text)
    panel = reply["knowledgeGraph"]
    facts = panel.get("attributes", {}).items()
    return _box(panel.get("title"), panel.get("descriptionLink"), panel.get("description"), facts)


def _of_brave(reply: Any) -> Hit:
    box = reply["infobox"]["results"]
    if isinstance(box, list):  # Brave's own types have one box here, and its clients' have a list
        box = box[0]
    text = box.get("long_desc") or box.get("description")
    return _box(box.get("title"), box.get("url"), text, box.get("attributes") or ())


def _of_searxng(reply: Any) -> Hit:
    """Read the first answer that is text, as a forecast is not, or else the first infobox."""
    for answer in reply.get("answers", ()):
        if isinstance(answer, str):  # from an older server
            return _box("", "", answer)
        if answer.get("answer"):
            return _box("", answer.get("url"), answer["answer"])
    box = reply["infoboxes"][0]
    facts = [(fact.get("label"), fact.get("value")) for fact in box.get("attributes") or ()]
    return _box(box.get("infobox"), box.get("id"), box.get("content"), facts)


_READERS: dict[str, Callable[[Any], Hit]] = {
    "tavily": _of_tavily,
    "serper": _of_serper,
    "brave": _of_brave,
    "searxng": _of_searxng,
}


def _box(title: Any, url: Any, text: Any, facts: Iterable[Any] = ()) -> Hit:
    """Return a box whose snippet is the text, and then a sentence for each label and value in `facts`."""
    sentences = [strip_markup(text)]
    for label, value in facts:
        if value:
            sentences.append(f"{strip_markup(label)}: {strip_markup(value)}.")
    return Hit(strip_markup(title), str(url or ""), " ".join(sentences).strip(), is_answer_box=True)
