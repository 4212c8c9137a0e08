"""Keeps in a run the user's own files that it was made with, so that `run --like` can make it again.

    made-with/agent/       the agent's file, the modules that it imports, and the skills that it names
    made-with/skills/      every skill that does not come with this program
    made-with/sweep.yaml   the sweep's file, if the run is part of one
    made-with/about.json   an `About`

No key is kept. Nothing here loads what was kept: like.py decides whether that may be done.
"""

import contextlib
import hashlib
import json
import re
from pathlib import Path

from pydantic import BaseModel

from agent.runtime import my_agent
from agent.runtime.signing import sign
from agent.skills.finding import main_files
from agent.skills.skill import read_skill
from common import read_whole, remove, write_whole
from harness.integrations import deploy_agent, deploy_keys
from harness.scorers import module_file
from harness.store import jsonl
from harness.store.run_folder import MADE_WITH, RunFolder
from harness.store.run_paths import ordinary_files, refuse_links
from redaction import Redactor, is_placeholder
from settings import Settings, UserError
from tools.files.text import decode

SHIPPED_SKILLS = ("chess", "grid", "papers", "past-pages", "table", "video")
"""Like the prompts and the tools, these are part of the program, and a run keeps only their hashes."""
SWEEP_FILE = "sweep.yaml"
_ABOUT = "about.json"
_BYTECODE_FOLDER = "__pycache__"
_QUOTED_PASSWORD = re.compile(
    r"""
    (?: (?i: api[-_]?key | secret | passw(?:or)?d | _token ) | _KEY | \bTOKEN ) ["'\]]* \s* [=:] \s*
    ["'] (?![A-Z_]+["']) ([^\s"'{}]+) ["']    # PASSWORD = "hunter2!", but not API_KEY = "GROQ_API_KEY"
    """,
    re.VERBOSE,
)
_LOGIN_IN_URL = re.compile(r"://([^\s/:@{}]*:[^\s/@{}]+)@")  # postgres://me:hunter2@host

_Files = dict[str, bytes]
"""Contents, by paths such as `agent/my_agent.py`."""


class About(BaseModel):
    """What a run says of the files that it keeps."""

    agent: str = ""
    """Which of them is the agent's file."""
    had_keys: list[str] = []
    """Those that held a key. Each has `[secret]` in its place, or was not kept."""
    settings_given: list[str] = []
    """The settings that were set. For a few, that differs from leaving them at the same default."""
    signature: str = ""


def keep(folder: RunFolder, settings: Settings, sweep_text: str) -> None:
    """Replace what the run keeps by the files that these settings name."""
    files = _own_skills(settings)
    agent_name = ""
    file = agent_file(settings)
    if file:
        root = _root_of(file)
        agent_name = f"agent/{file.relative_to(root).as_posix()}"
        files |= _agents_code(file) | _agents_skills(settings, root)
    if sweep_text:
        files[SWEEP_FILE] = sweep_text.encode(errors="replace")

    kept = {}
    for name, content in files.items():
        cleaned = _without_keys(content, settings.redactor())
        if cleaned is not None:
            kept[name] = cleaned
    about = About(
        agent=agent_name,
        had_keys=[name for name in files if kept.get(name) != files[name]],
        settings_given=sorted(settings.model_fields_set),
    )
    signed = about.model_copy(update={"signature": _signature(folder, about, kept)})

    remove(folder.file(MADE_WITH))
    for name, content in (kept | {_ABOUT: jsonl.encode(signed.model_dump(), indent=2)}).items():
        path = path_of(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, content)


def sweep_file(path: Path, settings_of_runs: list[Settings]) -> str:
    """Return the text of a sweep's file without the keys of any of its runs."""
    text, _encoding = decode(path.read_bytes())
    for settings in settings_of_runs:
        text = settings.redactor().text(text)
    return text


def agent_file(settings: Settings) -> Path | None:
    """Return the file that EXTERNAL_AGENT or MY_AGENT names, or None if there is none."""
    module, _, _variable = settings.external_agent.rpartition(":")
    if not module:
        stem, suffix, _variable = settings.my_agent.rpartition(".py")
        module = stem + suffix
    if module and module_file(module).is_file():
        return module_file(module).resolve()
    return None


