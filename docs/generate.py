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


def groups() -> dict[str, list[str]]:
    """The settings' names, under the comments that head them in settings.py."""
    found: dict[str, list[str]] = {}
    for heading, name in re.findall(r"(?m)^    (?:# (.+)|(\w+): )", inspect.getsource(Settings)):
        if heading:
            names = found[heading] = []
        elif name != "providers" and not name.startswith("_"):
            names.append(name)
    return found


def default(field: FieldInfo) -> str:
    value = field.default
    if isinstance(value, tuple):
        return ",".join(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def meaning(field: FieldInfo) -> str:
    def choices(kind: Any) -> list[str]:
        return (
            [*get_args(kind)]
            if get_origin(kind) is Literal
            else [c for k in get_args(kind) for c in choices(k)]
        )

    values = choices(field.annotation)
    return f"{field.description} From: {', '.join(values)}." if values else f"{field.description}"


def settings_page() -> str:
    def section(title: str, fields: dict[str, FieldInfo]) -> str:
        lines = (f"- `{name.upper()}={default(field)}`: {meaning(field)}" for name, field in fields.items())
        return f"## {title}\n\n" + "\n".join(lines).replace("=`", "`")

    each = {f"<provider>_{name}": field for name, field in ProviderSettings.model_fields.items()}
    return "\n\n".join(
        [
            f"{STAMP}\n# Settings",
            "Each is shown with its default.\n"
            "Flags come first, then `--config`, the environment, and `.env` in the current folder. An empty\n"
            "value counts as unset, and lists take commas. `GEMINI_API_KEY` stands in for `GOOGLE_API_KEY`,\n"
            "`HF_TOKEN` for `HF_API_KEY`, and `AZURE_OPENAI_API_KEY`, `AZURE_OPENAI_ENDPOINT` and "
            "`AZURE_OPENAI_DEPLOYMENT` for Azure's key, address and model. "
            "[Models](models.md) lists the providers.",
            section("Each provider", each),
            *(
                section(title, {n: Settings.model_fields[n] for n in names})
                for title, names in groups().items()
            ),
        ]
    )


def commands_page() -> str:
    (commands,) = (
        action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction)
    )
    parts = [
        f"{STAMP}\n# Commands",
        "Each follows `gaia-agent`, and exits with 0 (done), 1 (failed or paused) or 2 (wrong usage).",
    ]
    described = set()
    for name, parser in commands.choices.items():
        usage, lines, repeated = [name], [], []
        for action in parser._actions[1:]:
            value = "|".join(action.choices) if action.choices else action.metavar or action.dest.upper()
            if not action.option_strings:
                usage.append(value)
                continue
            flag = action.option_strings[0]
            line = f"- `{flag}{'' if action.nargs == 0 else f' {value}'}`: {action.help}"
            if line in described:
                repeated.append(f"`{flag}`")
            else:
                lines.append(line)
                described.add(line)
        lines += [f"- As above: {', '.join(repeated)}"] if repeated else []
        summary = parser.description[0].upper() + parser.description[1:]
        parts += [f"## `{' '.join(usage)}`", f"{summary}.", *(["\n".join(lines)] if lines else [])]
    return "\n\n".join(parts)


def env_example() -> str:
    hosted = [provider for provider in catalogue.providers().values() if not provider.local]
    keys = "\n".join(f"{catalogue.key_setting(provider)}=" for provider in hosted)
    parts = [
        "# Copy this file to .env. One key is all the set-up; Google's and Groq's are free.\n"
        f"# HF_TOKEN also fetches the course's attachments.\n{keys}",
        "# Any other OpenAI-compatible endpoint:\n# OPENAI_BASE_URL=\n# OPENAI_MODEL=",
    ]
    for title, names in groups().items():
        fields = {name: Settings.model_fields[name] for name in names if name != "hf_token"}
        parts.append(
            f"## {title}\n"
            + "\n".join(f"# {meaning(f)}\n# {n.upper()}={default(f)}" for n, f in fields.items())
        )
    return "\n\n".join(parts)


PAGES = {"docs/settings.md": settings_page, "docs/commands.md": commands_page, ".env.example": env_example}

if __name__ == "__main__":
    for name, write in PAGES.items():
        (ROOT / name).write_text(write() + "\n", encoding="utf-8")
