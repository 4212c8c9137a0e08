"""`run --like DIR`: answers another run's questions afresh, with its settings, and says what differs.

like_source.py has the questions, like_settings.py the settings, and made_with.py the agent's file and skills.
"""

import contextlib
import shlex
import threading
from dataclasses import dataclass

from agent.runtime import my_agent
from agent.runtime.solver import Solver
from common import code_version
from harness import like_settings, made_with, provenance
from harness.like_source import missing_attachments, open_recorded_source
from harness.listener import Listener
from harness.options import RunOptions
from harness.reports.formatting import counted, first_few
from harness.reports.summary import Summary, summarize
from harness.running import Run
from harness.same_settings import TRUST_WARNING, Beginning
from harness.scorers import Scorer, open_scorer
from harness.sources import Source
from harness.store import run_info, starts
from harness.store.records import JUDGE, RULES
from harness.store.run_folder import RunFolder
from settings import Settings, UserError

_NEVER_THE_SAME = "A model's replies and the web can still differ from one run to the next."


@dataclass(frozen=True)
class Original:
    """The run that is to be made again."""

    folder: RunFolder
    summary: Summary
    beginning: Beginning
    about: made_with.About
    has_own_files: bool
    """Whether the files that it keeps are known to be this user's. If not, only the user may name them."""


def read_original(folder: RunFolder) -> Original:
    """Return what a run was made with. Raise UserError if it is not one that can be made again."""
    summary = summarize(folder)
    tasks = folder.tasks()
    if not tasks:
        raise UserError(f"{folder.path} has no questions. Give another run.")
    if summary.source == "ask":
        raise UserError(f"{folder.path} is a conversation. Put its question again with `gaia-agent ask`.")
    beginning = Beginning.of(folder) or Beginning(summary.source, starts.starts_of(folder)[-1], models=())
    has_own_files = made_with.is_own(folder) and run_info.is_own(beginning.start)
    return Original(folder, summary, beginning, made_with.read_about(folder), has_own_files)


# The settings


def settings_like(original: Original, own: Settings) -> Settings:
    """Return the settings to run with. Raise UserError if the user must first name an agent or skills."""
    flags = set(own.chosen())
    settings = like_settings.without_extras(own, original.beginning.start.settings)
    made_with.remove_bytecode(original.folder)
    settings = _with_its_agent(original, settings, flags)
    settings = _with_its_skills(original, _with_agent_loaded(original, settings), flags)
    try:
        return like_settings.with_recorded(settings, original.beginning, original.about.settings_given, flags)
    except (UserError, TypeError) as error:
        raise UserError(f"The settings of {original.folder.path} cannot be used. {error}") from None


def _with_its_agent(original: Original, settings: Settings, flags: set[str]) -> Settings:
    """Return the settings with the run's agent, unless the user has named one."""
    recorded = original.beginning.start.settings
    its_agent = str(recorded.get("external_agent") or recorded.get("my_agent") or "")
    if not its_agent or flags & {"my_agent", "external_agent"}:
        return settings

    is_whole = not any(name.startswith("agent/") for name in original.about.had_keys)
    if original.has_own_files and original.about.agent and not recorded.get("external_agent"):
        in_its_old_place = settings.but(my_agent=its_agent)
        file = made_with.agent_file(in_its_old_place)
        if file and made_with.has_same_code(original.folder, file):
            return in_its_old_place  # there it also finds its data
        if is_whole:
            return settings.but(my_agent=_kept_agent(original, its_agent))
    if settings.my_agent or settings.external_agent:  # named in .env
        return settings
    raise _agent_must_be_named(original, its_agent)


def _kept_agent(original: Original, its_agent: str) -> str:
    """Return the run's copy of its agent, as FILE or FILE:NAME."""
    file = made_with.path_of(original.folder, original.about.agent).as_posix()
    _, colon, variable = its_agent.rpartition(":")
    if colon and variable.isidentifier():
        return f"{file}:{variable}"
    return file


