"""Questions about plain text, structured data, code and archives."""

import json
import math
from collections import Counter
from random import Random

from harness.practice import write_documents as write
from harness.practice.catalog import Problem, distinct_numbers, question

GOODS = ["rope", "canvas", "tar", "nails", "paint", "varnish", "twine", "wax"]


@question(level=1, file="txt")
def shed_note(rng: Random) -> Problem:
    gate, shed, office = rng.sample(range(1000, 10_000), 3)
    note = [f"The gate code is {gate}.", f"The shed code is {shed}.", f"The office code is {office}."]
    return Problem(
        "According to the attached note, what is the shed code? Answer in digits only.",
        shed,
        lambda: write.lines(note),
    )


@question(level=1, file="json")
def tallest_tree(rng: Random) -> Problem:
    heights = distinct_numbers(rng, ["alder", "birch", "larch", "rowan", "willow"], 8, 40)
    trees = [{"name": name, "height_m": height} for name, height in heights.items()]
    return Problem(
        "Which tree in the attached JSON file is the tallest? Answer with its name only.",
        max(heights, key=lambda name: heights[name]),
        lambda: json.dumps(trees, indent=2).encode(),
    )


@question(level=1, file="py")
def script_output(rng: Random) -> Problem:
    factor = rng.randint(3, 9)
    rounds = rng.randint(20, 40)
    script = ["value = 1", f"for step in range({rounds}):", f"    value = (value * {factor} + step) % 1009"]
    # The loop's closed form, so that the answer does not come from a copy of the script.
    value = factor**rounds + sum(step * factor ** (rounds - 1 - step) for step in range(rounds))
    return Problem(
        "Which number does the attached Python script print? Answer in digits only.",
        value % 1009,
        lambda: write.lines([*script, "print(value)"]),
    )


@question(level=1, file="xml")
def late_parcels(rng: Random) -> Problem:
    states = rng.choices(["delivered", "late", "returned"], k=14)
    parcels = [f'  <parcel id="P{number:02}" status="{state}"/>' for number, state in enumerate(states, 1)]
    return Problem(
        "How many parcels in the attached XML file have the status late? Answer with a whole number.",
        states.count("late"),
        lambda: write.lines(['<?xml version="1.0"?>', "<parcels>", *parcels, "</parcels>"]),
    )


@question(level=2, file="txt")
def pump_log(rng: Random) -> Problem:
    faults: Counter[int] = Counter()
    log = []
    for minute in range(3000):
        pump = rng.randint(1, 9)
        [state] = rng.choices(["OK", "FAULT"], weights=[9, 1])
        log.append(f"{minute // 60:02}h{minute % 60:02} pump-{pump} {state}")
        if state == "FAULT":
            faults[pump] += 1
    return Problem(
        "In the attached log, how many more FAULT lines does the pump with the most faults have than the "
        "pump with the fewest? Answer with a whole number.",
        max(faults.values()) - min(faults.values()),
        lambda: write.lines(log),
    )


@question(level=2, file="jsonld")
def concert_town(rng: Random) -> Problem:
    towns = rng.sample(["Ashwick", "Brindle", "Corvale", "Dunmere", "Elsworth", "Farrow"], 6)
    halls = rng.sample(range(6), 6)
    prices = rng.sample(range(9, 60), 6)
    graph: list[dict[str, object]] = [
        {"@id": f"#hall{hall}", "@type": "Place", "address": {"addressLocality": town}}
        for hall, town in enumerate(towns)
    ]
    graph += [
        {"@type": "MusicEvent", "location": {"@id": f"#hall{hall}"}, "offers": {"price": price}}
        for hall, price in zip(halls, prices, strict=True)
    ]
    document = {"@context": {"@vocab": "https://schema.org/"}, "@graph": graph}
    cheapest_concert = prices.index(min(prices))
    return Problem(
        "In the attached JSON-LD file, in which town is the concert with the cheapest ticket held? "
        "Answer with the town's name only.",
        towns[halls[cheapest_concert]],
        lambda: json.dumps(document, indent=1).encode(),
    )


@question(level=2, file="ipynb")
def best_epoch(rng: Random) -> Problem:
    losses = rng.sample(range(200, 900), 12)
    printed = [f"epoch {epoch}: validation loss 0.{loss}\n" for epoch, loss in enumerate(losses, 1)]
    cell = {
        "cell_type": "code",
        "execution_count": 1,
        "metadata": {},
        "source": ["from lab import train\n", "train(epochs=12)"],
        "outputs": [{"output_type": "stream", "name": "stdout", "text": printed}],
    }
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    second_lowest = sorted(losses)[1]
    return Problem(
        "According to the saved output of the attached notebook, which epoch had the second lowest "
        "validation loss? Answer with the epoch's number only.",
        losses.index(second_lowest) + 1,
        lambda: json.dumps(notebook).encode(),
    )


@question(level=2, file="pdb")
def chain_span(rng: Random) -> Problem:
    records = ["HEADER    INVENTED PEPTIDE"]
    carbons = []
    for residue, name in enumerate(rng.choices(["ALA", "GLY", "LEU", "SER", "VAL"], k=9), 1):
        for offset, atom in enumerate(["N", "CA", "C"]):
            centre = (3.6 * residue + 1.2 * offset, 4, 7)
            x, y, z = (round(value + rng.uniform(-0.4, 0.4), 3) for value in centre)
            records.append(
                f"ATOM  {len(records):5}  {atom:<3} {name} A{residue:4}    {x:8.3f}{y:8.3f}{z:8.3f}"
                f"  1.00 20.00           {atom[0]}"
            )
            if atom == "CA":
                carbons.append((x, y, z))
    return Problem(
        "In the attached PDB file, how far is the alpha carbon of residue 2 from that of residue 8? "
        "Answer in ångströms with exactly two decimals and no unit.",
        f"{math.dist(carbons[1], carbons[7]):.2f}",
        lambda: write.lines([*records, "END"]),
    )


@question(level=3, file="zip")
def chandlery_orders(rng: Random) -> Problem:
    prices = {good: rng.randint(3, 40) for good in GOODS}
    orders = [(f"A{number:03}", rng.choice(GOODS), rng.randint(1, 12)) for number in range(1, 61)]
    cancelled = sorted(order for order, _, _ in rng.sample(orders, 4))

    def attach() -> bytes:
        members: dict[str, bytes | str] = {
            "orders.csv": write.delimited([("order", "item", "quantity"), *orders]),
            "office/prices.xlsx": write.xlsx({"Prices": [("Item", "Crowns each"), *prices.items()]}),
            "office/note.txt": f"These orders were cancelled: {', '.join(cancelled)}.\n",
        }
        return write.archive(members)

    return Problem(
        "The attached archive holds a shop's orders, its price list and a note. What is the total value of "
        "the orders that still stand? Answer in whole crowns, in digits only.",
        sum(prices[good] * quantity for order, good, quantity in orders if order not in cancelled),
        attach,
    )
