"""Find where a board or a grid lies in a picture, by its evenly spaced lines. Runs in the worker.

Each function looks for upright lines. For level ones, it is given the picture turned on its side.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tools.media.zoom import PictureRegion

_SEARCHED_SIDE = 800  # in pixels; a larger picture is scaled down
_EDGE_CONTRAST = 14  # of 255
_EDGE_WIDTH_PIXELS = 4
_SHORTEST_LINE_PIXELS = 7  # a shorter edge belongs to a letter or a piece
_SMALLEST_CELL_PIXELS = 8
_FAINTEST_LINE = 0.1  # the share of the picture that a line must cross
_FAINTEST_BESIDE_STRONGEST = 0.25
_WHOLE_LINE = 0.6  # the share of the grid that its lines must cross
_PREFERENCE_FOR_SIZE = 0.25  # so that 4 by 4 on a chessboard is all of it, and not a corner

# Any picture can have a few lines by chance. So a grid of few cells needs a border, and must be large.
_MANY_CELLS = 4
_SMALLEST_AREA = 0.06
_SMALLEST_AREA_OF_FEW_CELLS = 0.4

Edges = NDArray[np.bool_]
Lines = NDArray[np.intp]


def find_grid(image: Image.Image, rows: int, columns: int, near: PictureRegion) -> PictureRegion | None:
    """Return the region in or about `near` that lines divide into so many equal cells, or None."""
    searched = _with_half_a_cell_more(near, rows, columns)
    width, height = image.size
    part = image.crop(
        (searched.left * width, searched.top * height, searched.right * width, searched.bottom * height)
    )
    part.thumbnail((_SEARCHED_SIDE, _SEARCHED_SIDE), Image.Resampling.BOX)
    if min(part.size) < _SMALLEST_CELL_PIXELS:
        return None
    pixels = np.asarray(part)
    upright = _edges(pixels)
    level = _edges(pixels.swapaxes(0, 1))
    xs = np.linspace(searched.left, searched.right, part.width + 1)
    ys = np.linspace(searched.top, searched.bottom, part.height + 1)

    across = _best_lines(upright, columns, ends=[_nearest(xs, near.left), _nearest(xs, near.right)])
    down = _best_lines(level, rows, ends=[_nearest(ys, near.top), _nearest(ys, near.bottom)])
    if across is None or down is None:
        return None
    if not _is_grid(upright[down[0] : down[-1]], across) or not _is_grid(level[across[0] : across[-1]], down):
        return None

    smallest_area = _SMALLEST_AREA
    if min(rows, columns) < _MANY_CELLS:
        smallest_area = _SMALLEST_AREA_OF_FEW_CELLS
    if np.ptp(across) * np.ptp(down) < smallest_area * part.width * part.height:
        return None
    return PictureRegion(xs[across[0]], ys[down[0]], xs[across[-1]], ys[down[-1]])


def _with_half_a_cell_more(region: PictureRegion, rows: int, columns: int) -> PictureRegion:
    """A model's box is a guess, and may cut into the outer cells."""
    across = (region.right - region.left) / columns / 2
    down = (region.bottom - region.top) / rows / 2
    return PictureRegion(
        max(region.left - across, 0),
        max(region.top - down, 0),
        min(region.right + across, 1),
        min(region.bottom + down, 1),
    )


def _nearest(positions: NDArray[np.float64], position: float) -> int:
    return int(np.abs(positions - position).argmin())


def _edges(pixels: NDArray[np.uint8]) -> Edges:
    """Return, in each row, which boundaries between pixels are part of an upright edge."""
    sideways = _EDGE_WIDTH_PIXELS // 2
    padded = np.pad(pixels, ((0, _SHORTEST_LINE_PIXELS - 1), (sideways, sideways), (0, 0)), mode="edge")
    around = [padded[:, offset : offset + pixels.shape[1] + 1] for offset in range(_EDGE_WIDTH_PIXELS)]
    contrast = np.maximum.reduce(around) - np.minimum.reduce(around)
    is_edge = contrast.max(axis=2) > _EDGE_CONTRAST
    runs = np.lib.stride_tricks.sliding_window_view(is_edge, _SHORTEST_LINE_PIXELS, axis=0)
    return np.asarray(runs.all(axis=2))


def _best_lines(edges: Edges, cell_count: int, ends: list[int]) -> Lines | None:
    """Return the positions of the strongest evenly spaced lines around so many cells, or None.

    The `ends` count as faint lines, as a grid that fills the picture has no outer ones.
    """
    if cell_count == 1:
        return np.array(ends)
    strengths = np.convolve(edges.mean(axis=0), [0.25, 0.5, 0.25], mode="same")  # a line peaks at its middle
    strengths = np.maximum(strengths - np.median(strengths), 0)
    faintest = max(_FAINTEST_LINE, strengths.max() * _FAINTEST_BESIDE_STRONGEST)
    strengths[ends] = np.maximum(strengths[ends], faintest)
    must_be_seen = slice(None)
    if cell_count >= _MANY_CELLS:
        must_be_seen = slice(1, -1)

    best = None
    best_score = 0.0
    for size in range(cell_count * _SMALLEST_CELL_PIXELS, len(strengths)):
        offsets = np.linspace(0, size, cell_count + 1).round().astype(np.intp)
        candidates = np.arange(len(strengths) - size)[:, np.newaxis] + offsets  # a row for each start
        seen = strengths[candidates]
        is_whole = seen[:, must_be_seen].min(axis=1) >= faintest
        scores = seen.sum(axis=1) * is_whole * size**_PREFERENCE_FOR_SIZE
        if scores.max() > best_score:
            best_score = scores.max()
            best = candidates[scores.argmax()]
    return best


def _is_grid(edges: Edges, lines: Lines) -> bool:
    """Return whether the inner lines cross these rows, stand out from the cells, and are all there are."""
    inner = lines[1:-1]
    if not inner.size:
        return True
    shares = edges.mean(axis=0)
    on_lines = shares[inner].mean()
    in_cells = np.median(shares[lines[0] : lines[-1]])
    if on_lines < _WHOLE_LINE or in_cells > on_lines / 2:
        return False
    cell_width = lines[1] - lines[0]
    one_further = [lines[0] - cell_width, lines[-1] + cell_width]
    return not any(0 <= line < len(shares) and shares[line] >= _WHOLE_LINE for line in one_further)