def _agent_must_be_named(original: Original, its_agent: str) -> UserError:
    is_external = original.beginning.start.settings.get("external_agent")
    flag = "--agent" if is_external else "--my-agent"
    problem = f"Nothing was run. {original.folder.path} was answered by the agent {its_agent}"
    if not (original.about.agent and made_with.path_of(original.folder, original.about.agent).is_file()):
        return UserError(f"{problem}, and has no copy of it. Get that agent, and name it with {flag}.")
    lines = [
        f"{problem}. That is a program, which runs with your rights and only if you name it.",
        f"Read the files in {made_with.path_of(original.folder, 'agent')}. If you trust them, add:",
        f"  {flag} {shlex.quote(_kept_agent(original, its_agent))}",
    ]
    if original.about.had_keys:
        lines.append(f"First put your own key in place of [secret] in {first_few(original.about.had_keys)}.")
    return UserError("\n".join(lines))


def _with_agent_loaded(original: Original, settings: Settings) -> Settings:
    """Add the settings that the agent's file chooses. If the run's copy does not load, say what may help."""
    try:
        return my_agent.with_agents_settings(settings)
    except UserError as error:
        if not _uses_kept_agent(original, settings):
            raise
        copies = made_with.path_of(original.folder, "agent")
        raise UserError(
            f"{error}\nThe run keeps an agent's code and skills, but not its data. If it looks for those in "
            f"the current folder, copy what {copies} holds to here."
        ) from None


def _uses_kept_agent(original: Original, settings: Settings) -> bool:
    file = made_with.agent_file(settings)
    return file is not None and file.is_relative_to(original.folder.path.resolve())


def _with_its_skills(original: Original, settings: Settings, flags: set[str]) -> Settings:
    """Return the settings with the run's copies of its skills, if the user's are not the same."""
    copies = made_with.path_of(original.folder, "skills")
    if "skills_dir" in flags or not copies.is_dir() or settings.external_agent:
        return settings
    recorded_hashes = (original.beginning.start.hashes or {}).get("skills", {})
    own_hashes = provenance.skill_hashes(my_agent.skills_of(settings))
    names = sorted(path.name for path in copies.iterdir() if path.is_dir())
    lacking = [name for name in names if own_hashes.get(name) != recorded_hashes.get(name, "")]
    if not lacking:
        return settings
    if original.has_own_files:
        return settings.but(skills_dir=copies)
    if all(name in own_hashes for name in lacking):  # the user has other versions, which is said later
        return settings
    raise UserError(
        f"Nothing was run. {original.folder.path} had skills that you do not: {first_few(lacking)}. "
        "They instruct the model and can hold scripts, so they are used only if you name them.\n"
        f"Read the files in {copies}. If you trust them, add:\n"
        f"  --skills {shlex.quote(copies.as_posix())}"
    )


# The run


