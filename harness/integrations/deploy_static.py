"""Turns an upload into a static Space, which shows the code and runs nothing."""

import html
import re

import yaml

from settings import UserError

_FRONT_MATTER = re.compile(r"---\n(.*?\n)---\n", re.DOTALL)
_KEPT_FIELDS = ("title", "emoji", "colorFrom", "colorTo", "license", "short_description", "pinned", "tags")
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{name}</title>
<body style="font-family: system-ui, sans-serif; max-width: 40rem; margin: 3rem auto; padding: 0 1rem">
<h1>{name}</h1>
<p>This Space holds the code of an agent for the Hugging Face Agents Course. The agent does not run here.</p>
<p><a href="{link}" target="_blank" rel="noopener">Read the code</a>, or clone it and run
<code>python start.py</code>.</p>
</body>
</html>
"""


def as_static(files: dict[str, bytes], space_id: str, code_link: str) -> dict[str, bytes]:
    """Return the files with a page that links to the code, and a README that tells the Hub to show it."""
    page = _PAGE.format(name=html.escape(space_id), link=html.escape(code_link))
    readme = _static_readme(files["README.md"].decode())
    return {"index.html": page.encode(), **files, "README.md": readme.encode()}


def _static_readme(readme: str) -> str:
    """Replace Gradio's settings in the README's front matter, which is where the Hub reads a Space's kind."""
    fields = {}
    match = _FRONT_MATTER.match(readme)
    if match:
        try:
            given = yaml.safe_load(match[1]).items()
        except (yaml.YAMLError, AttributeError):
            raise UserError("The lines between --- at the top of README.md are not valid YAML.") from None
        fields = {name: value for name, value in given if name in _KEPT_FIELDS}
        readme = readme[match.end() :]
    fields |= {"sdk": "static", "app_file": "index.html"}
    return f"---\n{yaml.safe_dump(fields, allow_unicode=True, sort_keys=False)}---\n{readme}"
