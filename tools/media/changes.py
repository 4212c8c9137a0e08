"""Find the brief events and the distinct pictures in a video's thumbnails. Runs in the worker.

`thumbnails` is an array of small RGB pictures at even intervals, and a position is an index into it.
"""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tools.media.zoom import PictureRegion

Pixels = NDArray[np.uint8]
Marks = NDArray[np.bool_]

_CODEC_NOISE = 16  # two pixels are the same if no colour differs by more
_CLEAR_DIFFERENCE = 40
_EVENT_REACH_SECONDS = 2  # an event differs from what is this long before it, and this long after
_BLOCK_SECONDS = 10  # what is usual is judged from such a block of time and the two beside it
_USUAL_PERCENTILE = 75
_TIMES_THE_USUAL = 3
_RARE_COLOUR_FACTOR = 2
_COLOUR_LEVELS = 12  # each of red, green and blue
_COLOUR_STEP = 22
_LEAST_PROMINENCE = 2.0
_USUAL_IN_A_STILL = 0.5  # so there one pixel is enough
_CORE_SHARE = 0.7  # an event is fully on screen while it has this much of its greatest prominence
_MOST_EVENTS = 1000
_WEIGHT_OF_TIME = 4
_MOST_CANDIDATES = 200


class BriefEvent(NamedTuple):
    """Something that is on screen for up to about four seconds."""

    first: int
    last: int
    clearest: int
    prominence: float
    """How many times more changed than is usual around then, on average in its strongest second."""
    region: PictureRegion


class Still(NamedTuple):
    """Thumbnails in a row that are all the same."""

    first: int
    length: int

    @property
    def middle(self) -> int:
        return self.first + self.length // 2


def are_same(thumbnail: Pixels, other: Pixels) -> bool:
    """Return whether two thumbnails differ by no more than a codec's noise."""
    return bool(_difference(thumbnail, other).max() <= _CODEC_NOISE)


def stills(thumbnails: Pixels) -> list[Still]:
    """Cut the video wherever its picture has changed since the last cut."""
    cuts = [0]
    for position, thumbnail in enumerate(thumbnails):
        if not are_same(thumbnail, thumbnails[cuts[-1]]):
            cuts.append(position)
    return [Still(first, end - first) for first, end in itertools.pairwise([*cuts, len(thumbnails)])]


def typical_positions(thumbnails: Pixels, all_stills: list[Still], count: int, shown: list[int]) -> list[int]:
    """Return up to `count` positions that, with those `shown`, leave every moment close to a chosen one.

    Each turn takes the picture that most reduces how far all the others are from their nearest chosen one.
    """
    candidates, weights = _candidates(all_stills)
    pictures = thumbnails[candidates]
    distances = np.array([_distances(picture, pictures) for picture in pictures])
    time_apart = np.abs(np.subtract.outer(candidates, candidates)) / len(thumbnails)
    distances *= 1 + _WEIGHT_OF_TIME * time_apart  # this spreads the choice over the video

    nearest = np.full(len(candidates), distances.max() + 1)
    for position in shown:
        nearest = np.minimum(nearest, _distances(thumbnails[position], pictures))
    chosen: list[int] = []
    while len(chosen) < count and nearest.any():
        gains = np.maximum(nearest - distances, 0) @ weights
        gains[nearest == 0] = -1
        best = int(gains.argmax())
        chosen.append(candidates[best])
        nearest = np.minimum(nearest, distances[best])
    return chosen


def _candidates(all_stills: list[Still]) -> tuple[list[int], NDArray[np.float64]]:
    """Return the positions that are worth comparing, and how much of the video each one stands for."""
    weights = np.sqrt(
        [still.length for still in all_stills]
    )  # a long still counts more, but not in proportion
    if len(all_stills) <= _MOST_CANDIDATES:
        return [still.middle for still in all_stills], weights
    marks = (np.arange(_MOST_CANDIDATES) + 0.5) * weights.sum() / _MOST_CANDIDATES
    numbers, counts = np.unique(np.searchsorted(weights.cumsum(), marks), return_counts=True)
    return [all_stills[number].middle for number in numbers], counts.astype(float)


def _distances(thumbnail: Pixels, others: Pixels) -> NDArray[np.float64]:
    """Return how unlike each of the others it is, from 0 to 1. The root makes a small change count."""
    changed_shares = (_difference(thumbnail, others) > _CODEC_NOISE).mean(axis=(1, 2))
    distances: NDArray[np.float64] = np.sqrt(changed_shares)
    return distances


def brief_events(thumbnails: Pixels, interval: float) -> list[BriefEvent]:
    """Return what comes and goes, and stands out from the movement around it, the most prominent first."""
    reach = round(_EVENT_REACH_SECONDS / interval)
    block = round(_BLOCK_SECONDS / interval)
    fleeting = _fleeting(thumbnails, reach)

    # Three signs mark an event's pixels. Moving things, and the view of a moving camera, keep their colours.
    in_quiet_place = _beyond_usual(fleeting, block, _CODEC_NOISE)
    moves = fleeting > _CLEAR_DIFFERENCE
    new_among_moving = _in_new_colour(thumbnails, moves, reach, block)
    new_among_all = _in_new_colour(thumbnails, np.ones_like(moves), reach, block) & (fleeting > _CODEC_NOISE)
    found: list[BriefEvent] = []
    for sign in (in_quiet_place, new_among_moving, new_among_all):
        found += _events_by(sign, block, per_second=round(1 / interval))

    events: list[BriefEvent] = []
    for event in sorted(found, key=lambda event: -event.prominence)[:_MOST_EVENTS]:
        if not any(other.first <= event.clearest <= other.last for other in events):
            events.append(event)
    return events


