"""Decides whether a completion can be used, and if not, what the next try does differently."""

from agent.models.exchange import Exchange
from agent.models.faults import Fault
from agent.models.messages import Completion
from agent.models.pending import PendingRequest
from agent.models.repair import Malformed, read_reply
from agent.task import Reply

_MOST_REPLY_FACTOR = 4
_FAILURES_BEFORE_ANOTHER_FORMAT = 2
"""One malformed reply can be bad luck. A model with few requests a day gets no second chance."""


def accept(completion: Completion, pending: PendingRequest, exchange: Exchange) -> Reply:
    """Return the reply that a completion holds. Raise a Fault if there is none to use."""
    request = pending.request
    try:
        reply = read_reply(completion, request.wants_code, has_tools=bool(request.tools))
    except Malformed as error:
        raise Fault("malformed", f"the reply was malformed ({error})") from None
    if reply:
        _note_success(reply, exchange)
        return reply

    if completion.is_blocked:
        raise Fault("filtered", f"the reply was blocked ({completion.finish_reason})")
    if completion.broke_off:
        raise Fault("broke_off", f"the reply broke off ({completion.finish_reason})")
    if not completion.cut_off:
        raise Fault("empty", "the reply was empty", wait=0)
    remedy = _remedy_cut_off(pending, exchange)
    if remedy:
        raise Fault("cut_off", f"the reply was cut off, so {remedy}")
    if request.wants_code:
        return Reply("(My reply was cut off because it was too long.)")
    return Reply("")


def learn_about_format(fault: Fault, exchange: Exchange) -> None:
    """Hold a failed try against the action format that it had, where that may be the cause."""
    if not exchange.action_format:
        return
    if fault.kind == "format":
        exchange.route.formats.note_refused(exchange.action_format)
    elif fault.kind in ("malformed", "empty"):
        failures_needed = 1 if exchange.route.scarce else _FAILURES_BEFORE_ANOTHER_FORMAT
        exchange.route.formats.note_malformed(exchange.action_format, failures_needed)


def _note_success(reply: Reply, exchange: Exchange) -> None:
    if exchange.action_format and reply.code:
        exchange.route.formats.note_success(exchange.action_format)


def _remedy_cut_off(pending: PendingRequest, exchange: Exchange) -> str | None:
    """Allow a longer reply, or ask for less thinking. Return what was done, or None if neither can be."""
    route = exchange.route
    doubled_budget = route.reply_budget(pending.reply_factor * 2)
    can_grow = pending.reply_factor < _MOST_REPLY_FACTOR and doubled_budget > exchange.reply_budget
    if can_grow:
        pending.double_reply_budget()

    # On a tight budget, long thinking would spend the day's quota on replies that never arrive.
    is_tight = route.has_tight_budget or not can_grow
    if pending.request.think and route.can_think_less and is_tight:
        route.think_less()
        return "this model will think less"
    if can_grow:
        return "it may be longer"
    return None
