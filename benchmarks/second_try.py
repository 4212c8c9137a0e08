"""What a second try gains and costs on a free Gemini key: python -m benchmarks.second_try [SEED...]

The model is a script on a loopback server with a free key's limits. It errs by the seeded chances below, so
the gain follows from those assumptions. The runs show that the harness delivers that gain, and at what cost.
"""

import json
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

from benchmarks import free_tier, loopback
from benchmarks.agent import QUESTION_COUNT, last_observation, site
from benchmarks.gemini_key import text_and_steps
from harness.listener import Listener
from harness.options import RunOptions
from harness.running import Run
from harness.store.records import Task
from harness.store.run_folder import RunFolder
from harness.store.task_record import list_records
from tests.fakes.server import Reply, Server
from tests.fakes.strict import StrictProvider

LITE = "gemini-3.5-flash-lite"
OTHER_LITE = "gemini-3.1-flash-lite"
RIGHT_PAGE = 4
WRONG_PAGES = (1, 2, 3)
"""A wrong answer is the password on one of these, so it has evidence, and two wrong ones can agree."""
SIMULATED_RUNS = 5000


@dataclass(frozen=True)
class Chances:
    """What is assumed of the model."""

    wrong: float = 0.3
    """That an attempt, or a correction, is wrong."""
    repeats: float = 0.0
    """That a correction or a second try ends just as the first attempt did, whether right or wrong."""
    critic_catches: float = 0.5
    critic_false_alarm: float = 0.1
    judge_right: float = 0.7
    """That the judge picks the right answer, if one of the two is. It never finds a third."""


@dataclass(frozen=True)
class Scenario:
    name: str
    chances: Chances
    cheap_models: tuple[str, ...]


SCENARIOS = (
    Scenario("independent errors, two Flash-Lites", Chances(), (LITE, OTHER_LITE)),
    Scenario("half of the outcomes repeat, one Flash-Lite", Chances(repeats=0.5), (LITE,)),
)


class Luck:
    """How the model fares on one question. All is drawn beforehand, so the order of requests is no matter."""

    def __init__(self, chances: Chances, seed: int, number: int) -> None:
        self._chances = chances
        self._random = random.Random(f"{seed} {number}")
        self.first_page = self._fresh_page()
        self.corrected_page = self._later_page()
        self.second_page = self._later_page()
        self._critic = self._random.random()
        self._judge = self._random.random()

    def critic_objects(self, page: int) -> bool:
        if page == RIGHT_PAGE:
            return self._critic < self._chances.critic_false_alarm
        return self._critic < self._chances.critic_catches

    def judge_picks(self, pages: list[int]) -> int:
        """Return one of the pages that the answers came from."""
        if self._judge < self._chances.judge_right:
            return max(pages)  # the right page has the highest number
        return min(pages)

    def outcome(self) -> tuple[bool, bool]:
        """Return whether the first answer and the final one should be right, if the harness loses nothing."""
        first = self.first_page
        if self.critic_objects(first):
            first = self.corrected_page
        final = self.judge_picks([first, self.second_page])
        return first == RIGHT_PAGE, final == RIGHT_PAGE

    def _fresh_page(self) -> int:
        if self._random.random() < self._chances.wrong:
            return self._random.choice(WRONG_PAGES)
        return RIGHT_PAGE

    def _later_page(self) -> int:
        if self._random.random() < self._chances.repeats:
            return self.first_page
        return self._fresh_page()


class Gemini(Listener):
    """A StrictProvider's script item. It listens to the run only to learn when the second try begins."""

    def __init__(self, lucks: list[Luck], site_url: str) -> None:
        self.first_try: Counter[str] = Counter()
        """The requests that each model has served, as is the next."""
        self.second_try: Counter[str] = Counter()
        self.judged = 0
        self.quota = free_tier.FreeTier("google", lambda _: "")
        self._is_second_try = False
        self._lucks = lucks
        self._site_url = site_url

    def second_try_began(self, todo: list[Task]) -> None:
        self._is_second_try = True

    def __call__(self, model: str, body: dict[str, Any]) -> object:
        admitted = self.quota.admit(model, 0, 0, 0)
        if isinstance(admitted, Reply):
            return admitted
        served = self.second_try if self._is_second_try else self.first_try
        served[model] += 1
        if "tools" not in body:  # the request about the answer's form
            return "OK"

        text, steps = text_and_steps(body)
        number = int(re.findall(r"register (\d+)\?", text)[0])
        if "Colleagues gave different answers" in text:
            return [self._judge(number, text, steps)]
        if "A colleague has answered" in text:
            return [self._critic(number, text, steps)]
        return [self._solver(number, text, steps)]

    def _solver(self, number: int, text: str, steps: int) -> str:
        """Search, follow three links, read a password and answer. After an objection, read once more."""
        luck = self._lucks[number]
        if steps == 0:
            return f"print(web_search('register {number}'))"
        if steps < RIGHT_PAGE:
            return self._read(number, steps, find="Next")
        if steps == RIGHT_PAGE:
            return self._read(number, luck.second_page if self._is_second_try else luck.first_page)
        if steps == RIGHT_PAGE + 2 and "A reviewer checked it" in text:
            return self._read(number, luck.corrected_page)
        password = re.findall(r"password is (key\d+x\d)", text)[-1]
        return f"final_answer({password!r})"

    def _critic(self, number: int, text: str, steps: int) -> str:
        page = int(re.findall(r"answered this task with: key\d+x(\d)", text)[0])
        if steps == 0:
            return self._read(number, page)
        if self._lucks[number].critic_objects(page):
            return "final_answer('UNSUPPORTED: that may be the wrong page')"
        return "final_answer('SUPPORTED')"

    def _judge(self, number: int, text: str, steps: int) -> str:
        """Search both attempts' outputs, read the page that it trusts, and answer."""
        if steps == 0:
            logs = sorted(set(re.findall(r"attempt-\d\.txt", text)))
            return f"for log in {logs}: print(read(log, find='password'))"
        if steps == 1:
            candidates = re.findall(r"Answer: (key\d+x\d)", text)
            pages = [int(answer[-1]) for answer in candidates if answer in last_observation(text)]
            return self._read(number, self._lucks[number].judge_picks(pages))
        self.judged += 1
        password = re.findall(r"password is (key\d+x\d)", text)[-1]
        return f"final_answer({password!r})"

    def _read(self, number: int, page: int, find: str = "password") -> str:
        return f"print(read('{self._site_url}/{number}/{page}', find={find!r}))"


