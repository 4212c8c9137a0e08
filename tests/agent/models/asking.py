"""Sends one request through the router, with no agent or sandbox."""

from agent.models.messages import Message, Request
from agent.models.router import Router
from agent.runtime.events import Trace
from agent.runtime.limits import Limits, Spending


def ask(settings, *messages, router=None, events=None, **options):
    request = Request(lambda _: list(messages) or [Message("user", "Hello")], **options)
    trace = Trace(settings, ([] if events is None else events).append)
    return (router or Router(settings)).ask(request, Limits(settings, Spending()), trace)
