"""Solves the questions from what the service sends, by other means than those that made them."""

import io
import json
import re
import sqlite3
import subprocess
import sys
import wave
import zipfile
from collections import Counter
from decimal import Decimal
from urllib.parse import urljoin

import av
import networkx
import numpy as np
import openpyxl
import pandas as pd
import pdfplumber
import pytest
import requests
from lxml import etree, html
from PIL import Image
from scipy import ndimage

from tools.media.ocr import image_text

SOLVERS = {}


def solves(function):
    SOLVERS["practice-" + function.__name__.replace("_", "-")] = function
    return function


class Task:
    def __init__(self, service, task_id):
        self.url, self.task_id = service.url, task_id
        [self.question] = [q["question"] for q in self.get("/questions").json() if q["task_id"] == task_id]
        self.numbers = [int(number) for number in re.findall(r"\d+", self.question)]

    def get(self, link, **query):
        reply = requests.get(urljoin(self.url, link), params=query)
        reply.raise_for_status()
        return reply

    @property
    def file(self):
        return io.BytesIO(self.get(f"/files/{self.task_id}").content)

    @property
    def text(self):
        return self.file.read().decode()

    def member(self, name):
        return etree.fromstring(zipfile.ZipFile(self.file).read(name))

    def search(self, query):
        """The page that the search engine puts first."""
        return self.get(self.get("/search", q=query, format="json").json()["results"][0]["url"]).text

    def follow(self, page, lead_in):
        return self.get(re.search(f'{lead_in} ?<a href="(.*?)"', page)[1])


def table(page):
    return pd.read_html(io.StringIO(page), index_col=0)[0]


def number_after(words, text):
    return int(re.search(rf"{words}\s*(\d[\d,]*)", text)[1].replace(",", ""))


def pdf_text(file):
    with pdfplumber.open(file) as pdf:
        return "\n".join(page.extract_text() for page in pdf.pages)


def beeps(file):
    """The pitch of each beep."""
    with wave.open(file) as sound:
        samples, rate = np.frombuffer(sound.readframes(sound.getnframes()), "<i2"), sound.getframerate()
    loud, _ = ndimage.label(ndimage.maximum_filter1d(samples, 200) > 1000)
    pieces = [samples[where] for where in ndimage.find_objects(loud)]
    return [np.abs(np.fft.rfft(piece, rate)).argmax() for piece in pieces]


@solves
def jam_jars(task):
    crates, jars, broken = task.numbers
    return sum([jars] * crates) - broken


@solves
def cheese_date(task):
    return (pd.Timestamp(*task.numbers[:3]) + pd.Timedelta(days=task.numbers[3])).date()


