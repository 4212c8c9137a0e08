"""Messages between a sandbox and its parent: one line of JSON each, with a few tagged types."""

import base64
import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

Message = dict[str, Any]

_TAG = "__type__"
_TYPES: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    bytes: (lambda data: base64.b64encode(data).decode(), base64.b64decode),
    Decimal: (str, Decimal),
    datetime: (datetime.isoformat, datetime.fromisoformat),  # before date, which it extends
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
}
_DECODERS = {kind.__name__: decoder for kind, (_, decoder) in _TYPES.items()}


def encode(message: Message) -> bytes:
    return json.dumps(message, default=_plain).encode() + b"\n"


def decode(line: bytes) -> Message:
    message = json.loads(line, object_hook=_typed)
    if not isinstance(message, dict):
        raise ValueError("not a message")
    return message


def as_json(value: Any) -> Any:
    """With the tagged types spelled out, as a trace keeps them."""
    return json.loads(json.dumps(value, default=_plain))


def from_json(value: Any) -> Any:
    return json.loads(json.dumps(value), object_hook=_typed)


def _plain(value: Any) -> Any:
    for kind, (encoder, _) in _TYPES.items():
        if isinstance(value, kind):
            return {_TAG: kind.__name__, "value": encoder(value)}
    if hasattr(value, "tolist"):  # numpy and pandas values
        return value.tolist()
    if hasattr(value, "to_numpy"):  # a DataFrame
        return value.to_numpy().tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda item: (0, item) if isinstance(item, int | float) else (1, str(item)))
    if hasattr(value, "__next__") or isinstance(value, range | type({}.keys()) | type({}.values())):
        return list(value)
    return str(value)


def _typed(value: dict[str, Any]) -> Any:
    if value.keys() == {_TAG, "value"} and value[_TAG] in _DECODERS:
        return _DECODERS[value[_TAG]](value["value"])
    return value
