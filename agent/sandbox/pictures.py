"""In the worker: makes `plt.show()` and `Image.show()` show the picture to the model, through `look`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent.sandbox.startup.sandbox_hooks import after_import

_MODES_THAT_PNG_LACKS = ("CMYK", "HSV", "YCbCr", "F")


def show_pictures_through(look: Callable[[str], str]) -> None:
    """Have `show` save the picture in the workspace, call `look` with its path, and print the result."""
    workspace = Path.cwd()

    def show(save: Callable[[Path], object]) -> None:
        path = _unused_path(workspace)
        save(path)
        print(f"{path.name}: {look(str(path))}")

    def show_figure(figure: Any, *_: Any, **__: Any) -> None:
        show(figure.savefig)

    def show_image(image: Any, *_: Any, **__: Any) -> None:
        if image.mode in _MODES_THAT_PNG_LACKS:
            image = image.convert("RGB")
        show(image.save)

    def change_pyplot(pyplot: Any) -> None:
        def show_figures(*_: Any, **__: Any) -> None:
            for number in pyplot.get_fignums():
                show_figure(pyplot.figure(number))
            pyplot.close("all")

        pyplot.show = show_figures
        pyplot.Figure.show = show_figure

    def change_pil(module: Any) -> None:
        module.Image.show = show_image

    after_import("matplotlib.pyplot", change_pyplot)
    after_import("PIL.Image", change_pil)


def _unused_path(folder: Path) -> Path:
    number = 1
    while (folder / f"shown{number}.png").exists():
        number += 1
    return folder / f"shown{number}.png"
