"""Works out what a Space needs in order to run the user's own agent: its code, its data and its variables."""

import ast
import functools
import importlib.metadata
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from settings import Settings, UserError
from tools.files.text import decode

_PACKAGES = ("agent", "agentbeats", "cli", "harness", "machine", "tools", "ui")
_THIS_APP = (*_PACKAGES, "app", "common", "gaia_client", "redaction", "scoring", "settings", "start")
_DEFINES_A_TOOL = re.compile(rb"(?m)^@tool\b|^class \w+\(Tool\)")


@dataclass(frozen=True)
class Mentions:
    """The texts in one file that may be paths, and the folder besides the clone's where they may start."""

    folder: Path
    texts: set[str]


@dataclass
class OwnAgent:
    """What the user's agent, tools and MCP servers consist of."""

    variables: dict[str, str] = field(default_factory=dict)
    code: set[Path] = field(default_factory=set)
    mentions: list[Mentions] = field(default_factory=list)


def own_agent(root: Path, settings: Settings) -> OwnAgent:
    """Return what MY_AGENT, EXTERNAL_AGENT and MCP_CONFIG name, and what the tools under tools/ read."""
    own = OwnAgent()
    for setting in ("my_agent", "external_agent"):
        if getattr(settings, setting):
            _add_agent(own, root, setting, getattr(settings, setting))
    if settings.mcp_config:
        _add_servers(own, root, _inside(root, settings.mcp_config, "mcp_config"))
    for file in root.glob("tools/**/*.py"):
        if file != root / "tools/builtin.py" and _DEFINES_A_TOOL.search(file.read_bytes()):
            _add_program(own, root, file)
    return own


def _add_agent(own: OwnAgent, root: Path, setting: str, target: str) -> None:
    place, ending, member = target.rpartition(".py")
    if ending and member[:1] in ("", ":"):
        file = _inside(root, Path(f"{place}.py"), setting)
        target = file.relative_to(root).as_posix() + member
        files = [file]
    else:  # a module, which may be installed rather than here
        files = _files_of_module(root, target.partition(":")[0])
    own.variables[setting.upper()] = target
    for file in files:
        own.code.update(file.parent.glob("*.py"))
        for module in _add_program(own, root, file):
            _check_requirements(root, module)


def _add_servers(own: OwnAgent, root: Path, config: Path) -> None:
    from tools.support.mcp_servers import read_config

    own.code.add(config)
    own.variables["MCP_CONFIG"] = config.relative_to(root).as_posix()
    for server in read_config(config).values():
        folder = root / (server.cwd or "")
        arguments = {argument.rpartition("=")[2] for argument in server.args}
        own.mentions.append(Mentions(folder, {server.command, *arguments, *server.env.values()}))
        for argument in arguments:
            script = folder / argument
            if argument.endswith(".py") and script.is_file() and script.resolve().is_relative_to(root):
                _add_program(own, root, script.resolve())


def _add_program(own: OwnAgent, root: Path, file: Path) -> list[Path]:
    """Add a Python file, and the user's modules that it imports however indirectly. Return all of them."""
    modules = [file]
    for module in modules:  # the list grows as imports are found
        tree = _parse(module)
        own.mentions.append(Mentions(module.parent, set(_texts(tree))))
        for imported in _own_imports(tree, module, [file.parent, root]):
            is_this_apps = imported.relative_to(root).parts[0].removesuffix(".py") in _THIS_APP
            if imported not in modules and not is_this_apps:
                modules.append(imported)
    own.code.update(modules)
    return modules


def _own_imports(tree: ast.Module, module: Path, search_path: list[Path]) -> Iterator[Path]:
    """Yield the files in these folders that a module's imports would load."""
    for node in ast.walk(tree):
        folders = search_path
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            if node.level:
                package = module.parents[: node.level][-1]
                folders = [package] if package.is_relative_to(search_path[-1]) else []
        else:
            continue
        for folder in folders:
            for name in names:
                yield from _files_of_module(folder, name)


def _files_of_module(folder: Path, name: str) -> list[Path]:
    """Return the files in a folder that importing `a.b.c` loads: its own, and its packages'."""
    files = []
    for part in name.split("."):
        files += [folder / f"{part}.py", folder / part / "__init__.py"]
        folder = folder / part
    return [file for file in files if file.is_file()]


def _texts(node: ast.AST) -> Iterator[str]:
    """Yield the strings in code that may be paths. In an f-string, `*` stands for each value."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif isinstance(node, ast.JoinedStr):
        parts = [str(part.value) if isinstance(part, ast.Constant) else "*" for part in node.values]
        yield "".join(parts).removeprefix("*/")
    else:
        for child in _parts_that_may_hold_paths(node):
            yield from _texts(child)


def _parts_that_may_hold_paths(node: ast.AST) -> list[ast.AST]:
    """Return a node's children, but not a dict's key: `reply["data"]` does not name the folder data/."""
    if isinstance(node, ast.Subscript):
        return [node.value]
    if isinstance(node, ast.Dict):
        return list(node.values)
    if isinstance(node, ast.Compare):
        return []
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "get":
        return [node.func, *node.args[1:]]
    return list(ast.iter_child_nodes(node))


def _inside(root: Path, file: Path, setting: str) -> Path:
    if not (file.is_file() and file.resolve().is_relative_to(root)):
        raise UserError(f"{setting.upper()} names {file}, which is not a file in this folder. Move it here.")
    return file.resolve()


def _parse(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise UserError(f"{file.name} is not valid Python at line {error.lineno}: {error.msg}.") from None
    except ValueError:  # Python 3.11 raises this for the zeros in UTF-16
        raise UserError(f"{file.name} is not valid Python. Save it again as UTF-8.") from None


def _check_requirements(root: Path, file: Path) -> None:
    """Raise UserError if the file imports an installed package that the Space would not install."""
    statements = _parse(file).body
    modules = [name.name for node in statements if isinstance(node, ast.Import) for name in node.names]
    modules += [
        node.module or "" for node in statements if isinstance(node, ast.ImportFrom) and not node.level
    ]
    requirements, _ = decode((root / "requirements.txt").read_bytes())
    listed = {"gaia-agent", *map(_package_name, re.findall(r"(?m)^[\w.-]+", requirements))}
    missing = set()
    for module in modules:
        owners = set(map(_package_name, _installed().get(module.partition(".")[0], ())))
        is_beside = _files_of_module(file.parent, module) or _files_of_module(root, module)
        if owners and not owners & listed and not is_beside:
            missing.add(min(owners, key=len))
    if missing:
        raise UserError(f"{file.name} needs {', '.join(sorted(missing))}. Add that to requirements.txt.")


@functools.cache
def _installed() -> Mapping[str, list[str]]:
    """Return the installed packages, by the module that they provide. Finding them takes about a second."""
    return importlib.metadata.packages_distributions()


def _package_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
