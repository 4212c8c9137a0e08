"""Works out what a Space needs in order to run the user's own agent: its code, its data and its variables."""

import ast
import functools
import importlib.metadata
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agent.skills.finding import check_skills
from settings import Settings, UserError
from tools.files.text import decode

_PACKAGES = ("agent", "agentbeats", "cli", "harness", "machine", "scoring", "tools", "ui")
_THIS_APP = (*_PACKAGES, "app", "common", "gaia_client", "redaction", "settings", "start")
_DEFINES_A_TOOL = re.compile(rb"(?m)^@tool\b|^class \w+\(Tool\)")
_REQUIREMENT = re.compile(r"(?m)^[\w.-]+")  # a package's name, at the start of a line


@dataclass(frozen=True)
class Mentions:
    """The texts in one file that may be paths, and the folder besides the clone's where they may start."""

    folder: Path
    texts: set[str]


@dataclass
class OwnAgent:
    """What the user's agent, tools, skills and MCP servers consist of."""

    variables: dict[str, str] = field(default_factory=dict)
    """The settings that name them, as the Space must have them."""
    code: set[Path] = field(default_factory=set)
    """It includes each SKILL.md, which brings its folder along."""
    mentions: list[Mentions] = field(default_factory=list)

    def add(self, part: "OwnAgent") -> None:
        self.variables |= part.variables
        self.code |= part.code
        self.mentions += part.mentions


def own_agent(root: Path, settings: Settings) -> OwnAgent:
    """Return what the settings name, the skills under skills/, and what the tools under tools/ read."""
    agent = OwnAgent(code=set(check_skills(root / "skills")))
    if settings.skills_dir:
        agent.add(_skills(root, settings.skills_dir.expanduser().resolve()))
    if settings.my_agent:
        agent.add(_named_agent(root, "MY_AGENT", settings.my_agent))
    if settings.external_agent:
        agent.add(_named_agent(root, "EXTERNAL_AGENT", settings.external_agent))
    if settings.mcp_config:
        agent.add(_mcp_servers(root, settings.mcp_config))
    for file in root.glob("tools/**/*.py"):
        if file != root / "tools/builtin.py" and _DEFINES_A_TOOL.search(file.read_bytes()):
            agent.add(program(root, file))
    return agent


def _named_agent(root: Path, variable: str, target: str) -> OwnAgent:
    """Return the agent that a variable names as FILE.py, FILE.py:name or module:name."""
    stem, extension, member = target.rpartition(".py")
    if extension and (not member or member.startswith(":")):
        file = _inside(root, Path(f"{stem}.py"), variable)
        target = file.relative_to(root).as_posix() + member
        files = [file]
    else:  # a module, which may be installed rather than here
        module_name, _, _ = target.partition(":")
        files = _files_of_module(root, module_name)

    agent = OwnAgent(variables={variable: target})
    for file in files:
        agent.code.update(file.parent.glob("*.py"))
        its_code = program(root, file)
        for module in sorted(its_code.code):
            _check_requirements(root, module)
        agent.add(its_code)
    return agent


def _skills(root: Path, folder: Path) -> OwnAgent:
    """Return the skills of SKILLS_DIR."""
    main_files = []
    if folder.is_relative_to(root):
        main_files = check_skills(folder)
    if not main_files:
        raise UserError(f"SKILLS_DIR names {folder}, which is no folder of skills in here. Move it here.")
    return OwnAgent(variables={"SKILLS_DIR": folder.relative_to(root).as_posix()}, code=set(main_files))


def _mcp_servers(root: Path, config: Path) -> OwnAgent:
    """Return an MCP_CONFIG file, with the scripts and the other paths that its servers are started with."""
    from tools.support.mcp_servers import read_config

    config = _inside(root, config, "MCP_CONFIG")
    servers = OwnAgent(variables={"MCP_CONFIG": config.relative_to(root).as_posix()}, code={config})
    for server in read_config(config).values():
        folder = root / (server.cwd or "")
        arguments = {_without_option(argument) for argument in server.args}
        servers.mentions.append(Mentions(folder, {server.command, *arguments, *server.env.values()}))
        for argument in arguments:
            script = folder / argument
            if argument.endswith(".py") and script.is_file() and script.resolve().is_relative_to(root):
                servers.add(program(root, script.resolve()))
    return servers


def _without_option(argument: str) -> str:
    """Return `tides.db` for `--data=tides.db`."""
    _, _, value = argument.rpartition("=")
    return value


def program(root: Path, file: Path) -> OwnAgent:
    """Return a Python file, and the user's modules that it imports however indirectly."""
    modules = [file]
    mentions = []
    for module in modules:  # the list grows as imports are found
        tree = _parse(module)
        mentions.append(Mentions(module.parent, set(_texts(tree))))
        for imported in _imported_files(tree, module, file.parent, root):
            top_name = imported.relative_to(root).parts[0].removesuffix(".py")
            if imported not in modules and top_name not in _THIS_APP:
                modules.append(imported)
    return OwnAgent(code=set(modules), mentions=mentions)


def _imported_files(tree: ast.Module, module: Path, program_folder: Path, root: Path) -> Iterator[Path]:
    """Yield the files that a module's imports would load from its program's folder, or from the clone."""
    for node in ast.walk(tree):
        folders = [program_folder, root]
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
            if node.level:  # a relative import goes up one folder for each dot
                package = module.parents[: node.level][-1]
                if not package.is_relative_to(root):
                    continue
                folders = [package]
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


def _inside(root: Path, file: Path, variable: str) -> Path:
    """Return the real path of a file that a variable names. Raise UserError if it is not in the clone."""
    if not (file.is_file() and file.resolve().is_relative_to(root)):
        raise UserError(f"{variable} names {file}, which is not a file in this folder. Move it here.")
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
    requirements, _ = decode((root / "requirements.txt").read_bytes())
    required = {_package_name(name) for name in _REQUIREMENT.findall(requirements)}
    required.add("gaia-agent")
    missing = set()
    for module in _top_level_imports(_parse(file)):
        is_in_clone = _files_of_module(file.parent, module) or _files_of_module(root, module)
        packages = _packages_that_provide(module)
        if packages and packages.isdisjoint(required) and not is_in_clone:
            missing.add(min(packages, key=len))
    if missing:
        raise UserError(f"{file.name} needs {', '.join(sorted(missing))}. Add that to requirements.txt.")


def _top_level_imports(tree: ast.Module) -> list[str]:
    """Return the modules that a file always imports, by their full names."""
    modules = []
    for statement in tree.body:
        if isinstance(statement, ast.Import):
            modules += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and not statement.level:
            modules.append(statement.module or "")
    return modules


def _packages_that_provide(module: str) -> set[str]:
    top_module, _, _ = module.partition(".")
    return {_package_name(name) for name in _installed().get(top_module, ())}


@functools.cache
def _installed() -> Mapping[str, list[str]]:
    """Return the installed packages, by the module that they provide. Finding them takes about a second."""
    return importlib.metadata.packages_distributions()


def _package_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
