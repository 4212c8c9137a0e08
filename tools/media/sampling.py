"""Choose the frames of a video that a model is shown, by where it changes. Runs in the worker."""

import itertools
import time
from typing import NamedTuple

import numpy as np

from tools.media import changes, streams
from tools.media.changes import BriefEvent, Pixels
from tools.media.zoom import PictureRegion

_INTERVAL_SECONDS = 0.25
_FINEST_INTERVAL_SECONDS = 0.04
_FEWEST_THUMBNAILS = 32  # so a short stretch is scanned more finely
_MOST_THUMBNAILS = 14_400  # an hour's, which take 100 MB
_SHORTEST_WITH_EVENTS_SECONDS = 8  # a shorter stretch is covered by its frames alone

_FRAMES_PER_PICTURE = 4
_FEWEST_FRAMES = 6
_MOST_FRAMES = 16
_MOST_SHOWN_ALONE = 2
_MOST_TIMES_LISTED = 30
_SMALLEST_CLOSE_UP = 0.3  # of the frame's side
_LARGEST_CLOSE_UP = 0.7
_CLOSE_UP_MARGIN = 2  # a close-up is this many times as wide as its event


class Shot(NamedTuple):
    """A frame to show."""

    seconds: float
    close_up: list[float] | None = None
    """The box to zoom in on."""
    is_alone: bool = False
    """It gets a picture to itself."""


class Sample(NamedTuple):
    about: str
    """What was found, for the model."""
    shots: list[Shot]


class _Scan(NamedTuple):
    thumbnails: Pixels
    start: float
    interval: float
    region: PictureRegion
    """The part of each frame that the thumbnails show."""

    def seconds(self, position: int) -> float:
        return round(self.start + position * self.interval, 2)


def sample(
    name: str, start: float, end: float, region: PictureRegion, most_pictures: int, time_limit: float
) -> Sample:
    """Return the frames from `start` to `end` that fit in so many pictures: brief events, and each scene."""
    scan = _scan(name, start, end, region, time_limit)
    scanned_until = min(scan.seconds(len(scan.thumbnails)), round(end, 2))
    events = []
    if scanned_until - start > _SHORTEST_WITH_EVENTS_SECONDS:
        events = changes.brief_events(scan.thumbnails, scan.interval)

    alone_count = min(len(events), most_pictures // 2, _MOST_SHOWN_ALONE)
    shared_count = (most_pictures - alone_count) * _FRAMES_PER_PICTURE
    count = alone_count + min(max(shared_count, _FEWEST_FRAMES), _MOST_FRAMES)

    shots = []
    shown_whole = []
    for number, event in enumerate(_distinct_events(scan, events, count // 2)):
        close_up = _close_up(event.region, region)
        shots.append(Shot(scan.seconds(event.clearest), close_up, is_alone=number < alone_count))
        if not close_up:
            shown_whole.append(event.clearest)
    count -= alone_count - sum(shot.is_alone for shot in shots)  # where all events are alike

    sentences = [f"Scanned from {start:g} to {scanned_until:g} s, and shown where it changes."]
    if end - scanned_until > scan.interval:
        share_left = (end - scanned_until) / (end - start)
        even_count = min(round(share_left * (count - len(shots))), count - len(shots) - 1)
        shots += _even_shots(scanned_until, end, even_count)
        sentences.append(
            f"The rest has only evenly spaced frames: scan it with seconds='{scanned_until:g}-{end:g}'."
        )

    stills = changes.stills(scan.thumbnails)
    for position in changes.typical_positions(scan.thumbnails, stills, count - len(shots), shown_whole):
        shots.append(Shot(scan.seconds(position)))
    sentences.append(_times_of_stills(scan, stills))
    if events:
        sentences.append(_times_of_events(scan, events))
    return Sample(" ".join(sentences), sorted(shots, key=lambda shot: shot.seconds))


def _scan(name: str, start: float, end: float, region: PictureRegion, time_limit: float) -> _Scan:
    """Return thumbnails from `start` on, as far towards `end` as time and memory allow."""
    deadline = time.monotonic() + time_limit
    interval = min(max((end - start) / _FEWEST_THUMBNAILS, _FINEST_INTERVAL_SECONDS), _INTERVAL_SECONDS)
    thumbnails = []
    for thumbnail in itertools.islice(
        streams.thumbnails(name, start, end, interval, region), _MOST_THUMBNAILS
    ):
        thumbnails.append(thumbnail)
        if time.monotonic() > deadline:
            break
    return _Scan(np.array(thumbnails), start, interval, region)


def _distinct_events(scan: _Scan, events: list[BriefEvent], count: int) -> list[BriefEvent]:
    """Return the most prominent events, and only one of those that look the same."""
    chosen: list[BriefEvent] = []
    for event in events:
        thumbnail = scan.thumbnails[event.clearest]
        if not any(changes.are_same(thumbnail, scan.thumbnails[other.clearest]) for other in chosen):
            chosen.append(event)
        if len(chosen) == count:
            break
    return chosen


def _close_up(event: PictureRegion, scanned: PictureRegion) -> list[float] | None:
    """Return a box of the frame around an event in its scanned part, or None if the event is large."""
    event_side = max(event.right - event.left, event.bottom - event.top)
    side = max(event_side * _CLOSE_UP_MARGIN, _SMALLEST_CLOSE_UP)
    if side > _LARGEST_CLOSE_UP:
        return None
    left = min(max((event.left + event.right - side) / 2, 0), 1 - side)
    top = min(max((event.top + event.bottom - side) / 2, 0), 1 - side)
    width = scanned.right - scanned.left
    height = scanned.bottom - scanned.top
    return [
        scanned.left + left * width,
        scanned.top + top * height,
        scanned.left + (left + side) * width,
        scanned.top + (top + side) * height,
    ]


def _even_shots(start: float, end: float, count: int) -> list[Shot]:
    return [Shot(round(start + (number + 0.5) * (end - start) / count, 2)) for number in range(count)]


def _times_of_stills(scan: _Scan, stills: list[changes.Still]) -> str:
    if len(stills) == 1:
        return "No change was found."
    if len(stills) > _MOST_TIMES_LISTED:
        return "It changes more often than the frames show."
    times = [f"{scan.seconds(still.first):g}" for still in stills[1:]]
    return f"It changes at {', '.join(times)} s."


def _times_of_events(scan: _Scan, events: list[BriefEvent]) -> str:
    listed = events[:_MOST_TIMES_LISTED]
    times = [f"{scan.seconds(event.first):g}-{scan.seconds(event.last + 1):g}" for event in sorted(listed)]
    sentence = f"Something seems to come and go at {', '.join(times)} s"
    if len(events) > len(listed):
        sentence += f", and at {len(events) - len(listed)} other times"
    return f"{sentence}."
