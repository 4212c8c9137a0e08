"""Our agent as an A2A participant: a message is one question, and the artifact is its answer alone."""

import json
import mimetypes
import shutil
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
from harness.launch import new_folder
from harness.reports.composite import check_in
from harness.runner import Listener, Run
from harness.selection import Selection
from harness.sources import Source
from harness.store.records import Task
from settings import Settings, UserError
from tools.support.context import safe_name
from tools.web.pages import download_file

MAX_FILES = 32
USAGE = ("steps", "tool_calls", "input_tokens", "output_tokens", "cached_tokens", "reasoning_tokens")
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
        self._agent, self._settings = agent, settings
        self.at_once = min(settings.a2a_max_tasks, settings.concurrency or agent.prepare())

    def perform(self, work: Work) -> Artifact:
        folder = new_folder(self._settings, "purple")
        run = Run(folder, self._source(work.message), self._agent, [_Progress(work)], work.stop)
        run.execute(Selection())
        row = folder.rows().get("question")
        if not row or not row.prediction:
            raise UserError(row.error if row else "No answer was saved.")
        artifact = Artifact(name="Answer", parts=[Part(text=row.prediction)])
        artifact.metadata.update(row.model_dump(include={*USAGE, "attachment_error"}, exclude_none=True))
        return artifact

    def _source(self, message: Message) -> Source:
        data = (json.dumps(item, ensure_ascii=False) for item in get_data_parts(message.parts))
        text = "\n".join([*get_text_parts(message.parts), *data])
        try:
            Question(text).check(self._settings)
        except UserError as error:
            raise Rejected(str(error)) from None
        files = _files(message)
        task = Task(task_id="question", question=text, file_names=tuple(files))

        def fetch(task: Task, name: str, destination: Path) -> None:
            if files[name].HasField("raw"):
                destination.write_bytes(files[name].raw)
            else:
                with standalone_context(self._settings) as context:
                    shutil.copyfile(download_file(context, files[name].url).path, destination)

        # Whoever asks may be an assessor, so published answers are off limits.
        return Source("a2a", self._settings, lambda: [task], fetch, graded=True)


def _files(message: Message) -> dict[str, Part]:
    """Return the file parts by name. The names are safe, and differ even where case is ignored."""
    parts = [part for part in message.parts if part.HasField("raw") or part.HasField("url")]
    if len(parts) > MAX_FILES:
        raise Rejected(f"A question can have at most {MAX_FILES} files. Send them in a ZIP file.")
    files: dict[str, Part] = {}
    for part in parts:
        if part.HasField("url") and not part.url.lower().startswith(("http://", "https://")):
            raise Rejected("A file must be sent as bytes, or as an address that starts with http(s)://.")
        name = safe_name(part.filename or part.url.partition("?")[0])
        name += "" if Path(name).suffix else mimetypes.guess_extension(part.media_type) or ""
        while name.casefold() in map(str.casefold, files):
            name = safe_name(f"{len(files) + 1}-{name}")
        files[name] = part
    return files


@dataclass
class _Progress(Listener):
    """Tells the caller what is being done. Results, which can be long or private, stay in the trace."""

    work: Work

    def event(self, event: Event) -> None:
        if check := check_in(event):
            kind, passed = check
            subject = event["name"] if event["type"] == "tool" else "A self-check"
            self.work.report(
                f"{subject} {'succeeded' if passed else 'failed'}.", {"check": kind, "passed": passed}
            )
        elif event["type"] == "step":
            self.work.report(event["thought"] or event["code"] or "Thinking.", {})
        elif text := status.of_event(event):
            self.work.report(text, {})
