"""Plans story problems: someone's gains and losses, and prices, packs, shares and journeys."""

import re
from dataclasses import dataclass

from agent.arithmetic import words
from agent.arithmetic.plan import Declined, Step

_GAINS = "buys|bought|finds|found|gets|got|receives|received"
_GAINS_IF_MORE = "wins|won|picks|picked|bakes|baked|makes|made"  # "bakes 2" may be 2 of the same potatoes
_LOSSES = "loses|lost|eats|ate|sells|sold|gives away|gave away|donates|donated"
_INCOME = "earns|earned|finds|found|gets|got|receives|received|wins|won"
_EXPENSES = "spends|spent|pays|paid|loses|lost|gives away|gave away|donates|donated"
_ACTIONS = "|".join((_GAINS, _GAINS_IF_MORE, _LOSSES, _INCOME, _EXPENSES))
VERBS = frozenset(verb.split()[0] for verb in _ACTIONS.split("|"))  # those that can begin a clause

_NOT_THINGS = {"more", "less", "fewer", "times", "each", "left", "half", "halves", "cents", "dozens", "pairs"}
_NOT_NAMES = re.compile(r"(?:every|no|any)(?:one|body)|each|both|all|none|her|him|them|us|\w+self")
_OPENING = re.compile(
    r"(?P<article>(?:a|an|the) )?(?P<owner>[a-z]+) (?:has|had|have|starts with) (?P<what>.+)"
)
_MONEY = r"(?:\$ (?P<n>.+?)|(?P<m>.+?) dollars?)"

# Whole problems, with their clauses joined by full stops. A group named n or m must be a number.
_THING, _SAME = r"(?P<thing>[a-z]+)", r"(?P=thing)(?:e?s)?"
_PROBLEMS = {
    rf"(?:an?|one|each) {_THING} costs \$ (?P<n>.+) \. "
    rf"how much (?:do|will) (?P<m>.+) {_SAME} cost": "{n} * {m}",
    rf"(?:an?|one|each) {_THING} (?:holds|contains|has) (?P<n>.+) (?P<item>[a-z]+) \. "
    rf"how many (?P=item) are (?:there )?in (?P<m>.+) {_SAME}": "{n} * {m}",
    r"(?P<n>.+) (?P<item>[a-z]+) are (?:shared|divided|split) (?:equally|evenly) (?:among|between) "
    rf"(?P<m>.+) {_THING}s \. how many (?:(?P=item) )?does each(?: (?P=thing))? get": "{n} / {m}",
    rf"an? {_THING} (?:travels|drives|flies) at (?P<n>.+) (?P<unit>km|miles) (?:per|an) hour "
    r"for (?P<m>.+) hours \. how (?:far|many (?P=unit)) does it (?:travel|go|drive|fly)": "{n} * {m}",
    rf"an? {_THING} costs \$ (?P<n>.+) \. it is (?:discounted|reduced) by (?P<m>.+) % \. "
    r"(?:what is the (?:new|sale) price|how much does it cost now)": "{n} * (100 - {m}) / 100",
}


def plan(clauses: list[str]) -> list[Step] | None:
    """Return a story's steps, or None if this is no story. Raise Declined if a story cannot be followed."""
    for pattern, meaning in _PROBLEMS.items():
        if found := re.fullmatch(pattern, " . ".join(clauses)):
            n, m = (words.number(found[name].split()) for name in "nm")
            if n and m and found["thing"] not in _NOT_THINGS:
                counts_items = "item" in found.groupdict()
                return [Step(meaning.format(n=n, m=m), kind="count" if counts_items else "amount")]
    opening = _OPENING.fullmatch(clauses[0]) if len(clauses) > 2 else None
    if not opening or _NOT_NAMES.fullmatch(opening["owner"]):
        return None
    # After "a shop has", "she" may well be a customer.
    pronouns = ["it"] if opening["article"] else ["he", "she", "they"]
    if start := _money(opening["what"]):
        return _Inventory(opening["owner"], None, pronouns).steps(start, clauses[1:])
    *count, things = opening["what"].split()
    is_noun = things.isalpha() and things not in _NOT_THINGS and not words.number([*count, things])
    if is_noun and (start := words.number(count)):
        return _Inventory(opening["owner"], things, pronouns).steps(start, clauses[1:])
    return None


