"""Questions about PDF, Word, PowerPoint, OpenDocument and HTML files."""

from random import Random

from harness.practice import write_documents as write
from harness.practice import write_media
from harness.practice.catalog import Problem, distinct_numbers, question

CLASSES = ["Bookbinding", "Calligraphy", "Joinery", "Pottery", "Printing", "Weaving"]


@question(level=1, file="docx")
def pottery_room(rng: Random) -> Problem:
    rooms = distinct_numbers(rng, CLASSES, 101, 330)
    table = [("Class", "Room"), *rooms.items()]
    return Problem(
        "According to the attached document, in which room is the Pottery class? "
        "Answer with the room's number only.",
        rooms["Pottery"],
        lambda: write.docx("Evening classes", ["All classes start at seven."], table),
    )


@question(level=1, file="pdf")
def ticket_seat(rng: Random) -> Problem:
    coach, seat, platform = rng.sample(range(2, 70), 3)
    ticket = [("Night train ticket",), (f"Platform: {platform}",), (f"Coach: {coach}",), (f"Seat: {seat}",)]
    return Problem(
        "What is the seat number on the attached ticket? Answer in digits only.",
        seat,
        lambda: write.pdf([ticket]),
    )


@question(level=1, file="html")
def cheapest_soup(rng: Random) -> Problem:
    prices = distinct_numbers(rng, ["Barley", "Leek", "Lentil", "Onion", "Pumpkin"], 4, 15)
    table = write.html_table([("Soup", "Price"), *prices.items()])
    return Problem(
        "Which soup on the attached menu is the cheapest? Answer with its one-word name.",
        min(prices, key=lambda name: prices[name]),
        lambda: write.html_page("Menu", table).encode(),
    )


@question(level=2, file="pdf")
def heavy_cargo(rng: Random) -> Problem:
    loads = [(f"L-{n:03}", rng.choice(["Timber", "Salt", "Wool"]), rng.randint(5, 95)) for n in range(1, 91)]
    header = [("Cargo register",), ("Load", "Goods", "Tonnes")]
    pages = [[*header, *loads[start : start + 30]] for start in (0, 30, 60)]
    return Problem(
        "In the attached register, how many loads of salt weigh more than 50 tonnes? "
        "Answer with a whole number.",
        sum(goods == "Salt" and tonnes > 50 for _, goods, tonnes in loads),
        lambda: write.pdf(pages),
    )


@question(level=2, file="pdf")
def scanned_delivery(rng: Random) -> Problem:
    names = ("Hinges", "Bolts", "Hooks", "Latches")
    items = [(name, rng.randint(12, 48), rng.randint(11, 39)) for name in names]
    rows = [("Delivery note",), ("Item", "Quantity", "Unit price"), *items]
    return Problem(
        "What is the total value of the goods on the attached scanned delivery note? Answer in digits only.",
        sum(quantity * price for _, quantity, price in items),
        lambda: write_media.scan(rows),
    )


@question(level=2, file="docx")
def revised_lease(rng: Random) -> Problem:
    old_rent, rent, fee = rng.sample(range(310, 690), 3)
    old_months = 12
    months = rng.randint(14, 30)
    clauses = [
        f"The lease of the boathouse runs for [-{old_months}-][+{months}+] months.",
        f"The rent is [-{old_rent}-][+{rent}+] crowns a month.",
        f"[+The tenant also pays a single cleaning fee of {fee} crowns.+]",
        "[-The tenant also pays a single key fee of 75 crowns.-]",
    ]
    return Problem(
        "With all tracked changes in the attached lease accepted, how many crowns does the tenant pay over "
        "the whole lease? Answer in digits only.",
        rent * months + fee,
        lambda: write.docx("Lease", clauses),
    )


@question(level=2, file="pptx")
def talk_length(rng: Random) -> Problem:
    talks = [(name, rng.choice(["Indoors", "Outdoors"]), rng.randint(4, 19)) for name in CLASSES]
    return Problem(
        "The speaker's notes in the attached presentation allow some minutes for each slide. How many "
        "minutes do they allow in all for the slides marked Outdoors? Answer with a whole number.",
        sum(minutes for _, place, minutes in talks if place == "Outdoors"),
        lambda: write.pptx((name, place, f"Allow {minutes} minutes.") for name, place, minutes in talks),
    )


@question(level=2, file="odt")
def oldest_source(rng: Random) -> Problem:
    years = distinct_numbers(rng, ["mill", "chapel", "forge", "school", "bridge"], 1710, 1900)
    paragraphs = [(f"The {name} was rebuilt in stone.", f"Parish ledger of {years[name]}.") for name in years]
    return Problem(
        "In the attached essay, which structure's footnote cites the oldest ledger? "
        "Answer with one word and no article.",
        min(years, key=lambda name: years[name]),
        lambda: write.odt("The village in stone", paragraphs),
    )
