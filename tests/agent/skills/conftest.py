from pathlib import Path

import pytest

from tests.agent.sandbox.conftest import steps, without_landlock  # noqa: F401


@pytest.fixture
def write_skill():
    """`write_skill(folder)` makes a skill that has a script and a data file, and gives its folder."""

    def write(folder="mine/tides", height=7, description="Use for tide heights."):
        folder = Path(folder)
        files = {
            "SKILL.md": f"---\nname: {folder.name}\ndescription: {description}\n---\nCall tide.height().\n",
            "scripts/tide.py": (
                "from pathlib import Path\n"
                "def height(): return int((Path(__file__).parents[1] / 'assets/height.txt').read_text())\n"
                "if __name__ == '__main__': print('height', height())\n"
            ),
            "assets/height.txt": str(height),
        }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        return folder

    return write
