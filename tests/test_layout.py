"""import-linter checks the packages. It cannot see single modules, so those are checked here."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OURS = {path.stem for path in ROOT.glob("*.py")} | {path.parent.name for path in ROOT.glob("*/__init__.py")}


@pytest.mark.parametrize(
    ("module", "allowed"),
    [("settings", set()), ("gaia_client", {"settings"}), ("start", set())],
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
