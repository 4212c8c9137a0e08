"""Our agent as an A2A participant: a message is one question, and the artifact is its answer alone."""

import json
import mimetypes
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from a2a.helpers import get_data_parts, get_text_parts
from a2a.types import AgentSkill, Artifact, Message, Part

from agent.runtime.events import Event
from agent.runtime.solver import Solver
from agent.runtime.tool_context import standalone_context
from agent.task import Question
from agentbeats.executor import Rejected, Work
from harness import status
from harness.folders import new_folder
from harness.listener import Listener
from harness.options import RunOptions
from harness.reports.composite import check_in
from harness.running import Run
from harness.sources import Source
from harness.store.records import Task
from settings import Settings, UserError
from tools.support.context import safe_name
from tools.web.pages import download_file

MAX_FILES = 32
_TASK_ID = "question"
USAGE_FIELDS = ("steps", "tool_calls", "input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
"""What the artifact's metadata says of the work."""


class Purple:
    """Answers A2A messages. All callers share one agent, and so its quotas and its run budget."""

    name = "gaia-agent purple"
    skill = AgentSkill(
        id="answer",
        name="Answer a question",
        description="Answers one GAIA-style question, with any attached files, as one exact string.",
        tags=["gaia", "question-answering"],
        examples=["First add 17 and 25, then multiply the result by 3."],
        input_modes=["text/plain", "*/*"],
        output_modes=["text/plain"],
    )

    def __init__(self, agent: Solver, settings: Settings) -> None:
        self._agent = agent
        self._settings = settings
        concurrency = settings.concurrency or agent.prepare()
        self.at_once = min(settings.a2a_max_tasks, concurrency)

    def perform(self, work: Work) -> Artifact:
        """Answer the message as a run with one task, and return the answer with its usage."""
        folder = new_folder(self._settings, "purple")
        source = self._as_source(work.message)
        options = RunOptions(double_check=False, send_traces=False)
        Run(folder, options, _AnswerProgress(work), work.stop).answer(source, self._agent)
        row = folder.rows().get(_TASK_ID)
        if not row:
            raise UserError("No answer was saved.")
        if not row.prediction:
            raise UserError(row.error)
        artifact = Artifact(name="Answer", parts=[Part(text=row.prediction)])
        metadata = row.model_dump(include={*USAGE_FIELDS, "attachment_error"}, exclude_none=True)
        artifact.metadata.update(metadata)
        return artifact

    def _as_source(self, message: Message) -> Source:
        """Return a source whose one task is the message. Raise Rejected if it is no valid question."""
        text = _text_of(message)
        try:
            Question(text).check(self._settings)
        except UserError as error:
            raise Rejected(str(error)) from None
        files = _files_of(message)
        task = Task(task_id=_TASK_ID, question=text, file_names=tuple(files))

        def fetch(task: Task, name: str, destination: Path) -> None:
            if files[name].HasField("raw"):
                destination.write_bytes(files[name].raw)
            else:
                with standalone_context(self._settings) as context:
                    download = download_file(context, files[name].url)
                    shutil.copyfile(download.path, destination)

        # Whoever asks may be an assessor, so published answers are off limits.
        return Source("a2a", self._settings, lambda: [task], fetch, graded=True)


def _text_of(message: Message) -> str:
    """Return a message's text parts, and after them its data parts as JSON."""
    lines = list(get_text_parts(message.parts))
    for value in get_data_parts(message.parts):
        lines.append(json.dumps(value, ensure_ascii=False))
    return "\n".join(lines)


def _files_of(message: Message) -> dict[str, Part]:
    """Return the file parts by name. The names are safe, and differ even where case is ignored."""
    parts = [part for part in message.parts if part.HasField("raw") or part.HasField("url")]
    if len(parts) > MAX_FILES:
        raise Rejected(f"A question can have at most {MAX_FILES} files. Send them in a ZIP file.")
    files: dict[str, Part] = {}
    for part in parts:
        if part.HasField("url") and not part.url.lower().startswith(("http://", "https://")):
            raise Rejected("A file must be sent as bytes, or as an address that starts with http(s)://.")
        name = _file_name(part)
        while _is_taken(name, files):
            name = safe_name(f"{len(files) + 1}-{name}")
        files[name] = part
    return files


def _file_name(part: Part) -> str:
    """Return a safe name for a file part. If it has no ending, it gets that of its media type."""
    url_without_query = part.url.partition("?")[0]
    name = safe_name(part.filename or url_without_query)
    if not Path(name).suffix:
        name += mimetypes.guess_extension(part.media_type) or ""
    return name


def _is_taken(name: str, names: Iterable[str]) -> bool:
    return any(name.casefold() == other.casefold() for other in names)


@dataclass
class _AnswerProgress(Listener):
    """Tells the caller what is being done. Results, which can be long or private, stay in the trace."""

    work: Work

    def event(self, event: Event) -> None:
        check = check_in(event)
        if check:
            kind, passed = check
            subject = event["name"] if event["type"] == "tool" else "A self-check"
            outcome = "succeeded" if passed else "failed"
            self.work.report(f"{subject} {outcome}.", {"check": kind, "passed": passed})
        elif event["type"] == "step":
            self.work.report(event["thought"] or event["code"] or "Thinking.", {})
        elif text := status.of_event(event):
            self.work.report(text, {})
