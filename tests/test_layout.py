"""import-linter checks the packages. It cannot see single modules, so those are checked here."""

import ast
import graphlib
import subprocess
import sys
import tomllib
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]
OURS = {path.stem for path in ROOT.glob("*.py")} | {path.parent.name for path in ROOT.glob("*/__init__.py")}


@pytest.mark.parametrize(
    ("module", "allowed"),
    [
        ("settings", {"redaction"}),
        ("redaction", set()),
        ("gaia_client", {"settings", "common", "machine"}),
        ("common", set()),
        ("start", {"machine"}),
    ],
)
def test_the_bottom_layer_imports_nothing_above_it(module, allowed):
    imported = set()
    for node in ast.walk(ast.parse((ROOT / f"{module}.py").read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = (
                [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
            )
            imported |= {name.split(".")[0] for name in names}
    assert imported & (OURS | {"gradio"}) <= allowed


def test_the_wheel_and_the_image_take_every_package_and_the_skills():
    packages = {path.parent.name for path in ROOT.glob("*/__init__.py")} | {"skills"}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert packages <= set(project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"])
    assert {f"!{name}" for name in packages} <= set((ROOT / ".dockerignore").read_text().split())


def test_no_import_cycle_even_inside_functions():
    graph = grimp.build_graph(
        *(path.parent.name for path in ROOT.glob("*/__init__.py")),
        cache_dir=None,
        exclude_type_checking_imports=True,
    )
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 100


def test_each_command_loads_with_nothing_of_ours_loaded_before():
    """The graph above misses a cycle through a package's `__init__`, which fails in one order only."""
    script = f"""
import importlib, sys
for name in {[f"cli.{path.stem}" for path in ROOT.glob("cli/[a-z]*.py") if path.stem != "page"]}:
    for loaded in [module for module in sys.modules if module.partition(".")[0] in {OURS}]:
        del sys.modules[loaded]
    importlib.import_module(name)
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)
