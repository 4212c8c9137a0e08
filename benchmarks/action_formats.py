"""A real model behind a real local server, in each action format: answers right, steps and tokens.

python -m benchmarks.action_formats ollama|llamacpp URL MODEL [--formats tool text json] [--window 4096]

Start the server first, on this machine and with that window. URL ends in /v1. The questions are the level 1
half `report` of benchmarks.embedded. Results are kept in --out, and a second run goes on from there.
"""

import argparse
import contextlib
import json
import tempfile
from pathlib import Path
from typing import Any, get_args

from agent import GaiaAgent
from agent.task import ActionFormat, Question
from benchmarks.embedded import half_of
from benchmarks.loopback import only_loopback
from harness.reports.stats import Score
from harness.sources import Source, open_source
from harness.store.records import Task
from scoring import course_match
from settings import Settings

MOST_STEPS = 3
LONGEST_REPLY = 300
"""In tokens."""
AMPLE_SECONDS = 3600
"""For every time limit, so that a busy machine costs no answers."""

Row = dict[str, Any]


def settings_for(provider: str, url: str, model: str, window: int) -> Settings:
    return Settings(
        llm_provider=provider,
        providers={provider: {"base_url": url, "model": model, "context_length": window}},
        provider_fallback_enabled=False,
        llm_extra_body={"max_tokens": LONGEST_REPLY, "seed": 1},
        think_mode="off",
        agent_max_steps=MOST_STEPS,
        question_timeout_seconds=AMPLE_SECONDS,
        model_timeout_seconds=AMPLE_SECONDS,
        step_timeout_seconds=AMPLE_SECONDS,
        browser_enabled=False,
        sandbox_packages="none",
    )


def measure(settings: Settings, action_format: ActionFormat, folder: Path) -> list[Row]:
    """Return a row for each question. Those that the folder does not hold yet are run and added."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    with open_source("practice", settings.but(action_format=action_format)) as source:
        agent = GaiaAgent(source.settings)
        for task in half_of(source.tasks(), "report", levels=[1]):
            path = folder / f"{task.task_id}.json"
            if not path.exists():
                row = measure_task(task, source, agent)
                path.write_text(json.dumps(row, indent=1), "utf-8")
            rows.append(json.loads(path.read_text("utf-8")))
    return rows


def measure_task(task: Task, source: Source, agent: GaiaAgent) -> Row:
    events: list[Any] = []
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        files = tuple(Path(name).resolve() for name in task.file_names)
        for path in files:
            source.fetch(task, path.name, path)
        result = agent.solve(Question(task.question, files), on_event=events.append)
    replies = [event for event in events if event["type"] == "model"]
    figures = {
        "answer": result.answer,
        "right": course_match(result.answer, task.reference_answer or ""),
        "steps": result.steps,
        "requests": len(replies),
        "replies_with_calls": sum(bool(reply["tool_calls"]) for reply in replies),
        "input_tokens": result.input_tokens,
        "output_tokens": result.output_tokens,
    }
    print(source.settings.action_format, task.task_id, figures, flush=True)
    return figures | {"events": events}


def show(action_format: ActionFormat, rows: list[Row]) -> None:
    score = Score.of(row["right"] for row in rows)
    assert score
    print(
        f"{action_format}: {score.right} of {score.total} (95% interval {score.low:.0%} to {score.high:.0%})"
    )
    for field in ("steps", "requests", "replies_with_calls", "input_tokens", "output_tokens"):
        print(f"  {field}: {sum(row[field] for row in rows):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("provider", choices=("ollama", "llamacpp"))
    parser.add_argument("url")
    parser.add_argument("model")
    parser.add_argument("--formats", nargs="+", choices=get_args(ActionFormat), default=["tool", "text"])
    parser.add_argument("--window", type=int, default=4096)
    parser.add_argument("--out", type=Path, default=Path(".runs/action-formats"))
    arguments = parser.parse_args()

    settings = settings_for(arguments.provider, arguments.url, arguments.model, arguments.window)
    folder = (
        arguments.out.resolve() / arguments.provider / arguments.model.replace("/", "--").replace(":", "-")
    )
    with only_loopback():
        for action_format in arguments.formats:
            show(action_format, measure(settings, action_format, folder / action_format))


if __name__ == "__main__":
    main()
