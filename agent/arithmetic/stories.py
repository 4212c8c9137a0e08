"""Plans story problems: someone's gains and losses, and prices, packs, shares and journeys."""

import re

from agent.arithmetic import words
from agent.arithmetic.plan import Calculation, Declined, Kind, result_name

_GAINS = "buys|bought|finds|found|gets|got|receives|received"
_GAINS_IF_MORE = "wins|won|picks|picked|bakes|baked|makes|made"  # "bakes 2" may be 2 of the same potatoes
_LOSSES = "loses|lost|eats|ate|sells|sold|gives away|gave away|donates|donated"
_INCOME = "earns|earned|finds|found|gets|got|receives|received|wins|won"
_EXPENSES = "spends|spent|pays|paid|loses|lost|gives away|gave away|donates|donated"
_ACTIONS = "|".join((_GAINS, _GAINS_IF_MORE, _LOSSES, _INCOME, _EXPENSES))
VERBS = frozenset(verb.split()[0] for verb in _ACTIONS.split("|"))  # those that can begin a clause

_NOT_THINGS = {"more", "less", "fewer", "times", "each", "left", "half", "halves", "cents", "dozens", "pairs"}
_NOT_NAMES = re.compile(r"(?:every|no|any)(?:one|body)|each|both|all|none|her|him|them|us|\w+self")

# These patterns are matched against tokens with one space between them: "ivo has $ 50".
_OPENING = re.compile(  # the shop has 9 pears
    r"(?P<article>(?:a|an|the) )?(?P<owner>[a-z]+) (?:has|had|have|starts with) (?P<what>.+)"
)
_MONEY = re.compile(r"\$ (?P<after_sign>.+?)|(?P<before_word>.+?) dollars?")  # $ 5, five dollars
_AFTER_MONEY = re.compile(r" more$| on (?:an? )?(?:lunch|dinner|[a-z]+s)$")  # on sweets
_GIFT = re.compile(r"(?:gives|gave) (?P<what>.+) to (?:a friend|(?P<receiver>[a-z]+))")  # gives 2 to bo
_PURCHASE = re.compile(  # buys 4 notebooks at $ 3.25 each
    r"(?:buys|bought) (?P<count>.+) [a-z]+s (?:at|for) (?P<price>.+) each"
)

# Whole problems, with their clauses joined by full stops. The groups n and m must be numbers.
_THING = r"(?P<thing>[a-z]+)"
_SAME_THINGS = r"(?P=thing)(?:e?s)?"
_SET_PROBLEMS = {
    # A ticket costs $12.50. How much do 6 tickets cost?
    rf"(?:an?|one|each) {_THING} costs \$ (?P<n>.+) \. "
    rf"how much (?:do|will) (?P<m>.+) {_SAME_THINGS} cost": "{n} * {m}",
    # A crate holds 24 bottles. How many bottles are in 15 crates?
    rf"(?:an?|one|each) {_THING} (?:holds|contains|has) (?P<n>.+) (?P<item>[a-z]+) \. "
    rf"how many (?P=item) are (?:there )?in (?P<m>.+) {_SAME_THINGS}": "{n} * {m}",
    # 156 stamps are shared equally among 12 collectors. How many does each get?
    r"(?P<n>.+) (?P<item>[a-z]+) are (?:shared|divided|split) (?:equally|evenly) (?:among|between) "
    rf"(?P<m>.+) {_THING}s \. how many (?:(?P=item) )?does each(?: (?P=thing))? get": "{n} / {m}",
    # A ferry travels at 28 km per hour for 2.5 hours. How far does it travel?
    rf"an? {_THING} (?:travels|drives|flies) at (?P<n>.+) (?P<unit>km|miles) (?:per|an) hour "
    r"for (?P<m>.+) hours \. how (?:far|many (?P=unit)) does it (?:travel|go|drive|fly)": "{n} * {m}",
    # A coat costs $140. It is discounted by 35%. What is the sale price?
    rf"an? {_THING} costs \$ (?P<n>.+) \. it is (?:discounted|reduced) by (?P<m>.+) % \. "
    r"(?:what is the (?:new|sale) price|how much does it cost now)": "{n} * (100 - {m}) / 100",
}


def plan(clauses: list[str]) -> list[Calculation] | None:
    """Return a story's plan, or None if this is no story. Raise Declined if a story cannot be followed."""
    return _plan_set_problem(clauses) or _plan_gains_and_losses(clauses)


def _plan_set_problem(clauses: list[str]) -> list[Calculation] | None:
    for pattern, formula in _SET_PROBLEMS.items():
        found = re.fullmatch(pattern, " . ".join(clauses))
        if not found or found["thing"] in _NOT_THINGS:
            continue
        n = _number(found["n"])
        m = _number(found["m"])
        if n and m:
            kind: Kind = "count" if "item" in found.groupdict() else "amount"
            return [Calculation(formula.format(n=n, m=m), kind=kind)]
    return None


