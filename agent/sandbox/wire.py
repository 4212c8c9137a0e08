"""Messages between a sandbox and its parent: one line of JSON each, with a few tagged types."""

import base64
import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from agent.sandbox.arrays import CONVERTERS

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
_DECODERS |= {name: decoder for name, (_, decoder) in CONVERTERS.items()}
_DECODERS |= {"tuple": tuple, "set": set, "dict": dict}


def encode(message: Message, plain: bool = False) -> bytes:
    """Return the message as a line. If `plain`, arrays and tables in it become lists."""
    return json.dumps(message, default=_plain if plain else _tagged).encode() + b"\n"


def decode(line: bytes) -> Message:
    message = json.loads(line, object_hook=_typed)
    if not isinstance(message, dict):
        raise ValueError("not a message")
    return message


def as_json(value: Any) -> Any:
    """Return JSON-ready data that decodes to an equal value. A trace keeps a tool's result so."""
    return json.loads(json.dumps(_tag_containers(value), default=_tagged))


def as_plain(value: Any) -> Any:
    """Return JSON-ready data in which arrays, tables, tuples and sets are all lists."""
    return json.loads(json.dumps(value, default=_plain))


def from_json(value: Any) -> Any:
    return json.loads(json.dumps(value), object_hook=_typed)


def _tag_containers(value: Any) -> Any:
    """Tag what JSON would change without a word: tuples, sets, and keys that are not text."""
    if isinstance(value, list):
        return [_tag_containers(item) for item in value]
    if isinstance(value, tuple | set):
        return {_TAG: "set" if isinstance(value, set) else "tuple", "value": _tag_containers(list(value))}
    if not isinstance(value, dict):
        return value
    if all(isinstance(key, str) for key in value):
        return {key: _tag_containers(item) for key, item in value.items()}
    return {_TAG: "dict", "value": _tag_containers([list(pair) for pair in value.items()])}


def _tagged(value: Any) -> Any:
    for kind in type(value).__mro__:
        if (name := f"{kind.__module__.partition('.')[0]}.{kind.__name__}") in CONVERTERS:
            return {_TAG: name, "value": CONVERTERS[name][0](value)}
    return _plain(value)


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
    if hasattr(value, "getpixel"):  # its own text holds its address, which would differ in a replay
        return f"<{value.mode} image, {value.width} by {value.height}>"
    return str(value)


def _typed(value: dict[str, Any]) -> Any:
    if value.keys() == {_TAG, "value"} and value[_TAG] in _DECODERS:
        return _DECODERS[value[_TAG]](value["value"])
    return value
