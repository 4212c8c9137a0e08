"""Works out what a Space needs in order to run the user's own agent: its files and its variables."""

import ast
import importlib.metadata
import re
from pathlib import Path

from redaction import hide_secrets
from settings import Settings, UserError


def own_agent(root: Path, settings: Settings) -> tuple[list[Path], dict[str, str]]:
    """Return the files that MY_AGENT, EXTERNAL_AGENT and MCP_CONFIG name, and those variables for a Space."""
    files, variables = [], {}
    for name in ("my_agent", "external_agent"):
        target = getattr(settings, name)
        place, ending, member = target.rpartition(".py")
        if ending and member[:1] in ("", ":"):
            file = _inside(root, Path(f"{place}.py"), name)
            target = file.relative_to(root).as_posix() + member
        else:  # a module, which may be installed rather than here
            file = root / f"{target.partition(':')[0].replace('.', '/')}.py"
        if target:
            variables[name.upper()] = target
        if target and file.is_file():
            _check_requirements(root, file)
            files += [file, *file.parent.glob("*.py")]
    if settings.mcp_config:
        from tools.mcp_servers import read_config

        files.append(_inside(root, settings.mcp_config, "mcp_config"))
        variables["MCP_CONFIG"] = files[-1].relative_to(root).as_posix()
        for server in read_config(files[-1]).values():  # so that the check for keys finds one written here
            written = server.env | server.headers
            hide_secrets({key: text for key, text in written.items() if "${" not in text})
            files += [root / word for word in server.args if word.endswith(".py") and not Path(word).anchor]
    return [file for file in files if file.resolve().is_relative_to(root.resolve())], variables


def _inside(root: Path, file: Path, setting: str) -> Path:
    if not (file.is_file() and file.resolve().is_relative_to(root.resolve())):
        raise UserError(f"{setting.upper()} names {file}, which is not a file in this folder. Move it here.")
    return root / file.resolve().relative_to(root.resolve())


def _check_requirements(root: Path, file: Path) -> None:
    """Raise UserError if the file imports an installed package that the Space would not install."""
    try:
        statements = ast.parse(file.read_bytes()).body
    except SyntaxError as error:
        raise UserError(f"{file.name} is not valid Python at line {error.lineno}: {error.msg}.") from None
    modules = [name.name for node in statements if isinstance(node, ast.Import) for name in node.names]
    modules += [node.module or "" for node in statements if isinstance(node, ast.ImportFrom)]
    requirements = (root / "requirements.txt").read_text("utf-8")
    listed = {"gaia-agent", *map(_package_name, re.findall(r"(?m)^[\w.-]+", requirements))}
    installed = importlib.metadata.packages_distributions()
    owners = [set(map(_package_name, installed.get(module.partition(".")[0], ()))) for module in modules]
    if missing := sorted({min(names, key=len) for names in owners if names and not names & listed}):
        raise UserError(f"{file.name} needs {', '.join(missing)}. Add that to requirements.txt.")


def _package_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