def _plan_gains_and_losses(clauses: list[str]) -> list[Calculation] | None:
    """Plan a story that says what someone has, then what happens to it, and asks what they have left."""
    if len(clauses) < 3:
        return None
    first, *events, question = clauses
    opening = _OPENING.fullmatch(first)
    if not opening or _NOT_NAMES.fullmatch(opening["owner"]):
        return None
    # After "a shop has", "she" may well be a customer.
    pronouns = ["it"] if opening["article"] else ["he", "she", "they"]

    dollars = _money(opening["what"])
    if dollars:
        return _Inventory(opening["owner"], None, pronouns).follow(dollars, events, question)

    count_words, _, things = opening["what"].rpartition(" ")
    count = _number(count_words)
    is_noun = things.isalpha() and things not in _NOT_THINGS and not _number(opening["what"])
    if count and is_noun:
        return _Inventory(opening["owner"], things, pronouns).follow(count, events, question)
    return None


class _Inventory:
    """One owner's stock of one kind of thing.

    Args:
        things: Their plural, such as "pears", or None for dollars.
        pronouns: Those that can only mean the owner. The story may rule out more as it goes on.
    """

    def __init__(self, owner: str, things: str | None, pronouns: list[str]) -> None:
        self._owner = owner
        self._things = things
        self._pronouns = pronouns

    def follow(self, start: str, events: list[str], question: str) -> list[Calculation]:
        """Return a calculation for each event. Raise Declined if one of them, or the question, is unclear."""
        kind: Kind = "count" if self._things else "amount"
        calculations = []
        held = start
        for event in events:
            change = self._change(self._without_subject(event), held)
            if not change:
                raise Declined(f'it is not sure what "{event}" does to what {self._owner} has')
            calculations.append(Calculation(f"{held} {change}", kind=kind))
            held = result_name(len(calculations))
        if not self._asks_what_is_held(question):
            raise Declined(f'it is not sure that "{question}" asks what {self._owner} has in the end')
        return calculations

    def _without_subject(self, clause: str) -> str:
        subject, _, action = clause.removeprefix("the ").partition(" ")
        if subject in self._pronouns:
            self._pronouns = [subject]
            return action
        if subject == self._owner:
            return action
        return clause

    def _change(self, action: str, held: str) -> str | None:
        """Return what an action does to the amount held, such as "+ 3", or None if that is unclear."""
        gift = _GIFT.fullmatch(action)
        if gift:
            receiver = gift["receiver"] or ""
            if receiver == self._owner or _NOT_NAMES.fullmatch(receiver):
                return None
            action = f"gives away {gift['what']}"
            self._pronouns = []  # from here on, "she" could be the receiver

        gain = re.fullmatch(rf"(?:{self._verbs_of_gain(action)}) (.+)(?<! of them)", action)
        if gain:
            amount = self._amount(gain[1])
            return amount and f"+ {amount}"

        verbs_of_loss = _LOSSES if self._things else _EXPENSES
        loss = re.fullmatch(rf"(?:{verbs_of_loss}) (.+)", action)
        if loss:
            amount = self._amount(loss[1]) or self._share(loss[1], held)
            return amount and f"- {amount}"

        purchase = _PURCHASE.fullmatch(action)
        if purchase and not self._things:
            count = _number(purchase["count"])
            price = _money(purchase["price"])
            if count and price:
                return f"- {count} * {price}"
        return None

    def _verbs_of_gain(self, action: str) -> str:
        verbs = _GAINS if self._things else _INCOME
        if " more" in action:
            return f"{verbs}|{_GAINS_IF_MORE}"
        return verbs

    def _amount(self, text: str) -> str | None:
        """Return the number in words such as "3 more pears" or "$ 5 on lunch"."""
        if not self._things:
            return _money(_AFTER_MONEY.sub("", text))
        singular = self._things.removesuffix("s")
        noun = rf"(?: more)?(?: {self._things}| {singular}| of them)?$"
        return _number(re.sub(noun, "", text, count=1))

    def _share(self, text: str, held: str) -> str | None:
        """Return the expression for words such as "a third of the rest" or "20 % of them"."""
        whole = "the rest|what is left"
        is_first_event = not held.startswith("s")
        if is_first_event:  # later, "of them" could also mean those that there were at first
            whole += "|them" if self._things else "|it"
        found = re.fullmatch(rf"(?P<share>.+?)(?P<percent> %)? of (?:{whole})", text)
        if not found:
            return None
        if found["percent"]:
            percent = _number(found["share"])
            return percent and f"{held} * {percent} / 100"
        if found["share"] == "half":
            return f"{held} * (1/2)"
        fraction = words.fraction(found["share"].split())
        return fraction and f"{held} * {fraction}"

    def _asks_what_is_held(self, question: str) -> bool:
        how_much = "how (?:much(?: money)?|many dollars)"
        if self._things:
            how_much = f"how many(?: {self._things})?"
        who = "|".join([f"(?:the )?{self._owner}", *self._pronouns])
        endings = f"(?:does|do) (?:{who}) have(?: left| now| left now| in the end)?"
        if self._pronouns:  # nobody else has been given any
            endings += "|(?:is|are) left"
        return bool(re.fullmatch(f"{how_much} (?:{endings})", question))


def _number(text: str) -> str | None:
    return words.number(text.split())


def _money(text: str) -> str | None:
    found = _MONEY.fullmatch(text)
    if not found:
        return None
    return _number(found["after_sign"] or found["before_word"])
