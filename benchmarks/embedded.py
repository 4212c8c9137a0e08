"""The embedded model's practice score in our harness and in stock smolagents.

python -m benchmarks.embedded [--questions 16] [--max-steps 12] [--ours RUN_FOLDER]
"""

import argparse
import contextlib
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from smolagents import ChatMessage, Model
from smolagents.models import get_clean_message_list, tool_role_conversions

from agent.limits import Limits, Spending
from agent.models import embedded
from agent.models.router import Router
from benchmarks.stock import stock_agent
from harness import launch
from harness.reports.stats import Score
from harness.run_folder import RunFolder
from harness.runner import Listener
from harness.selection import Selection
from harness.sources import open_source
from scoring import course_match
from settings import Settings

SETTINGS = Settings(llm_provider="embedded")


class Embedded(Model):
    """The same weights, temperature and reply length as ours, with stock's own stop sequences."""

    def generate(self, messages: list[Any], stop_sequences: list[str] | None = None, **_: Any) -> ChatMessage:
        route = Router(SETTINGS).main()
        flat = get_clean_message_list(messages, tool_role_conversions, flatten_messages_as_text=True)
        body = {
            "model": route.model,
            "messages": [{"role": message["role"].value, "content": message["content"]} for message in flat],
            "max_tokens": route.reply_room(),
            "temperature": 0.2,
            "chat_template_kwargs": {"enable_thinking": False},
            **({"stop": stop_sequences} if stop_sequences else {}),
        }
        return ChatMessage(
            "assistant", embedded.chat(body, SETTINGS, Limits(SETTINGS, Spending()), print).text
        )


def ours(folder: RunFolder, count: int, steps: int) -> list[tuple[bool, float]]:
    settings = SETTINGS.but(agent_max_steps=steps)
    if not folder.exists():
        launch.run_source("practice", folder, settings, Selection(limit=count), Listener(), threading.Event())
    rows = folder.rows()
    return [(bool(rows[t.task_id].correct), rows[t.task_id].latency_seconds) for t in folder.tasks()[:count]]


def stock(count: int, steps: int) -> list[tuple[bool, float]]:
    """It is given the attachment's name, and leave to import pandas."""
    results = []
    with (
        open_source("practice", SETTINGS) as source,
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
    ):
        imports = ["pandas", "numpy", "csv", "json"]
        agent = stock_agent(
            Embedded(),
            source.settings.searxng_url or "",
            max_steps=steps,
            additional_authorized_imports=imports,
        )
        for task in source.tasks()[:count]:
            for name in task.file_names:
                source.fetch(task, name, Path(name))
            start = time.monotonic()
            try:
                answer = str(
                    agent.run(task.question + "".join(f"\nAttached file: {n}" for n in task.file_names))
                )
            except Exception as error:
                answer = f"({type(error).__name__})"
            results.append((course_match(answer, task.reference_answer or ""), time.monotonic() - start))
            print(
                f"stock {task.task_id}: {results[-1][0]}, {results[-1][1]:.0f} s, {answer[:60]!r}", flush=True
            )
    return results


def show(name: str, results: list[tuple[bool, float]]) -> None:
    score, seconds = Score.of(right for right, _ in results), sum(seconds for _, seconds in results)
    assert score
    interval = f"95% interval {score.low:.0%} to {score.high:.0%}"
    print(f"{name}: {score.right} of {score.total} ({interval}) in {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--questions", type=int, default=16)
    parser.add_argument("--max-steps", type=int, default=12)
    parser.add_argument(
        "--ours", type=Path, default=Path(".runs/embedded-benchmark"), help="reused if it exists"
    )
    arguments = parser.parse_args()
    show("ours", ours(RunFolder(arguments.ours), arguments.questions, arguments.max_steps))
    show("stock", stock(arguments.questions, arguments.max_steps))
