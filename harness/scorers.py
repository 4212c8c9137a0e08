"""The scorers: GAIA's rule, the course's rule, a model as judge, or the user's own function."""

import inspect
import pkgutil
import runpy
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.store.records import JUDGE, RULES, Row, Verdict
from harness.store.run_folder import RunFolder
from harness.store.verdicts import verdict_on
from settings import Settings, UserError


@dataclass(frozen=True)
class Scorer:
    name: str
    decide: Callable[[Row], Verdict] | None = None
    """Gives an answer's verdict, or raises UserError. A rule needs none, since a row applies it itself."""
    judge: str | None = None
    """The judge's model, as provider/model."""
    at_once: int = 1


def open_scorer(
    name: str | None, judge_model: str | None, folder: RunFolder, settings: Settings, stop: threading.Event
) -> Scorer | None:
    """Return the scorer of that name. Without a name, return the run's own, or None if it chose none."""
    info = folder.info() if folder.exists() else {}
    chosen = name or (JUDGE if judge_model else str(info.get("scorer") or ""))
    if chosen == JUDGE:
        from harness.judge import Judge

        judge = Judge(settings, judge_model, info.get("judge"), stop)
        return Scorer(JUDGE, judge.decide, judge.model, judge.at_once)
    if judge_model:
        raise UserError(f"--judge-model is for --scorer judge, not {name}. Drop one of them.")
    if name and name not in RULES:
        return Scorer(name, _from_function(name, settings))
    # A function is loaded only when the user names it, because a run folder can come from a stranger.
    return Scorer(chosen) if chosen else None


def _from_function(name: str, settings: Settings) -> Callable[[Row], Verdict]:
    """Return a scorer that calls `function(answer, reference)`, with `question` too if it names that."""
    function = _load(name, settings)

    def decide(row: Row) -> Verdict:
        try:
            more = {"question": row.question} if "question" in inspect.signature(function).parameters else {}
            results = [function(row.prediction, reference, **more) for reference in row.references]
            odd = [result for result in results if result not in (True, False)]
        except Exception as error:
            problem = f"{name} failed on task {row.task_id}. {type(error).__name__}: {error}"
            raise UserError(settings.redact(problem)) from None
        if odd:
            raise UserError(f"{name} must return True or False. For {row.task_id} it gave {odd[0]!r:.80}.")
        return verdict_on(row, name, any(results))

    return decide


def _load(name: str, settings: Settings) -> Callable[..., Any]:
    module, _, attribute = name.rpartition(":")
    if not (module and attribute):
        raise UserError(f"There is no scorer {name}. Use gaia, course, judge, or MODULE:CALLABLE.")
    file = Path(module if module.endswith(".py") else f"{module.replace('.', '/')}.py")
    try:
        if file.is_file() or module.endswith(".py"):  # by path, since its name may be one of our modules'
            sys.path.append(str(file.resolve().parent))
            function = runpy.run_path(str(file), run_name=file.stem).get(attribute)
        else:
            sys.path.append(str(Path.cwd()))
            function = pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise UserError(settings.redact(f"{name} did not load. {type(error).__name__}: {error}")) from None
    if not callable(function):
        raise UserError(f"{module} has no function {attribute}. It should take (answer, reference).")
    return function  # type: ignore[no-any-return]