@solves
def three_bells(task):
    a, b, c = task.numbers
    pairs = sum(1440 // np.lcm(x, y) for x, y in ((a, b), (a, c), (b, c)))
    return pairs - 3 * (1440 // np.lcm.reduce([a, b, c]))


@solves
def shed_note(task):
    return number_after("shed code is", task.text)


@solves
def tallest_tree(task):
    return pd.read_json(task.file, typ="frame").set_index("name")["height_m"].idxmax()


@solves
def script_output(task):
    return int(subprocess.check_output([sys.executable, "-c", task.text]))


@solves
def late_parcels(task):
    return len(etree.parse(task.file).xpath("//parcel[@status='late']"))


@solves
def pump_log(task):
    counts = Counter(re.findall(r"(pump-\d) FAULT", task.text)).most_common()
    assert len(counts) == 9
    return counts[0][1] - counts[-1][1]


@solves
def concert_town(task):
    graph = json.load(task.file)["@graph"]
    _, hall = min((node["offers"]["price"], node["location"]["@id"]) for node in graph if "offers" in node)
    return next(node["address"]["addressLocality"] for node in graph if node.get("@id") == hall)


@solves
def best_epoch(task):
    return sorted(re.findall(r"epoch (\d+): validation loss ([\d.]+)", task.text), key=lambda m: m[1])[1][0]


@solves
def chain_span(task):
    carbons = {
        int(line[22:26]): np.array([float(line[start : start + 8]) for start in (30, 38, 46)])
        for line in task.text.splitlines()
        if line[12:16] == " CA "
    }
    return f"{np.linalg.norm(carbons[2] - carbons[8]):.2f}"


@solves
def chandlery_orders(task):
    packed = zipfile.ZipFile(task.file)
    orders = pd.read_csv(packed.open("orders.csv"), index_col=0)
    orders = orders.drop(re.findall(r"A\d+", packed.read("office/note.txt").decode()))
    prices = pd.read_excel(packed.open("office/prices.xlsx"), index_col=0)["Crowns each"]
    return (orders["item"].map(prices) * orders["quantity"]).sum()


@solves
def egg_total(task):
    return pd.read_csv(task.file)["eggs"].sum()


@solves
def busiest_day(task):
    return pd.read_excel(task.file, index_col=0)["Visitors"].idxmax()


@solves
def cafe_receipts(task):
    rows = pd.read_csv(task.file, sep=";", decimal=",", thousands=".", encoding="cp1252", skiprows=2)
    return f"{rows.groupby('Filiale')['Betrag (€)'].sum()['Café Süd']:.2f}"


@solves
def green_invoices(task):
    cells = openpyxl.load_workbook(task.file).active["B"]
    return sum(cell.value for cell in cells if cell.fill.fgColor.rgb == "FF00B050")


@solves
def freight_by_code(task):
    sheet = openpyxl.load_workbook(task.file)["Freight"]
    assert str(sheet.merged_cells) == "A1:B1"
    return f"{sum(Decimal(str(charge)) for code, charge in sheet.values if code == 'NA'):.2f}"


@solves
def seed_shortage(task):
    stock, needed = (
        dict(zip(texts[2::2], map(int, texts[3::2]), strict=True))
        for texts in (list(sheet.itertext()) for sheet in task.member("content.xml").iter("{*}table"))
    )
    return ", ".join(sorted(seed for seed in stock if needed[seed] > stock[seed]))


@solves
def largest_pond(task):
    rows = openpyxl.load_workbook(task.file).active.rows
    ponds, _ = ndimage.label([[cell.fill.fgColor.rgb == "FF0070C0" for cell in row] for row in rows])
    return np.bincount(ponds.flat)[1:].max()


@solves
def pottery_room(task):
    return number_after("Pottery", " ".join(t.text for t in task.member("word/document.xml").iter("{*}t")))


@solves
def revised_lease(task):
    document = task.member("word/document.xml")
    assert len(document.findall(".//{*}del/{*}r/{*}delText")) == 3
    months, rent, fee = map(int, re.findall(r"\d+", " ".join(t.text for t in document.iter("{*}t"))))
    return months * rent + fee


@solves
def ticket_seat(task):
    return number_after("Seat:", pdf_text(task.file))


@solves
def heavy_cargo(task):
    return sum(int(tonnes) > 50 for tonnes in re.findall(r"Salt (\d+)", pdf_text(task.file)))


@solves
def scanned_delivery(task):
    assert not pdf_text(task.file)
    with pdfplumber.open(task.file) as pdf:
        text = image_text(pdf.pages[0].to_image(100).original)
    return sum(int(count) * int(price) for count, price in re.findall(r"(\d+) \| (\d+)", text))


@solves
def cheapest_soup(task):
    return table(task.text)["Price"].idxmin()


@solves
def talk_length(task):
    def text(name):
        return " ".join(task.member(f"ppt/{name}.xml").itertext())

    outdoors = [n for n in range(1, 7) if "Outdoors" in text(f"slides/slide{n}")]
    return sum(number_after("Allow", text(f"notesSlides/notesSlide{n}")) for n in outdoors)


@solves
def oldest_source(task):
    text = " ".join(task.member("content.xml").itertext())
    return min(re.findall(r"The (\w+) was.*?ledger of (\d+)", text), key=lambda match: match[1])[0]


@solves
def mooring_sign(task):
    return number_after("Berth", image_text(Image.open(task.file)))


@solves
def red_tiles(task):
    return ndimage.label((np.asarray(Image.open(task.file)) == (255, 0, 0)).all(axis=2))[1]


@solves
def beep_count(task):
    return len(beeps(task.file))


@solves
def two_tone_number(task):
    return int("".join(str(int(pitch > 800)) for pitch in beeps(task.file)), 2)


@solves
def departure_board(task):
    with av.open(task.file) as video:
        boards = [frame.to_image() for frame in video.decode(video=0) if frame.time % 2 == 1]
    text = image_text(Image.fromarray(np.vstack(boards)))
    return sum(map(int, re.findall(r"North gate\n(\d+)", text)))


@solves
def first_lit(task):
    return number_after("first lit in", task.search("Kettle Light lighthouse first lit"))


@solves
def engineer_birthplace(task):
    engineer = task.follow(task.search("Needle Light designed engineer"), "the engineer").text
    return number_after("population was", task.follow(engineer, r"Born in \d+ on").text)


@solves
def tallest_tower(task):
    engineer = task.search(re.search("designed by (.*) stand", task.question)[1])
    lights = [task.get(link).text for link in html.fromstring(engineer).xpath("//a/@href")[1:]]
    assert len(lights) > 1
    tallest = max(lights, key=lambda page: number_after("Its tower,", page))
    return html.fromstring(task.follow(tallest, "shore of").text).findtext(".//h1")


@solves
def wreck_rescue(task):
    page = task.search(task.question)
    assert page.index("<table") > 95_000
    return table(page).loc[re.search(r"from the (.*)\?", task.question)[1], "People rescued"]


@solves
def wrecks_after_lighting(task):
    wrecks = table(task.search("Varrow Harbour Chronicle shipwrecks"))
    lights = {
        name: task.follow(task.search(name), "lighthouse is").text for name in set(wrecks["Wrecked off"])
    }
    lit = {name: number_after("first lit in", page) for name, page in lights.items()}
    return (wrecks["Year"] > wrecks["Wrecked off"].map(lit)).sum()


@solves
def summer_rain(task):
    island = html.fromstring(task.search("Saltpan Light")).findtext(".//a")
    rain = pd.read_csv(io.BytesIO(task.follow(task.search("Varrow weather office"), "Open data:").content))
    return rain[(rain.station == island) & rain.month.between(6, 8)].rain_mm.sum()


@solves
def ferry_passengers(task):
    page = task.search("Varrow Ferries annual report 2021")
    report = pdf_text(io.BytesIO(task.follow(page, "are in the").content))
    printed = {island: int(count) for island, count in re.findall(r"(?m)^(\w+) (\d+)$", report)}
    return sum((printed | dict(table(task.follow(page, "See also the").text)["Passengers"])).values())


@solves
def quickest_crossing(task):
    crossings = table(task.search("current Varrow Ferries timetable")).reset_index()
    routes = networkx.from_pandas_edgelist(crossings, "Between", "And", "Minutes")
    return networkx.dijkstra_path_length(routes, "Askray", "Fulmay", "Minutes")


@solves
def boat_lengths(task):
    form = html.fromstring(task.search("Varrow boat register")).forms[0]
    reply = requests.post(task.url + form.action, dict(form.fields) | {"island": "Isker"})
    return table(reply.text)["Metres"].sum()


@solves
def herring_landed(task):
    reply, total = task.follow(task.search("fish landings API"), "is in"), 0
    while True:
        total += sum(row["kg"] for row in reply.json() if row["species"] == "herring")
        if "next" not in reply.links:
            return total
        reply = task.get(reply.links["next"]["url"])


@solves
def highest_tide(task):
    page = task.search("Varrow tide tables")
    locked = task.follow(page, "then open")
    assert "<table" not in locked.text
    return table(requests.get(locked.url, cookies=task.follow(page, "Please").cookies).text).loc[
        "Gannsay", "cm"
    ]


@solves
def most_puffins(task):
    counts = task.get(re.search(r'fetch\("(.*?)"', task.search("puffin survey"))[1]).json()
    return max(counts, key=lambda row: row[1])[0]


@solves
def unsaved_formula(task):
    assert openpyxl.load_workbook(task.file, data_only=True).active["D1"].value is None
    sales = pd.read_excel(task.file)
    return sales[sales.Item == "tar"].Crowns.sum() * 2 - (sales.Crowns > 50).sum()


@solves
def port_tonnage(task):
    return pd.read_json(task.file, lines=True).groupby("port").tons.sum()["Ask"]


@solves
def overdue_books(task):
    (database := sqlite3.connect(":memory:")).deserialize(task.file.read())
    return database.execute("SELECT count(*) FROM loans WHERE days_out > 21 AND NOT returned").fetchone()[0]


@solves
def queen_moves(task):
    rows = re.sub(r"\d", lambda digit: "." * int(digit[0]), task.question.split()[4]).split("/")
    board = np.array([list(row) for row in rows])
    ((y, x),) = np.argwhere(board == "Q")
    lines = [board[y], board[:, x], board.diagonal(x - y), np.fliplr(board).diagonal(7 - x - y)]
    return sum(len(re.search(r"p?\.*Q\.*p?", "".join(line))[0]) - 1 for line in lines)


@pytest.mark.parametrize("task_id", SOLVERS)
def test_the_reference_follows_from_what_is_served(service, task_id):
    assert str(SOLVERS[task_id](Task(service, task_id))) == service.answers[task_id]
