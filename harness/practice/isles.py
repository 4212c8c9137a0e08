"""The facts about the fictional Varrow Isles. The website shows them, and the web questions ask for them."""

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


ISLANDS = [Island(name, *_rng.sample(range(140, 4000), 2)) for name in _NAMES.split()]
ENGINEERS = [
    Engineer(name, _rng.randint(1790, 1820), island)
    for name, island in zip(_BUILDERS, _rng.sample(ISLANDS, len(_BUILDERS)), strict=True)
]
LIGHTHOUSES = {
    name: Lighthouse(f"{name} Light", island, _rng.randint(1845, 1880), height, engineer)
    for name, island, height, engineer in zip(
        _LIGHTS.split(),
        _rng.sample(ISLANDS, 10),
        _rng.sample(range(14, 52), 10),
        _rng.sample(ENGINEERS, 10, counts=[3, 3, 2, 2]),
        strict=True,
    )
}
WRECKS = [
    Wreck(f"{first} {second}", _rng.randint(1801, 1899), _rng.choice(ISLANDS), _rng.randint(3, 60))
    for first in ("Amber", "Bold", "Fair", "Merry", "Silver", "Swift")
    for second in ("Heron", "Lantern", "Otter", "Thistle", "Venture")
]
CROSSING_MINUTES = {
    (ISLANDS[start].name, ISLANDS[(start + hop) % 10].name): 5 * _rng.randint(3 * hop, 9 * hop)
    for start in range(10)
    for hop in (1, 3)
}
RAINFALL_MM = {(island.name, month): _rng.randint(30, 210) for island in ISLANDS for month in range(1, 13)}
PASSENGERS = {island.name: _rng.randint(4000, 60_000) for island in ISLANDS}
CORRECTED_PASSENGERS = {"Eskholm": PASSENGERS["Eskholm"] + _rng.randint(500, 3000)}