class RunLike(Run):
    """A run on the original's questions, with its scorer and its repeats. Options that are given win."""

    def __init__(
        self,
        original: Original,
        folder: RunFolder,
        options: RunOptions,
        listener: Listener,
        stop: threading.Event,
    ) -> None:
        if folder.path.resolve().is_relative_to(original.folder.path.resolve()):
            raise UserError(f"The new run needs a folder outside {original.folder.path}. Use another --out.")
        self._original = original
        self._has_other_source = "source" in options.model_fields_set
        is_new = options.fresh or not folder.exists()
        if is_new and not options.repeats:
            options = options.but(repeats=original.summary.repeats)
        if made_with.path_of(original.folder, made_with.SWEEP_FILE).exists():
            # A sweep's run has a second try only where it is forced
            options = options.but(double_check=original.beginning.start.settings.get("second_try") == "on")
        super().__init__(folder, options, listener, stop)

    def _open_source(
        self, settings: Settings, like: RunFolder | None
    ) -> contextlib.AbstractContextManager[Source]:
        if self._has_other_source:
            return super()._open_source(settings, like)
        return open_recorded_source(self._original.folder, settings)

    def _open_scorer(self, settings: Settings) -> Scorer | None:
        options = self._options
        scored_like = self._original.folder
        if self._folder.exists() and not options.fresh:
            scored_like = self._folder
        return open_scorer(options.scorer, options.judge_model, scored_like, settings, self._stop)

    def answer(self, source: Source, agent: Solver) -> str | None:
        """Say what is not as in the original, before anything is spent, and answer."""
        self._listener.announce(self._introduction(source, agent))
        paused = super().answer(source, agent)

        models_before = self._original.summary.models
        models = summarize(self._folder).models
        if models and models_before and set(models) != set(models_before):
            before = first_few(models_before)
            self._listener.announce(
                f"The original was answered by {before}, and this by {first_few(models)}."
            )
        return paused

    def _introduction(self, source: Source, agent: Solver) -> str:
        original = self._original
        changes = _setting_differences(original, source.settings)
        differences = self._task_differences(source) + changes + _part_differences(original, agent)
        if not differences:
            return (
                f"The questions, settings, prompts, tools and code are those of {original.folder.path}. "
                f"{_NEVER_THE_SAME}"
            )
        lines = [f"This run is like {original.folder.path}, except for the following."]
        lines += [f"  - {difference}" for difference in differences]
        if changes and not run_info.is_own(original.beginning.start):
            lines.append(TRUST_WARNING)
        lines.append(_NEVER_THE_SAME)
        return "\n".join(lines)

    def _task_differences(self, source: Source) -> list[str]:
        """Return how the questions, their repeats and their scoring are not the original's."""
        options = self._options
        summary = self._original.summary
        found = []
        if self._has_other_source:
            found.append(f"The questions are those of {source.name}, as you asked.")
        else:
            count = len(options.filter(source.tasks()))
            if count < summary.tasks:
                found.append(f"It has {count} of the {summary.tasks} questions, as you asked.")
            missing = missing_attachments(self._original.folder)
            if missing:
                found.append(f"The run has no copy of {first_few(missing)}. Supply that with --attach.")
        if options.repeats and options.repeats != summary.repeats:
            found.append(f"The original has {counted(summary.repeats, 'repeat')}.")

        if options.scorer and options.scorer != summary.scorer:
            found.append(f"The original was scored by {summary.scorer}.")
        elif not options.scorer and summary.scorer not in (*RULES, JUDGE):
            found.append(
                f"The scorer {summary.scorer} is a program, and is loaded only if you name it with --scorer. "
                "Until then the answers are not scored."
            )
        if summary.corrections:
            found.append("The verdicts that were corrected in the original are not carried over.")
        if summary.rerun:
            found.append(f"The original's score includes reruns of {counted(summary.rerun, 'task')}.")
        if summary.changed:
            found.append(f"The original changed midway ({first_few(summary.changed)}). This is how it began.")
        return found


def _setting_differences(original: Original, settings: Settings) -> list[str]:
    """Return a line for each setting that is not the original's, and for what else may shape the answers."""
    recorded = original.beginning.start.settings
    found = []
    for change in original.beginning.changes(settings):
        # Where the agent's file and the skills lie does not matter. Their contents are compared by hash.
        is_only_a_place = change.name in ("my_agent", "external_agent") and change.before and change.now
        if not (is_only_a_place or change.name == "skills_dir"):
            found.append(f"The original had {change.as_flag()}.")
    if settings.mcp_config and recorded.get("mcp_config"):
        found.append("Your MCP servers are used. The run does not keep its own list, which can hold keys.")
    if settings.retriever_enabled:
        found.append("The hints come from your own earlier runs.")
    if _uses_kept_agent(original, settings):
        found.append("The agent is the run's copy, which has its code and skills, but no data that it reads.")
    if original.about.had_keys:
        found.append(f"Keys were taken out of the run's copy of {first_few(original.about.had_keys)}.")
    return found


def _part_differences(original: Original, agent: Solver) -> list[str]:
    """Return which of the prompts, tools, skills and code are not the original's."""
    hashes_before = original.beginning.start.hashes
    if hashes_before is None:
        return ["The original did not record its prompts, tools and code, so they may differ."]
    differing = starts.differing_parts([hashes_before, provenance.hashes_of(agent)])
    found = [f"Different {kind}: {first_few(names)}." for kind, names in differing.items()]
    version_before = original.summary.code_version
    if differing and version_before != code_version():
        found.append(f"It was made with version {version_before}, and this is {code_version()}.")
    return found
