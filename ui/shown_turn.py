"""One turn of a conversation, made ready for turn.html. The page and the downloaded file both show it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from agent.runtime.steering import messages_in
from agent.task import Citation
from harness import safe_markdown
from harness.safe_markdown import OwnFiles
from harness.store import sent_messages
from harness.store.sent_messages import SentMessage
from harness.turns import Turn
from ui import run_cache
from ui.file_links import FileLink, is_picture
from ui.jobs import Job
from ui.question_card import QuestionCard, card_of
from ui.users import User
from ui.wording import explain

_MOST_REASONS = 5

Address = Callable[[Path, str], str]
"""Takes a file and the name that it is shown under. Returns where the reader gets it, or "" if nowhere."""


@dataclass(frozen=True)
class Addresses:
    """How a reader gets at files: from the page's server, or from inside a downloaded file."""

    picture: Address
    download: Address

    def of_turn(self, turn: Turn) -> OwnFiles:
        """Return the same, for the names in a turn's Markdown."""

        def picture(name: str) -> str:
            path = turn.file(name)
            return self.picture(path, name) if path and is_picture(name) else ""

        def download(name: str) -> str:
            path = turn.file(name)
            return self.download(path, name) if path else ""

        return OwnFiles(picture, download)


@dataclass(frozen=True)
class ShownFiles:
    links: list[FileLink]
    pictures: list[FileLink]


@dataclass(frozen=True)
class ShownSource:
    citation: Citation
    url: str
    """The page, or the file's address. It is empty if there is nothing to open."""
    anchor: str
    """Its id in the HTML, to which the explanation's marks link."""


@dataclass(frozen=True)
class ShownMessage:
    message: SentMessage
    was_read: bool


@dataclass(frozen=True)
class ShownTurn:
    turn: Turn
    card: QuestionCard
    messages: list[ShownMessage]
    explanation: Markup
    sources: list[ShownSource]
    attached: ShownFiles
    made: ShownFiles
    also_saved: ShownFiles
    not_kept: list[str]
    """A sentence on each file that has no link, and why."""


def shown_turn(user: User, turn: Turn, job: Job | None, addresses: Addresses) -> ShownTurn:
    """Return what is shown of a turn: live if `job` is answering it, or else as it is stored."""
    own_files = addresses.of_turn(turn)
    sources = _sources(turn, own_files)
    in_explanation: set[str] = set()

    def picture_in_explanation(name: str) -> str:
        in_explanation.add(name)
        return own_files.picture(name)

    anchors = {str(source.citation.number): source.anchor for source in sources}
    files_of_text = OwnFiles(picture_in_explanation, own_files.download)
    explanation = safe_markdown.as_html(turn.write_up.explanation, files_of_text, anchors)

    def shown_files(paths: Mapping[str, Path], with_pictures: bool) -> ShownFiles:
        links = [FileLink(name, addresses.download(path, name)) for name, path in paths.items()]
        pictures = []
        for name, path in paths.items():
            if with_pictures and is_picture(name) and name not in in_explanation:
                pictures.append(FileLink(name, addresses.picture(path, name)))
        return ShownFiles(links, [picture for picture in pictures if picture.url])

    return ShownTurn(
        turn=turn,
        card=card_of(user, turn.record, job),
        messages=_messages(turn, job),
        explanation=Markup(explanation),
        sources=sources,
        attached=shown_files(turn.attached, with_pictures=True),
        made=shown_files(turn.made, with_pictures=True),
        also_saved=shown_files(turn.also_saved, with_pictures=False),
        not_kept=[explain(user, sentence) for sentence in _not_kept(turn)],
    )


def _sources(turn: Turn, own_files: OwnFiles) -> list[ShownSource]:
    sources = []
    for citation in turn.write_up.sources:
        url = citation.source if citation.is_link else own_files.download(citation.source)
        kind = "unverified" if citation.problem else "source"  # by which ask.css tells their marks apart
        sources.append(ShownSource(citation, url, f"{kind}-{turn.record.position + 1}-{citation.number}"))
    return sources


def _messages(turn: Turn, job: Job | None) -> list[ShownMessage]:
    if not turn.messages:
        return []
    events = job.events_of(turn.record.task.task_id) if job else None
    if events is None:
        events = run_cache.events(turn.record)
    were_read = sent_messages.were_read(turn.messages, messages_in(events))
    return list(map(ShownMessage, turn.messages, were_read))


def _not_kept(turn: Turn) -> list[str]:
    names = turn.left_behind.not_kept
    sentences = []
    for name in names[:_MOST_REASONS]:
        reason = turn.left_behind.reasons.get(name, "it is too large, or may hold one of your keys")
        sentences.append(f"{name} was not kept, so it has no link and a follow-up lacks it: {reason}.")
    if len(names) > _MOST_REASONS:
        sentences.append(f"In all, {len(names):,} files were not kept.")
    return sentences
