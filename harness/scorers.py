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
    """A way of deciding whether answers are right."""

    name: str
    decide: Callable[[Row], Verdict] | None = None
    """Gives an answer's verdict, or raises UserError. A rule needs none, since a row applies it itself."""
    judge: str | None = None
    """The judge's model, as provider/model."""
    at_once: int = 1
    """How many verdicts it may be asked for at the same time."""


def open_scorer(
    name: str | None, judge_model: str | None, folder: RunFolder, settings: Settings, stop: threading.Event
) -> Scorer | None:
    """Return the scorer of that name. Without a name, return the run's own, or None if it chose none."""
    info = {"scorer": None, "judge": None}
    if folder.exists():
        info = folder.info()
    if judge_model and not name:
        name = JUDGE
    chosen = name or info["scorer"]
    if not chosen:
        return None

    if chosen == JUDGE:
        from harness.judge import Judge

        judge = Judge(settings, judge_model, info["judge"], stop)
        return Scorer(JUDGE, judge.decide, judge.model, judge.at_once)
    if judge_model:
        raise UserError(f"--judge-model is for --scorer judge, not {name}. Drop one of them.")
    if name and name not in RULES:
        return Scorer(name, _UserFunction(name, settings).decide)
    # A function is loaded only when the user names it, because a run folder can come from a stranger.
    return Scorer(str(chosen))


class _UserFunction:
    """The user's `function(answer, reference)`. It also gets `question`, if it has such a parameter."""

    def __init__(self, name: str, settings: Settings) -> None:
        self._name = name
        self._settings = settings
        self._function = _load_function(name, settings)

    def decide(self, row: Row) -> Verdict:
        """Return the verdict: right if the function accepts the answer for any one of the references."""
        try:
            results = [self._call(row, reference) for reference in row.references]
            invalid = [result for result in results if result not in (True, False)]  # an array raises here
        except Exception as error:
            problem = f"{self._name} failed on task {row.task_id}. {type(error).__name__}: {error}"
            raise UserError(self._settings.redact(problem)) from None
        if invalid:
            raise UserError(
                f"{self._name} must return True or False. For {row.task_id} it gave {invalid[0]!r:.80}."
            )
        return verdict_on(row, self._name, any(results))

    def _call(self, row: Row, reference: str) -> Any:
        if "question" in inspect.signature(self._function).parameters:
            return self._function(row.prediction, reference, question=row.question)
        return self._function(row.prediction, reference)


def _load_function(name: str, settings: Settings) -> Callable[..., Any]:
    """Return the function that is named as `module:function` or `file.py:function`."""
    module, _, attribute = name.rpartition(":")
    if not (module and attribute):
        raise UserError(f"There is no scorer {name}. Use gaia, course, judge, or MODULE:CALLABLE.")
    try:
        function = _import_attribute(module, attribute)
    except (Exception, SystemExit) as error:
        raise UserError(settings.redact(f"{name} did not load. {type(error).__name__}: {error}")) from None
    if not callable(function):
        raise UserError(f"{module} has no function {attribute}. It should take (answer, reference).")
    return function


def _import_attribute(module: str, attribute: str) -> object:
    file = module_file(module)
    if file.is_file() or module.endswith(".py"):  # by path, since its name may be one of our modules'
        sys.path.append(str(file.resolve().parent))
        variables = runpy.run_path(str(file), run_name=file.stem)
        return variables.get(attribute)
    sys.path.append(str(Path.cwd()))
    return pkgutil.resolve_name(f"{module}:{attribute}")


def module_file(module: str) -> Path:
    """Return the file that the user means by `folder/file.py`, or by `folder.file`. It may not exist."""
    if module.endswith(".py"):
        return Path(module)
    return Path(module.replace(".", "/") + ".py")