def answer_all(gemini: Gemini, models: tuple[str, ...], web: Server) -> list[tuple[bool, bool]]:
    """Make one run. For each question that had both tries, return if it was right at first and at last."""
    lines = []
    for number in range(QUESTION_COUNT):
        question = f"What is the password on the fourth page of register {number}?"
        lines.append(json.dumps({"question": question}))
    fake = StrictProvider(Server, gemini, models=models)
    limits = free_tier.TIERS["google"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        loopback.only_loopback(),
        mock.patch.dict(limits, {OTHER_LITE: limits[LITE]}),
        mock.patch("agent.models.pacer.MINUTE", free_tier.MINUTE),
        mock.patch("agent.models.choice.PATIENCE", 10 * free_tier.MINUTE / 60),
    ):
        source = Path(scratch, "set.jsonl")
        source.write_text("\n".join(lines))
        folder = RunFolder(Path(scratch, "run"))
        settings = fake.settings("gemini", "google", runs_dir=Path(scratch), **loopback.settings_for(web))
        Run(folder, RunOptions(source=str(source)), gemini).execute(settings)
        records = list_records(folder)
    fake.server.close()

    outcomes = []
    for number, record in enumerate(records):
        right = f"key{number}x{RIGHT_PAGE}"
        if record.double_checked and record.first_try and record.row:
            outcomes.append((record.first_try.prediction == right, record.row.prediction == right))
    return outcomes


def run(scenario: Scenario, seed: int, web: Server) -> bool:
    """Print how one run went. Return whether it kept to half of the day, and ended as its luck foretold."""
    lucks = [Luck(scenario.chances, seed, number) for number in range(QUESTION_COUNT)]
    gemini = Gemini(lucks, web.url)
    models = (*free_tier.STRONG, *scenario.cheap_models)
    outcomes = answer_all(gemini, models, web)

    is_within_half = True
    for model in models:
        day = free_tier.TIERS["google"].get(model, free_tier.TIERS["google"][LITE]).requests_a_day
        if gemini.second_try[model] > (day - gemini.first_try[model]) / 2:
            is_within_half = False
    foretold = sum(outcome == luck.outcome() for outcome, luck in zip(outcomes, lucks, strict=False))
    print(
        f"{scenario.name}, seed {seed}: {len(outcomes)} of {QUESTION_COUNT} had both tries, "
        f"{sum(first for first, _ in outcomes)} right at first "
        f"and {sum(last for _, last in outcomes)} at last, "
        f"{gemini.judged} judged, {foretold} as foretold, within half of the day: {is_within_half}\n"
        f"  first try, {gemini.first_try.total()} requests: {dict(gemini.first_try)}\n"
        f"  second try, {gemini.second_try.total()} requests: {dict(gemini.second_try)}",
        flush=True,
    )
    return is_within_half and foretold == QUESTION_COUNT


def print_expected(chances: Chances) -> None:
    """Print the mean of many seeds, worked out from the luck alone. One run's gain is mostly noise."""
    before = []
    gains = []
    for seed in range(SIMULATED_RUNS):
        outcomes = [Luck(chances, seed, number).outcome() for number in range(QUESTION_COUNT)]
        right_at_first = sum(first for first, _ in outcomes)
        before.append(right_at_first)
        gains.append(sum(last for _, last in outcomes) - right_at_first)
    print(
        f"  a judge who is right {chances.judge_right:.0%} of the time: {fmean(before):.1f} right at first, "
        f"a gain of {fmean(gains):+.1f}; {fmean(gain > 0 for gain in gains):.0%} of runs gain, "
        f"and {fmean(gain < 0 for gain in gains):.0%} lose"
    )


def main() -> None:
    seeds = [int(word) for word in sys.argv[1:]] or [0, 1]
    web = Server(site)
    is_met = True
    for scenario in SCENARIOS:
        for seed in seeds:
            is_met &= run(scenario, seed, web)
        print(f"{scenario.name}, the mean of {SIMULATED_RUNS:,} seeds without the harness:")
        for judge_right in (0.5, 0.7, 0.9):
            print_expected(replace(scenario.chances, judge_right=judge_right))
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