# Reading what was kept


def path_of(folder: RunFolder, name: str) -> Path:
    """Return the path of a kept file or folder. Raise UserError if it would lead out of the run."""
    return folder.file(f"{MADE_WITH}/{name}")


def read_about(folder: RunFolder) -> About:
    """Return what the run says of its kept files. It is empty if the run keeps none."""
    path = path_of(folder, _ABOUT)
    if not path.exists():
        return About()
    refuse_links(path.parent)
    try:
        return About.model_validate(json.loads(read_whole(path)))
    except ValueError:
        raise folder.damaged(f"{MADE_WITH}/{_ABOUT}") from None


def is_own(folder: RunFolder) -> bool:
    """Whether this user kept these very files, in this very place. A copy of a run counts as received."""
    about = read_about(folder)
    return bool(about.signature) and about.signature == _signature(folder, about, _kept_files(folder))


def remove_bytecode(folder: RunFolder) -> None:
    """Delete what Python compiled of the kept files. It would be run in their place, and is not signed."""
    for cache in list(folder.file(MADE_WITH).rglob(_BYTECODE_FOLDER)):
        remove(cache)


def has_same_code(folder: RunFolder, file: Path) -> bool:
    """Whether an agent's file, and the modules that it imports, are what the run keeps."""
    kept = _kept_files(folder)
    return all(kept.get(name) == content for name, content in _agents_code(file).items())


def _kept_files(folder: RunFolder) -> _Files:
    top = folder.file(MADE_WITH)
    files = {}
    for path in ordinary_files(top):
        name = path.relative_to(top)
        if name != Path(_ABOUT) and _BYTECODE_FOLDER not in name.parts:
            files[name.as_posix()] = path.read_bytes()
    return files


def _signature(folder: RunFolder, about: About, files: _Files) -> str:
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return sign([str(folder.path.resolve()), about.model_dump(exclude={"signature"}), hashes])


# Finding the user's files


def _root_of(file: Path) -> Path:
    """Return the folder whose layout the copies have: the current one, if the agent's file is in it."""
    current = Path.cwd().resolve()
    if file.is_relative_to(current) and MADE_WITH not in file.relative_to(current).parts:
        return current
    return file.parent


def _agents_code(file: Path) -> _Files:
    root = _root_of(file)
    modules = {file}
    with contextlib.suppress(UserError):  # --python may name a newer Python, whose code ours cannot parse
        modules = deploy_agent.program(root, file).code
    return {f"agent/{module.relative_to(root).as_posix()}": module.read_bytes() for module in modules}


def _agents_skills(settings: Settings, root: Path) -> _Files:
    """Return the skills that the agent's file names, each where that file expects it."""
    if settings.external_agent:
        return {}
    files: _Files = {}
    for folder in my_agent.load(settings.my_agent).skill_folders:
        for main_file in main_files(folder.resolve()):
            if main_file.is_relative_to(root):
                place = Path("agent", main_file.parent.relative_to(root))
                files |= _placed(read_skill(main_file).files, place)
    return files


def _own_skills(settings: Settings) -> _Files:
    if settings.external_agent or settings.solver != "agent":
        return {}
    files: _Files = {}
    for skill in my_agent.skills_of(settings):
        if not (skill.is_built_in and skill.name in SHIPPED_SKILLS):
            files |= _placed(skill.files, Path("skills", skill.name))
    return files


def _placed(files: _Files, place: Path) -> _Files:
    return {(place / name).as_posix(): content for name, content in files.items()}


def _without_keys(content: bytes, redactor: Redactor) -> bytes | None:
    """Return a file without the user's keys and what looks like one, or None if they cannot be taken out."""
    text = content.decode(errors="replace")
    passwords = _QUOTED_PASSWORD.findall(text) + _LOGIN_IN_URL.findall(text)
    suspected = deploy_keys.suspected_keys(text) + [word for word in passwords if not is_placeholder(word)]
    cleaned = Redactor(suspected).content(redactor.content(content))
    if deploy_keys.key_problem(cleaned, redactor):  # one that is packed, encoded or split up
        return None
    return cleaned
