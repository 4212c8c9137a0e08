"""Questions about the practice website, whose pages the agent finds by searching."""

import math
from random import Random

from harness.practice import isles
from harness.practice.catalog import Problem, question
from harness.practice.isles import LIGHTHOUSES


@question(level=1)
def first_lit(rng: Random) -> Problem:
    return Problem(
        "Search the web: in which year was the lighthouse Kettle Light in the Varrow Isles first lit? "
        "Answer with the year only.",
        LIGHTHOUSES["Kettle"].first_lit,
    )


@question(level=2)
def engineer_birthplace(rng: Random) -> Problem:
    return Problem(
        "What was the population, at the 2021 census, of the island where the designer of Needle Light in "
        "the Varrow Isles was born? Answer in digits only.",
        LIGHTHOUSES["Needle"].engineer.birthplace.population,
    )


@question(level=2)
def wreck_rescue(rng: Random) -> Problem:
    wreck = rng.choice(isles.WRECKS)
    return Problem(
        f"According to the Varrow Harbour Chronicle, how many people were rescued from the {wreck.ship}? "
        "Answer with a whole number.",
        wreck.rescued,
    )


@question(level=2)
def tallest_tower(rng: Random) -> Problem:
    engineer = LIGHTHOUSES["Tinker"].engineer
    towers = [light for light in LIGHTHOUSES.values() if light.engineer == engineer]
    return Problem(
        f"On which of the Varrow Isles does the tallest lighthouse designed by {engineer.name} stand? "
        "Answer with the island's name only.",
        max(towers, key=lambda light: light.height).island.name,
    )


@question(level=3)
def summer_rain(rng: Random) -> Problem:
    island = LIGHTHOUSES["Saltpan"].island
    return Problem(
        "According to the open data of the Varrow Isles weather office, how many millimetres of rain fell "
        "from June to August 2021, inclusive, on the island where Saltpan Light stands? "
        "Answer in digits only.",
        sum(isles.RAINFALL_MM[island.name, month] for month in (6, 7, 8)),
    )


@question(level=3)
def ferry_passengers(rng: Random) -> Problem:
    return Problem(
        "How many passengers did Varrow Ferries land on all the islands together in 2021, according to its "
        "annual report and any correction to it? Answer in digits only.",
        sum((isles.PASSENGERS | isles.CORRECTED_PASSENGERS).values()),
    )


@question(level=3)
def wrecks_after_lighting(rng: Random) -> Problem:
    first_lit = {light.island: light.first_lit for light in LIGHTHOUSES.values()}
    return Problem(
        "How many ships in the Varrow Harbour Chronicle's register of shipwrecks were wrecked in a later "
        "year than the one in which the lighthouse of the island concerned was first lit? "
        "Answer with a whole number.",
        sum(wreck.year > first_lit[wreck.island] for wreck in isles.WRECKS),
    )


@question(level=3)
def quickest_crossing(rng: Random) -> Problem:
    best = {island.name: math.inf for island in isles.ISLANDS} | {"Askray": 0}
    for _ in isles.ISLANDS:
        for (one, other), minutes in isles.CROSSING_MINUTES.items():
            best[one] = min(best[one], best[other] + minutes)
            best[other] = min(best[other], best[one] + minutes)
    return Problem(
        "By the current Varrow Ferries timetable, what is the least total sailing time from Askray to "
        "Fulmay, not counting waits? Answer in minutes, in digits only.",
        int(best["Fulmay"]),
    )
