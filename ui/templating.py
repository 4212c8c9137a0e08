"""Makes the page's HTML from the Jinja files in templates/."""

import functools
import re
from pathlib import Path
from typing import Any

import jinja2

from harness.reports.formatting import counted
from harness.reports.html_report import highlighted

_HERE = Path(__file__).parent
_COMMAND = re.compile(r"(`[^`]+`|gaia-agent run --.*)")
"""What is to be typed: words in backticks, or a command that ends its line: gaia-agent run --fresh."""

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)
# Every template can call these.
_TEMPLATES.globals["counted"] = counted
_TEMPLATES.globals["split_at_commands"] = _COMMAND.split
_TEMPLATES.globals["highlighted"] = functools.lru_cache(maxsize=512)(highlighted)


def render(template: str, /, **values: Any) -> str:
    """Return the HTML of a file in templates/. All values are escaped, so no text becomes markup."""
    return _TEMPLATES.get_template(f"{template}.html").render(values)


def read_asset(name: str) -> str:
    """Return a script or a style sheet that lies beside this file."""
    return (_HERE / name).read_text(encoding="utf-8")
