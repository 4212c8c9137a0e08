"""What the website says of the invented county of Tarn.

One seeded generator draws these and then the attachments, so a change in the order changes the answers.
"""

import itertools
from random import Random
from typing import NamedTuple

rng = Random("hard questions")


class Permit(NamedTuple):
    number: str
    town: str
    year: int
    area: int


class Order(NamedTuple):
    currency: str
    amount: int
    refunded: bool


class Meter(NamedTuple):
    town: str
    hundredths_of_kwh: int


class Runner(NamedTuple):
    team: str
    seconds: int
    penalty: int


class Mirror(NamedTuple):
    modified: int
    maps: int


TOWNS = "Alder Birch Cedar Damson Elder Fir Gorse Hazel Ivy Juniper Larch Maple Nettle Oak".split()  # noqa: SIM905
PERMITS = [
    Permit(f"P{number}", town=rng.choice(TOWNS[:3]), year=rng.randint(2015, 2022), area=rng.randint(40, 400))
    for number in range(400)
]
NOK_RATES = {"EUR": 11, "NOK": 1, "GBP": 13}
ORDERS = [
    Order(currency=rng.choice(list(NOK_RATES)), amount=rng.randint(10, 999), refunded=rng.random() < 0.2)
    for _ in range(230)
]
WELL_DEPTHS = [rng.randint(8, 140) for _ in range(150)]
METERS = [Meter(rng.choice(TOWNS[:4]), rng.randint(1000, 99_999)) for _ in range(500)]
RUNNERS = [Runner(town, rng.randint(2400, 4200), penalty=rng.choice([0, 0, 30, 120])) for town in TOWNS]
SPANS = {
    f"{first} {second} Bridge": rng.randint(30, 900) for first, second in itertools.product(TOWNS, TOWNS[:5])
}
MIRRORS = {
    town: Mirror(modified=rng.randint(1_600_000_000, 1_700_000_000), maps=rng.randint(100, 999))
    for town in TOWNS[:8]
}
POSTS = [1, *rng.sample(range(2, 400), 14)]
"""The numbers of the trail's posts, in the order in which it passes them."""
STAMPS = {post: rng.randint(1, 9) for post in POSTS[1:]}
BERTH_FEE = rng.randint(31, 79)
