"""Questions about pictures, sound and video."""

from random import Random

from harness.practice import write_media as write
from harness.practice.catalog import Problem, question

_SILENCE = 0  # as a pitch


@question(level=1, file="png")
def mooring_sign(rng: Random) -> Problem:
    berth = rng.randint(120, 980)
    length = rng.randint(11, 29)
    sign = [("Visitors' mooring",), (f"Berth {berth}",), (f"Boats up to {length} metres",)]
    return Problem(
        "What is the berth number on the sign in the attached picture? Answer in digits only.",
        berth,
        lambda: write.png(write.card(sign, (640, 320))),
    )


@question(level=2, file="png")
def red_tiles(rng: Random) -> Problem:
    floor = [rng.choices(["red", "blue", "gold"], k=8) for _ in range(6)]
    return Problem(
        "The attached picture shows a floor of 6 rows of 8 square tiles. How many of the tiles are red? "
        "Answer with a whole number.",
        sum(row.count("red") for row in floor),
        lambda: write.png(write.tiles(floor)),
    )


@question(level=2, file="wav")
def beep_count(rng: Random) -> Problem:
    beeps = rng.randint(9, 17)
    tones = []
    for _ in range(beeps):
        pause = rng.uniform(0.2, 0.6)
        tones += [(_SILENCE, pause), (880, 0.2), (_SILENCE, 0.1)]
    return Problem(
        "How many beeps are there in the attached recording? Answer with a whole number.",
        beeps,
        lambda: write.wav(tones),
    )


@question(level=3, file="wav")
def two_tone_number(rng: Random) -> Problem:
    number = rng.randint(2**9, 2**10 - 1)
    pitch_of_bit = {"0": 400, "1": 1200}
    tones = []
    for bit in f"{number:b}":
        tones += [(_SILENCE, 0.2), (pitch_of_bit[bit], 0.3)]
    return Problem(
        "The attached recording sends a binary number, most significant bit first: a high beep is 1 and a "
        "low beep is 0. What is the number in decimal? Answer in digits only.",
        number,
        lambda: write.wav(tones),
    )


@question(level=3, file="mp4")
def departure_board(rng: Random) -> Problem:
    gates = rng.sample(["North", "South"] * 3, 6)
    boats = [(gate, rng.randint(21, 98)) for gate in gates]
    boards = [
        [(f"Boat {n}",), (f"{gate} gate",), (f"{aboard} aboard",)]
        for n, (gate, aboard) in enumerate(boats, 1)
    ]
    return Problem(
        "The attached video shows a departure board for six boats in turn. How many people in all are "
        "aboard the boats at the North gate? Answer with a whole number.",
        sum(aboard for gate, aboard in boats if gate == "North"),
        lambda: write.mp4([write.card(board, (480, 320)) for board in boards], seconds_each=2),
    )
