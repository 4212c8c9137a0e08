"""In the worker: makes `plt.show()` and `Image.show()` show the picture to the model, through `look`."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agent.sandbox.startup.sandbox_hooks import after_import


def show_pictures_through(look: Callable[[str], str]) -> None:
    workspace = Path.cwd()

    def show(save: Callable[[Path], object]) -> None:
        paths = (workspace / f"shown{number}.png" for number in itertools.count(1))
        save(path := next(path for path in paths if not path.exists()))
        print(f"{path.name}: {look(str(path))}")

    def change_pyplot(pyplot: Any) -> None:
        def show_figures(*_: Any, **__: Any) -> None:
            for number in pyplot.get_fignums():
                show(pyplot.figure(number).savefig)
            pyplot.close("all")

        pyplot.show = show_figures
        pyplot.Figure.show = lambda figure, *_, **__: show(figure.savefig)

    def change_pil(module: Any) -> None:
        def show_image(image: Any, *_: Any, **__: Any) -> None:
            show((image.convert("RGB") if image.mode in ("CMYK", "HSV", "YCbCr", "F") else image).save)

        module.Image.show = show_image

    after_import("matplotlib.pyplot", change_pyplot)
    after_import("PIL.Image", change_pil)
