"""Converts NumPy arrays, pandas tables and PIL images to plain data and back.

Pickle would be shorter, but the parent must not unpickle what the model's code sends.
"""

import base64
import contextlib
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

_MAX_BYTES = 256 * 2**20
_MAX_ITEMS_PER_BYTE = 8  # in a black-and-white image
_HARMLESS_ITEM_COUNT = 10**6
_NUMBER_AND_TIME_KINDS = "biufcmM"  # NumPy's letters for the kinds of dtype
_TEXT_KINDS = "US"


@dataclass(frozen=True)
class Converter:
    """The two functions that turn a value of some type into JSON-ready data, and that data into a value."""

    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


def _pack(content: bytes) -> str:
    compressed = zlib.compress(content, zlib.Z_BEST_SPEED)
    return base64.b64encode(compressed).decode()


def _unpack(text: str, shape: list[int]) -> bytearray:
    """Return the bytes that `_pack` was given. Refuse a shape that would take far more memory than they."""
    compressed = base64.b64decode(text)
    content = zlib.decompressobj().decompress(compressed, _MAX_BYTES)
    item_count = math.prod(max(length, 1) for length in shape)
    if item_count > max(_MAX_ITEMS_PER_BYTE * len(content), _HARMLESS_ITEM_COUNT):
        raise ValueError("the shape is larger than the data")
    return bytearray(content)


def _encode_array(array: Any) -> dict[str, Any]:
    if array.dtype.kind in _NUMBER_AND_TIME_KINDS:
        return {"dtype": array.dtype.str, "shape": array.shape, "data": _pack(array.tobytes())}
    # Text and objects stay readable, so that secrets can be hidden.
    return {"items": array.tolist(), "text": array.dtype.kind in _TEXT_KINDS}


def _decode_array(encoded: dict[str, Any]) -> Any:
    import numpy

    if "items" not in encoded:
        content = _unpack(encoded["data"], encoded["shape"])
        return numpy.frombuffer(content, encoded["dtype"]).reshape(encoded["shape"])
    if encoded["text"]:
        return numpy.array(encoded["items"])
    return numpy.array(encoded["items"], dtype=object)


def _encode_column(column: Any) -> Any:
    """Return a Series' or an Index's values: as an array if NumPy has their type, or else as a list."""
    import pandas

    if not pandas.api.types.is_extension_array_dtype(column) and column.dtype != object:
        return column.to_numpy()
    items = []
    for item in column:
        is_missing = item is pandas.NA or item is pandas.NaT
        items.append(None if is_missing else item)
    return {"items": items, "dtype": str(column.dtype)}


def _decode_column(encoded: Any, name: Any = None) -> Any:
    import pandas

    if not isinstance(encoded, dict):
        return pandas.Series(encoded, name=name)
    column = pandas.Series(encoded["items"], dtype=object, name=name)
    with contextlib.suppress(TypeError, ValueError):
        if pandas.api.types.is_extension_array_dtype(encoded["dtype"]):
            return column.astype(encoded["dtype"])
    return column


def _encode_index(index: Any) -> list[Any]:
    """Return `[values, name]` for each of the index's levels."""
    levels = []
    for number, name in enumerate(index.names):
        values = _encode_column(index.get_level_values(number))
        levels.append([values, name])
    return levels


def _decode_index(encoded: list[Any]) -> Any:
    import pandas

    levels = [_decode_column(values, name) for values, name in encoded]
    if len(levels) == 1:
        return pandas.Index(levels[0])
    return pandas.MultiIndex.from_arrays(levels)


def _encode_series(series: Any) -> dict[str, Any]:
    return {"data": _encode_column(series), "name": series.name, "index": _encode_index(series.index)}


def _decode_series(encoded: dict[str, Any]) -> Any:
    name = encoded["name"]
    if isinstance(name, list):  # JSON made it from a tuple
        name = tuple(name)
    series = _decode_column(encoded["data"], name)
    return series.set_axis(_decode_index(encoded["index"]))


def _encode_frame(frame: Any) -> dict[str, Any]:
    columns = [_encode_column(column) for _name, column in frame.items()]
    return {"data": columns, "columns": _encode_index(frame.columns), "index": _encode_index(frame.index)}


def _decode_frame(encoded: dict[str, Any]) -> Any:
    import pandas

    columns = {number: _decode_column(column) for number, column in enumerate(encoded["data"])}
    frame = pandas.DataFrame(columns)
    frame = frame.set_axis(_decode_index(encoded["columns"]), axis="columns")
    return frame.set_axis(_decode_index(encoded["index"]))


def _encode_image(image: Any) -> dict[str, Any]:
    return {
        "mode": image.mode,
        "size": image.size,
        "data": _pack(image.tobytes()),
        "palette": image.getpalette(),
    }


def _decode_image(encoded: dict[str, Any]) -> Any:
    from PIL import Image

    pixels = _unpack(encoded["data"], encoded["size"])
    image = Image.frombytes(encoded["mode"], tuple(encoded["size"]), pixels)
    if encoded["palette"]:
        image.putpalette(encoded["palette"])
    return image


LIBRARY_CONVERTERS = {
    "numpy.ndarray": Converter(_encode_array, _decode_array),
    "pandas.Series": Converter(_encode_series, _decode_series),
    "pandas.DataFrame": Converter(_encode_frame, _decode_frame),
    "PIL.Image": Converter(_encode_image, _decode_image),
}
"""By package and class, so that no library is imported until one of its values is sent."""
