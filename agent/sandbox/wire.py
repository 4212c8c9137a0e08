"""Messages between a sandbox and its parent: one line of JSON each.

A value that JSON has no type for is tagged, as in `{"__type__": "date", "value": "2020-01-02"}`.
"""

import base64
import json
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from agent.sandbox.arrays import LIBRARY_CONVERTERS, Converter
from tools.support.search_results import SearchResults

WireMessage = dict[str, Any]
"""Its "op" says what it is.

The parent sends "run", "call" or "check", and the worker answers "done". Meanwhile the worker can send
"tool", which the parent answers with "reply", and the parent can send "interrupt".
"""

_TAG = "__type__"
_ITERABLE_TYPES: tuple[type, ...] = (range, type({}.keys()), type({}.values()))
_CONVERTERS: dict[type, Converter] = {
    bytes: Converter(lambda content: base64.b64encode(content).decode(), base64.b64decode),
    Decimal: Converter(str, Decimal),
    datetime: Converter(datetime.isoformat, datetime.fromisoformat),  # before date, which it extends
    date: Converter(date.isoformat, date.fromisoformat),
    time: Converter(time.isoformat, time.fromisoformat),
    timedelta: Converter(timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
}
_DECODERS: dict[str, Callable[[Any], Any]] = {"tuple": tuple, "set": set, "dict": dict}
_DECODERS["SearchResults"] = lambda fields: SearchResults(**fields)
_DECODERS |= {kind.__name__: converter.decode for kind, converter in _CONVERTERS.items()}
_DECODERS |= {name: converter.decode for name, converter in LIBRARY_CONVERTERS.items()}


def encode(message: WireMessage, plain: bool = False) -> bytes:
    """Return the message as a line. If `plain`, arrays and tables in it become lists."""
    convert = _to_plain if plain else _to_tagged
    return json.dumps(message, default=convert).encode() + b"\n"


def decode(line: bytes) -> WireMessage:
    """Return the message in a line. Raise ValueError if it holds none."""
    message = json.loads(line, object_hook=_from_tagged)
    if not isinstance(message, dict):
        raise ValueError("not a message")
    return message


def as_json(value: Any) -> Any:
    """Return JSON-ready data from which `from_json` makes an equal value, as the trace keeps a result."""
    text = json.dumps(_tag_containers(value), default=_to_tagged)
    return json.loads(text)


def as_plain(value: Any) -> Any:
    """Return JSON-ready data in which arrays, tables, tuples and sets are all lists."""
    text = json.dumps(value, default=_to_plain)
    return json.loads(text)


def from_json(data: Any) -> Any:
    """Return the value that `as_json` made this data from."""
    return json.loads(json.dumps(data), object_hook=_from_tagged)


def _tag(type_name: str, data: Any) -> dict[str, Any]:
    return {_TAG: type_name, "value": data}


def _tag_containers(value: Any) -> Any:
    """Tag what JSON would silently change: tuples, sets, search results, and keys that are not text."""
    if isinstance(value, SearchResults):
        return _tag("SearchResults", value.as_dict())
    if isinstance(value, list):
        return [_tag_containers(item) for item in value]
    if isinstance(value, tuple):
        return _tag("tuple", _tag_containers(list(value)))
    if isinstance(value, set):
        return _tag("set", _tag_containers(list(value)))
    if not isinstance(value, dict):
        return value
    if all(isinstance(key, str) for key in value):
        return {key: _tag_containers(item) for key, item in value.items()}
    pairs = [[key, item] for key, item in value.items()]
    return _tag("dict", _tag_containers(pairs))


def _to_tagged(value: Any) -> Any:
    """Return data for a value that JSON cannot hold. An array, a table or an image keeps its type."""
    for kind in type(value).__mro__:
        package = kind.__module__.partition(".")[0]
        type_name = f"{package}.{kind.__name__}"
        if type_name in LIBRARY_CONVERTERS:
            return _tag(type_name, LIBRARY_CONVERTERS[type_name].encode(value))
    return _to_plain(value)


def _to_plain(value: Any) -> Any:
    """Return data for a value that JSON cannot hold. A collection becomes a list, and the unknown text."""
    for kind, converter in _CONVERTERS.items():
        if isinstance(value, kind):
            return _tag(kind.__name__, converter.encode(value))
    if hasattr(value, "tolist"):  # numpy and pandas values
        return value.tolist()
    if hasattr(value, "to_numpy"):  # a DataFrame
        return value.to_numpy().tolist()
    if isinstance(value, set | frozenset):
        return sorted(value, key=_numbers_first)
    if hasattr(value, "__next__") or isinstance(value, _ITERABLE_TYPES):
        return list(value)
    if hasattr(value, "getpixel"):  # its own text holds its address, which would differ in a replay
        return f"<{value.mode} image, {value.width} by {value.height}>"
    return str(value)


def _numbers_first(item: Any) -> tuple[int, Any]:
    """Return a key that sorts numbers by size, and after them all else by its text."""
    if isinstance(item, int | float):
        return 0, item
    return 1, str(item)


def _from_tagged(data: dict[str, Any]) -> Any:
    if data.keys() == {_TAG, "value"} and data[_TAG] in _DECODERS:
        decoder = _DECODERS[data[_TAG]]
        return decoder(data["value"])
    return data
