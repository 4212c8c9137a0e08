"""The embedded model's practice score and time, in our agent or in stock smolagents.

python -m benchmarks.embedded ours|stock [--half report] [--levels 1] [--out .runs/embedded-benchmark]

Within each level, the questions are sorted by id and dealt in turn to the halves `tune` and `report`. Work on
the prompt with `tune` only. Results are kept in --out, and a second run goes on where the first one stopped.
EMBEDDED_MODEL picks the model, and QUESTION_TIMEOUT_SECONDS replaces our agent's time limit.
"""

import argparse
import contextlib
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil
from smolagents import ChatMessage, CodeAgent, Model, TokenUsage
from smolagents.models import get_clean_message_list, tool_role_conversions

from agent import GaiaAgent
from agent.models import embedded
from agent.models.messages import Completion
from agent.models.router import Router
from agent.runtime.limits import LimitReached, Limits, Spending
from agent.task import Question
from benchmarks.stock import stock_agent
from common import MEGABYTE
from harness.reports.stats import Score
from harness.sources import Source, open_source
from harness.store.records import Task
from scoring import course_match
from settings import Settings

STOCK_CPU_SECONDS = 600
"""Five minutes of two cores."""
Answerer = Callable[[Task, list[Path]], tuple[str, list[Any]]]
"""Takes a task and its attachments, and returns the answer and a record of the steps."""


class CpuLimits(Limits):
    """Limits whose clock is this process's CPU time, so that a busy machine costs no answers."""

    def __init__(self, settings: Settings, seconds: float) -> None:
        super().__init__(settings.but(question_timeout_seconds=seconds), Spending())
        self._start = time.process_time()

    @property
    def elapsed(self) -> float:
        return time.process_time() - self._start


class StockModel(Model):
    """The same weights, temperature and longest reply as ours, with stock's stop sequences and no grammar."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.route = Router(settings).main()
        self.limits = CpuLimits(settings, 1e9)

    def generate(self, messages: list[Any], stop_sequences: list[str] | None = None, **_: Any) -> ChatMessage:
        flat = get_clean_message_list(messages, tool_role_conversions, flatten_messages_as_text=True)
        plain = [{"role": message["role"].value, "content": message["content"]} for message in flat]
        reply = self.complete(plain, self.route.reply_budget(), stop_sequences or [])
        usage = TokenUsage(reply.usage.input_tokens, reply.usage.output_tokens)
        return ChatMessage("assistant", reply.text, token_usage=usage)

    def complete(self, messages: list[Any], max_tokens: int, stop: list[str]) -> Completion:
        body = {
            "model": self.route.model,
            "messages": messages,
            "max_tokens": max_tokens,
            "temperature": 0.2,
            "stop": stop,
            "grammar": None,
        }
        return embedded.chat(body, self.settings, self.limits, print)


def read_prompt_off_the_clock(model: StockModel, agent: CodeAgent) -> None:
    """Have the model read stock's long system prompt, which then stays in its cache."""
    embedded.MAX_GROWTH_MB = 5000  # loading again would make it read the prompt again
    warm_up = [{"role": "system", "content": agent.system_prompt}, {"role": "user", "content": "."}]
    model.complete(warm_up, max_tokens=1, stop=[])


def stock(settings: Settings) -> Answerer:
    """Stock gets the attachment's name, leave to import data libraries, and its prompt read off the clock."""
    model = StockModel(settings)
    imports = ["pandas", "numpy", "csv", "json", "xml.*", "openpyxl"]
    agent = stock_agent(model, settings.searxng_url or "", additional_authorized_imports=imports)
    read_prompt_off_the_clock(model, agent)

    def answer(task: Task, files: list[Path]) -> tuple[str, list[Any]]:
        model.limits = CpuLimits(settings, STOCK_CPU_SECONDS)
        attachments = "".join(f"\nAttached file: {path.name}" for path in files)
        try:
            said = str(agent.run(task.question + attachments))
        except LimitReached:
            said = ""
        steps = agent.memory.steps[1:]
        return said, [[step.model_output, step.observations, str(step.error or "")] for step in steps]

    return answer


def ours(settings: Settings) -> Answerer:
    """Our agent starts cold: its first question includes loading the model and reading the prompt."""
    agent = GaiaAgent(settings)

    def answer(task: Task, files: list[Path]) -> tuple[str, list[Any]]:
        events: list[Any] = []
        result = agent.solve(Question(task.question, tuple(files)), on_event=events.append)
        return result.answer, events

    return answer


ANSWERERS = {"ours": ours, "stock": stock}
HALVES = ("tune", "report")


def half_of(tasks: list[Task], half: str, levels: list[int]) -> Iterator[Task]:
    first = HALVES.index(half)
    for level in levels:
        of_level = [task for task in tasks if task.level == level]
        of_level.sort(key=lambda task: task.task_id)
        yield from of_level[first::2]


def measure(who: str, half: str, levels: list[int], out: Path) -> list[dict[str, Any]]:
    """Return a row for each question of that half. Those that `out` does not hold yet are run and added."""
    rows = []
    with open_source("practice", Settings.load().but(llm_provider="embedded")) as source:
        model_name = Router(source.settings).main().model
        folder = out.resolve() / model_name.replace("/", "--") / who
        folder.mkdir(parents=True, exist_ok=True)
        answerer = None  # made on first use, since that can load the model
        for task in half_of(source.tasks(), half, levels):
            path = folder / f"{task.task_id}.json"
            if not path.exists():
                answerer = answerer or ANSWERERS[who](source.settings)
                row = measure_task(task, source, answerer)
                path.write_text(json.dumps(row, indent=1), "utf-8")
            rows.append(json.loads(path.read_text("utf-8")))
    return rows


def measure_task(task: Task, source: Source, answerer: Answerer) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for name in task.file_names:
            source.fetch(task, name, Path(name))
        start = time.monotonic()
        cpu_start = time.process_time()
        said, steps = answerer(task, [Path(name).resolve() for name in task.file_names])
    figures = {
        "answer": said,
        "right": course_match(said, task.reference_answer or ""),
        "seconds": round(time.monotonic() - start),
        "cpu_seconds": round(time.process_time() - cpu_start),
        "megabytes": psutil.Process().memory_info().rss // MEGABYTE,
    }
    print(task.task_id, figures, flush=True)
    return figures | {"steps": steps}


def show(name: str, rows: list[dict[str, Any]]) -> None:
    score = Score.of(row["right"] for row in rows)
    assert score
    print(f"{name}: {score.right} of {score.total} (95% interval {score.low:.0%} to {score.high:.0%})")
    for field in ("seconds", "cpu_seconds", "megabytes"):
        values = [row[field] for row in rows]
        print(f"  {field}: mean {sum(values) / len(values):.0f}, most {max(values)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("who", choices=ANSWERERS)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--levels", type=int, nargs="+", default=[1])
    parser.add_argument("--out", type=Path, default=Path(".runs/embedded-benchmark"))
    arguments = parser.parse_args()
    show(arguments.who, measure(**vars(arguments)))
