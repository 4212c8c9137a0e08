"""How many sound answers are doubted, and how many invented ones are.

    python -m benchmarks.answers.doubts [--half tuning|unseen|later] [--list]

A scripted model takes each trace's steps in the real agent, and repeats its answer if that is sent back.
To measure an earlier commit, copy this folder into its checkout.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from smolagents import ChatMessage, MessageRole, Model

from agent import GaiaAgent, Result
from benchmarks.answers import HALVES, half_of, load
from settings import Settings

SEARCH = 'print(web_search("keywords"))'
"""The step that traces.yaml writes as S."""


class Scripted(Model):
    """Gives the steps in turn, and then the last one again. It approves of any answer's form."""

    def __init__(self, steps: list[Any]) -> None:
        super().__init__(model_id="scripted")
        self._steps = list(steps)

    def generate(self, messages: list[Any], *_: Any, **__: Any) -> ChatMessage:
        if len(messages) == 1:
            return ChatMessage(MessageRole.ASSISTANT, "OK")
        step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        thought, code = step if isinstance(step, list) else ("", step)
        if code == "S":
            code = SEARCH
        return ChatMessage(MessageRole.ASSISTANT, f"{thought}\n```python\n{code}\n```")


def play(trace: dict[str, Any], folder: Path) -> Result:
    """Return the agent's result for one trace."""

    def web_search(query: str) -> str:
        """Search the web."""
        return str(trace["page"])

    path = None
    if "file" in trace:
        name, text = trace["file"]
        path = folder / name
        path.write_text(text, encoding="utf-8")
    settings = Settings(runs_dir=folder, detect_local_servers=False, sandbox_web=False)
    return GaiaAgent(settings, model=Scripted(trace["steps"]), tools=[web_search]).run(trace["q"], path)


def chosen(traces: dict[str, Any], kind: str, half: str) -> list[dict[str, Any]]:
    """Return one half of the first traces, or those that were written later."""
    if half == "later":
        return list(traces["later"][kind])
    return [trace for trace in traces[kind] if half_of([trace["q"], trace["steps"]]) == half]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=(*HALVES, "later"), default="later")
    parser.add_argument("--list", action="store_true", help="print each trace that is misjudged")
    options = parser.parse_args()
    traces = load("traces.yaml")
    for kind in ("sound", "invented"):
        counts: Counter[str] = Counter()
        for trace in chosen(traces, kind, options.half):
            with tempfile.TemporaryDirectory() as folder:
                result = play(trace, Path(folder))
            if not result.answer:
                raise SystemExit(f"No answer to {trace['q']} {result.error}")
            counts["all"] += 1
            counts["doubted"] += bool(result.doubts)
            counts["sent back"] += result.steps > len(trace["steps"])
            if options.list and bool(result.doubts) != (kind == "invented"):
                print(f"  {trace['q']} {result.answer!r} {result.doubts}")
        print(f"{kind}: {counts['doubted']} of {counts['all']} doubted, {counts['sent back']} sent back")


if __name__ == "__main__":
    main()
