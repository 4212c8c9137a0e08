"""Writes the reference pages and .env.example from the code: python -m docs.generate"""

import argparse
import inspect
import re
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from agent.models import catalogue
from cli.parser import build_parser
from settings import ProviderSettings, Settings

ROOT = Path(__file__).parents[1]
STAMP = "<!-- Written by `python -m docs.generate`. Change the code, not this file. -->"

Fields = dict[str, FieldInfo]
"""Settings by their names."""

_HEADING_OR_FIELD = re.compile(r"^    (?:# (?P<heading>.+)|(?P<field>\w+): )", re.MULTILINE)
"""A line in the class Settings, such as `# Budgets` or `vote_runs: int = ...`."""

_SETTINGS_INTRODUCTION = """\
A setting changes how the page and every command work. You need none but a model's key. To change
one, add a line to the file `.env`, in the folder from which you start the app, and start it again:

```ini
GROQ_API_KEY=your-key
QUESTION_TIMEOUT_SECONDS=600
STAGES_ON=plan,critic
```

A list takes commas, and an empty value counts as unset. A setting can also be an environment
variable, a line of a [`--config` file](benchmarking.md#experiments), or for some, a flag. If it is
given twice, a flag wins, then `--config`, then the environment, and last `.env`.

Some settings also go by the names that other programs use. `GEMINI_API_KEY` stands in for
`GOOGLE_API_KEY`, and `HF_TOKEN` for `HF_API_KEY`. `AZURE_OPENAI_API_KEY`, `AZURE_OPENAI_ENDPOINT`
and `AZURE_OPENAI_DEPLOYMENT` give Azure's key, address and model.

Each setting below is shown with its default, if it has one. In place of `<PROVIDER>`, write
[a provider's name](models.md#providers) in capitals, as in `GROQ_MODEL`."""

_COMMANDS_INTRODUCTION = """\
This page lists every command with its flags. Write a command after `gaia-agent`, or after
`python start.py`, which is the same thing:

```sh
gaia-agent ask "Which port sold most?" --file sales.csv
python start.py run --source practice --limit 3
gaia-agent run --help
```

A command exits with 0 when it is done, 1 if it failed or paused, and 2 if it was used wrongly.
A flag that several commands share is described under the first of them. For examples with their
output, see [the course](course.md), [asking](ask.md) and [benchmarking](benchmarking.md)."""

_KEYS_INTRODUCTION = (
    "# Copy this file to .env. One key is all the set-up; Google's and Groq's are free.\n"
    "# HF_TOKEN also fetches the course's attachments."
)
_OTHER_ENDPOINT = "# Any other OpenAI-compatible endpoint:\n# OPENAI_BASE_URL=\n# OPENAI_MODEL="


# Settings


def settings_page() -> str:
    """Return the page of settings."""
    of_providers = {f"<provider>_{name}": field for name, field in ProviderSettings.model_fields.items()}
    sections = {"Each provider": of_providers, **_settings_by_heading()}
    paragraphs = [f"{STAMP}\n# Settings", _SETTINGS_INTRODUCTION]
    for heading, fields in sections.items():
        lines = [_setting_line(name, field) for name, field in fields.items()]
        paragraphs += [f"## {heading}", "\n".join(lines)]
    return "\n\n".join(paragraphs)


def env_example() -> str:
    """Return .env.example: an empty line for each provider's key, and the other settings as comments."""
    key_lines = [_KEYS_INTRODUCTION]
    for provider in catalogue.providers().values():
        if not provider.local:
            key_lines.append(f"{catalogue.key_setting(provider)}=")
    paragraphs = ["\n".join(key_lines), _OTHER_ENDPOINT]

    for heading, fields in _settings_by_heading().items():
        lines = [f"## {heading}"]
        for name, field in fields.items():
            if name != "hf_token":  # it is among the keys
                lines += [f"# {_meaning(field)}", f"# {name.upper()}={_default(field)}"]
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs)


def _settings_by_heading() -> dict[str, Fields]:
    """Return the settings under the comments that head them in settings.py."""
    sections: dict[str, Fields] = {}
    heading = ""
    for line in _HEADING_OR_FIELD.finditer(inspect.getsource(Settings)):
        name = line["field"]
        if line["heading"]:
            heading = line["heading"]
            sections[heading] = {}
        elif name in Settings.model_fields and name != "providers":
            sections[heading][name] = Settings.model_fields[name]
    return sections


def _setting_line(name: str, field: FieldInfo) -> str:
    variable = name.upper()
    default = _default(field)
    if default:
        variable += f"={default}"
    return f"- `{variable}`: {_meaning(field)}"


def _default(field: FieldInfo) -> str:
    """Return a setting's default as it would be typed in .env."""
    value = field.default
    if value is None:
        return ""
    if isinstance(value, tuple):
        return ",".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def _meaning(field: FieldInfo) -> str:
    """Return a setting's description, and its choices if it has a list of them."""
    choices = _choices(field.annotation)
    if choices:
        return f"{field.description} From: {', '.join(choices)}."
    return str(field.description)


def _choices(annotation: Any) -> list[str]:
    """Return the values of each Literal in a type, at any depth."""
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    choices = []
    for inner in get_args(annotation):
        choices += _choices(inner)
    return choices


# Commands


def commands_page() -> str:
    """Return the page of commands. A flag that several commands have is described only the first time."""
    paragraphs = [f"{STAMP}\n# Commands", _COMMANDS_INTRODUCTION]
    described: set[str] = set()
    for name, parser in _commands().items():
        _help_flag, *actions = parser._actions
        positionals = [_placeholder(action) for action in actions if not action.option_strings]
        flags = [action for action in actions if action.option_strings]
        usage = " ".join([name, *positionals])
        summary = str(parser.description)
        paragraphs += [f"## `{usage}`", f"{summary[0].upper()}{summary[1:]}."]
        if flags:
            paragraphs.append(_flag_list(flags, described))
        described.update(_flag_line(flag) for flag in flags)
    return "\n\n".join(paragraphs)


def _commands() -> dict[str, argparse.ArgumentParser]:
    for action in build_parser()._actions:
        if isinstance(action, argparse._SubParsersAction):
            return action.choices
    raise LookupError("The parser has no commands.")


def _flag_list(flags: list[argparse.Action], described: set[str]) -> str:
    """Return a line for each flag. Those whose line is among the `described` are only named."""
    lines = []
    repeated = []
    for flag in flags:
        line = _flag_line(flag)
        if line in described:
            repeated.append(f"`{flag.option_strings[0]}`")
        else:
            lines.append(line)
    if repeated:
        lines.append(f"- As above: {', '.join(repeated)}")
    return "\n".join(lines)


def _flag_line(flag: argparse.Action) -> str:
    usage = flag.option_strings[0]
    if flag.nargs != 0:
        usage += f" {_placeholder(flag)}"
    return f"- `{usage}`: {flag.help}"


def _placeholder(action: argparse.Action) -> str:
    """Return what stands for an argument's value, such as `DIR` or `green|purple`."""
    if action.choices:
        return "|".join(action.choices)
    return str(action.metavar or action.dest.upper())


PAGES = {
    "docs/reference/settings.md": settings_page,
    "docs/reference/commands.md": commands_page,
    ".env.example": env_example,
}

if __name__ == "__main__":
    for path, make_page in PAGES.items():
        (ROOT / path).write_text(make_page() + "\n", encoding="utf-8")