def _events_by(sign: Marks, block: int, per_second: int) -> Iterator[BriefEvent]:
    """Yield each stretch in which a sign marks far more pixels than usual."""
    prominence = _prominence(sign.sum(axis=(1, 2)), block)
    for is_prominent, run in itertools.groupby(range(len(sign)), (prominence >= _LEAST_PROMINENCE).item):
        if not is_prominent:
            continue
        positions = list(run)
        values = prominence[positions]
        in_strongest_second = float(np.sort(values)[-per_second:].sum() / per_second)
        if in_strongest_second >= _LEAST_PROMINENCE:
            core = np.array(positions)[values >= values.max() * _CORE_SHARE]
            clearest = int(core[len(core) // 2])
            region = _region_of_most(sign[clearest])
            yield BriefEvent(positions[0], positions[-1], clearest, in_strongest_second, region)


def _fleeting(thumbnails: Pixels, reach: int) -> Pixels:
    """Return how far each pixel is from all that a cut or a fade could give, between before and after."""
    fleeting = np.zeros(thumbnails.shape[:3], np.uint8)
    for position, now in enumerate(thumbnails):
        before = thumbnails[max(position - reach, 0)]
        after = thumbnails[min(position + reach, len(thumbnails) - 1)]
        explained = np.clip(now, np.minimum(before, after), np.maximum(before, after))
        fleeting[position] = _difference(now, explained)
    return fleeting


def _in_new_colour(thumbnails: Pixels, among: Marks, reach: int, block: int) -> Marks:
    """Return the marked pixels whose colour is rare among those marked a while before and after."""
    colours = _colour_numbers(thumbnails)
    counts = np.zeros((len(colours), _COLOUR_LEVELS**3), np.uint16)
    for position, picture in enumerate(colours):
        counts[position] = np.bincount(picture[among[position]], minlength=_COLOUR_LEVELS**3)

    padded = np.pad(_with_similar_colours(counts), ((block, block), (0, 0)), mode="edge")
    in_new_colour = np.zeros_like(among)
    for position, picture in enumerate(colours):
        around = padded[position : position + 2 * block + 1]
        before = around[: block - reach + 1].max(axis=0)
        after = around[block + reach :].max(axis=0)
        is_new = counts[position] > _RARE_COLOUR_FACTOR * np.maximum(before, after)
        in_new_colour[position] = among[position] & is_new[picture]
    return in_new_colour


def _colour_numbers(thumbnails: Pixels) -> NDArray[np.uint16]:
    numbers = np.zeros(thumbnails.shape[:3], np.uint16)
    for levels in np.moveaxis(thumbnails, -1, 0):
        numbers *= _COLOUR_LEVELS
        numbers += levels // _COLOUR_STEP
    return numbers


def _with_similar_colours(counts: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """Add to each colour's count those of its neighbours, so that a slightly brighter one is not new."""
    cube = counts.reshape(-1, _COLOUR_LEVELS, _COLOUR_LEVELS, _COLOUR_LEVELS)
    for _ in ("red", "green", "blue"):
        spread = cube.copy()
        spread[:, 1:] += cube[:, :-1]
        spread[:, :-1] += cube[:, 1:]
        cube = np.moveaxis(spread, 1, -1)  # the next one comes to the front
    return cube.reshape(counts.shape)


def _beyond_usual(values: NDArray[Any], block: int, noise: int) -> Marks:
    """Return which values are far greater than they usually are around that time."""
    is_beyond = np.zeros(values.shape, bool)
    for start in range(0, len(values), block):
        limit = _TIMES_THE_USUAL * _usual(values, start, block) + noise
        is_beyond[start : start + block] = values[start : start + block] > limit
    return is_beyond


def _prominence(counts: NDArray[np.intp], block: int) -> NDArray[np.float64]:
    """Return each count of pixels as a multiple of what is usual around that time."""
    prominence = np.zeros(len(counts))
    for start in range(0, len(counts), block):
        usual = _usual(counts, start, block) + _USUAL_IN_A_STILL
        prominence[start : start + block] = counts[start : start + block] / usual
    return prominence


def _usual(values: NDArray[Any], start: int, block: int) -> Any:
    around = values[max(start - block, 0) : start + 2 * block]
    rank = len(around) * _USUAL_PERCENTILE // 100
    return np.sort(around, axis=0, kind="stable")[rank].astype(float)


def _region_of_most(pixels: Marks) -> PictureRegion:
    """Return the region that holds the marked pixels, but for stray ones."""
    height, width = pixels.shape
    rows, columns = np.nonzero(pixels)
    top, bottom = np.percentile(rows, [10, 90], method="nearest").tolist()
    left, right = np.percentile(columns, [10, 90], method="nearest").tolist()
    return PictureRegion(left / width, top / height, (right + 1) / width, (bottom + 1) / height)


def _difference(pixels: Pixels, other: Pixels) -> Pixels:
    """Return, for each pixel, the greatest difference in red, green or blue."""
    by_colour = np.maximum(pixels, other) - np.minimum(pixels, other)
    greatest: Pixels = np.maximum(np.maximum(by_colour[..., 0], by_colour[..., 1]), by_colour[..., 2])
    return greatest