@dataclass
class _Inventory:
    """One owner's stock of one kind of thing, or of dollars if `things` is None."""

    owner: str
    things: str | None
    pronouns: list[str]  # those that can still only mean the owner

    def steps(self, start: str, clauses: list[str]) -> list[Step]:
        steps: list[Step] = []
        for clause in clauses[:-1]:
            held = f"s{len(steps)}" if steps else start
            if not (change := self._change(self._without_subject(clause), held)):
                raise Declined(f'it is not sure what "{clause}" does to what {self.owner} has')
            steps.append(Step(f"{held} {change}", kind="count" if self.things else "amount"))
        if not self._asks_what_is_held(clauses[-1]):
            raise Declined(f'it is not sure that "{clauses[-1]}" asks what {self.owner} has in the end')
        return steps

    def _without_subject(self, clause: str) -> str:
        subject, _, rest = clause.removeprefix("the ").partition(" ")
        if subject in self.pronouns:
            self.pronouns = [subject]
            return rest
        return rest if subject == self.owner else clause

    def _change(self, action: str, held: str) -> str | None:
        """Return what an action does to the amount held, such as "+ 3", or None if that is unclear."""
        if gift := re.fullmatch(r"(?:gives|gave) (.+) to (?:a friend|([a-z]+))", action):
            if gift[2] and (gift[2] == self.owner or _NOT_NAMES.fullmatch(gift[2])):
                return None
            action, self.pronouns = f"gives away {gift[1]}", []
        gains, losses = (_GAINS, _LOSSES) if self.things else (_INCOME, _EXPENSES)
        if " more" in action:
            gains += f"|{_GAINS_IF_MORE}"
        if gain := re.fullmatch(rf"(?:{gains}) (.+)(?<! of them)", action):
            return (amount := self._amount(gain[1])) and f"+ {amount}"
        if loss := re.fullmatch(rf"(?:{losses}) (.+)", action):
            return (amount := self._amount(loss[1]) or self._share(loss[1], held)) and f"- {amount}"
        purchase = re.fullmatch(r"(?:buys|bought) (.+) [a-z]+s (?:at|for) (.+) each", action)
        if purchase and not self.things:
            count, price = words.number(purchase[1].split()), _money(purchase[2])
            return count and price and f"- {count} * {price}"
        return None

    def _amount(self, text: str) -> str | None:
        if not self.things:
            return _money(re.sub(r" more$| on (?:an? )?(?:lunch|dinner|[a-z]+s)$", "", text))
        noun = rf"(?: more)?(?: {self.things}| {self.things.removesuffix('s')}| of them)?$"
        return words.number(re.sub(noun, "", text, count=1).split())

    def _share(self, text: str, held: str) -> str | None:
        """Return the expression for a share of "the rest". "Of them" is clear only in the first step."""
        whole = "the rest|what is left" + ("" if held.startswith("s") else "|them" if self.things else "|it")
        if not (found := re.fullmatch(rf"(.+?)( %)? of (?:{whole})", text)):
            return None
        if found[2]:
            return (percent := words.number(found[1].split())) and f"{held} * {percent} / 100"
        share = "(1/2)" if found[1] == "half" else words.fraction(found[1].split())
        return share and f"{held} * {share}"

    def _asks_what_is_held(self, clause: str) -> bool:
        what = rf"many(?: {self.things})?" if self.things else "(?:much(?: money)?|many dollars)"
        who = "|".join([f"(?:the )?{self.owner}", *self.pronouns])
        has = rf"(?:does|do) (?:{who}) have(?: left| now| left now| in the end)"
        left = "|(?:is|are) left" if self.pronouns else ""
        return bool(re.fullmatch(rf"how {what} (?:{has}?{left})", clause))


def _money(text: str) -> str | None:
    found = re.fullmatch(_MONEY, text)
    return words.number((found["n"] or found["m"]).split()) if found else None
