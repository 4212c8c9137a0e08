"""The facts about the fictional Varrow Isles. The website shows them, and the web questions ask for them.

All are drawn from one seeded generator, so a change in the order of the draws changes every later fact.
"""

from dataclasses import dataclass
from random import Random

_rng = Random("varrow-isles")
_NAMES = "Askray Brennay Caldsay Drummay Eskholm Fulmay Gannsay Hestray Isker Jurnay"
_LIGHTS = "Blackstack Cormorant Dogtooth Farthing Greyhorn Kettle Longskerry Needle Saltpan Tinker"
_BUILDERS = ["Maren Oskeld", "Tobin Harrowgate", "Ilse Vantorre", "Corwin Aldermoss"]


@dataclass(frozen=True)
class Island:
    name: str
    population: int
    earlier_population: int


@dataclass(frozen=True)
class Engineer:
    name: str
    born: int
    birthplace: Island


@dataclass(frozen=True)
class Lighthouse:
    name: str
    island: Island
    first_lit: int
    height: int
    engineer: Engineer


@dataclass(frozen=True)
class Wreck:
    ship: str
    year: int
    island: Island
    rescued: int


def _draw_islands() -> list[Island]:
    islands = []
    for name in _NAMES.split():
        population, earlier_population = _rng.sample(range(140, 4000), 2)
        islands.append(Island(name, population, earlier_population))
    return islands


def _draw_engineers() -> list[Engineer]:
    birthplaces = _rng.sample(ISLANDS, len(_BUILDERS))
    engineers = []
    for name, birthplace in zip(_BUILDERS, birthplaces, strict=True):
        born = _rng.randint(1790, 1820)
        engineers.append(Engineer(name, born, birthplace))
    return engineers


def _draw_lighthouses() -> dict[str, Lighthouse]:
    """Return one lighthouse for each island, by its short name. No two are equally high."""
    names = _LIGHTS.split()
    islands = _rng.sample(ISLANDS, len(names))
    heights = _rng.sample(range(14, 52), len(names))
    engineers = _rng.sample(ENGINEERS, len(names), counts=[3, 3, 2, 2])
    lighthouses = {}
    for name, island, height, engineer in zip(names, islands, heights, engineers, strict=True):
        first_lit = _rng.randint(1845, 1880)
        lighthouses[name] = Lighthouse(f"{name} Light", island, first_lit, height, engineer)
    return lighthouses


def _draw_wrecks() -> list[Wreck]:
    wrecks = []
    for adjective in ("Amber", "Bold", "Fair", "Merry", "Silver", "Swift"):
        for noun in ("Heron", "Lantern", "Otter", "Thistle", "Venture"):
            year = _rng.randint(1801, 1899)
            island = _rng.choice(ISLANDS)
            rescued = _rng.randint(3, 60)
            wrecks.append(Wreck(f"{adjective} {noun}", year, island, rescued))
    return wrecks


def _draw_crossing_minutes() -> dict[tuple[str, str], int]:
    """The islands lie in a ring. From each, one ferry goes to the next, and one to the third along."""
    minutes = {}
    for position, start in enumerate(ISLANDS):
        for distance in (1, 3):
            end = ISLANDS[(position + distance) % len(ISLANDS)]
            minutes[start.name, end.name] = 5 * _rng.randint(3 * distance, 9 * distance)
    return minutes


def _draw_rainfall_mm() -> dict[tuple[str, int], int]:
    rainfall = {}
    for island in ISLANDS:
        for month in range(1, 13):
            rainfall[island.name, month] = _rng.randint(30, 210)
    return rainfall


ISLANDS = _draw_islands()
ENGINEERS = _draw_engineers()
LIGHTHOUSES = _draw_lighthouses()
WRECKS = _draw_wrecks()
CROSSING_MINUTES = _draw_crossing_minutes()
RAINFALL_MM = _draw_rainfall_mm()
PASSENGERS = {island.name: _rng.randint(4000, 60_000) for island in ISLANDS}
CORRECTED_PASSENGERS = {"Eskholm": PASSENGERS["Eskholm"] + _rng.randint(500, 3000)}
