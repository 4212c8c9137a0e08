"""Converts NumPy arrays, pandas tables and PIL images to plain data and back.

Pickle would be shorter, but the parent must not unpickle what the model's code sends.
"""

import base64
import contextlib
import math
import zlib
from collections.abc import Callable
from typing import Any

_MOST_BYTES = 256 * 2**20


def _pack(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


def _unpack(text: str, shape: list[int]) -> bytearray:
    data = bytearray(zlib.decompressobj().decompress(base64.b64decode(text), _MOST_BYTES))
    if math.prod(max(length, 1) for length in shape) > max(8 * len(data), 10**6):
        raise ValueError("the shape is larger than the data")
    return data


def _from_array(array: Any) -> dict[str, Any]:
    if array.dtype.kind not in "biufcmM":  # text and objects stay readable, so that secrets can be hidden
        return {"items": array.tolist(), "text": array.dtype.kind in "US"}
    return {"dtype": array.dtype.str, "shape": array.shape, "data": _pack(array.tobytes())}


def _to_array(value: dict[str, Any]) -> Any:
    import numpy

    if "items" in value:
        return numpy.array(value["items"], dtype=None if value["text"] else object)
    return numpy.frombuffer(_unpack(value["data"], value["shape"]), value["dtype"]).reshape(value["shape"])


def _from_column(column: Any) -> Any:
    """Return a Series' or an Index's values: as an array if NumPy has their type, or else as a list."""
    import pandas

    if not pandas.api.types.is_extension_array_dtype(column) and column.dtype != object:
        return column.to_numpy()
    items = [None if item is pandas.NA or item is pandas.NaT else item for item in column]
    return {"items": items, "dtype": str(column.dtype)}


def _to_column(value: Any, name: Any = None) -> Any:
    import pandas

    if not isinstance(value, dict):
        return pandas.Series(value, name=name)
    column = pandas.Series(value["items"], dtype=object, name=name)
    with contextlib.suppress(TypeError, ValueError):
        if pandas.api.types.is_extension_array_dtype(value["dtype"]):
            return column.astype(value["dtype"])
    return column


def _from_index(index: Any) -> list[Any]:
    return [[_from_column(index.get_level_values(level)), name] for level, name in enumerate(index.names)]


def _to_index(value: list[Any]) -> Any:
    import pandas

    levels = [_to_column(*level) for level in value]
    return pandas.Index(levels[0]) if len(levels) == 1 else pandas.MultiIndex.from_arrays(levels)


def _from_series(series: Any) -> dict[str, Any]:
    return {"data": _from_column(series), "name": series.name, "index": _from_index(series.index)}


def _to_series(value: dict[str, Any]) -> Any:
    name = tuple(value["name"]) if isinstance(value["name"], list) else value["name"]
    return _to_column(value["data"], name).set_axis(_to_index(value["index"]))


def _from_frame(frame: Any) -> dict[str, Any]:
    data = [_from_column(column) for _, column in frame.items()]
    return {"data": data, "columns": _from_index(frame.columns), "index": _from_index(frame.index)}


def _to_frame(value: dict[str, Any]) -> Any:
    import pandas

    frame = pandas.DataFrame(dict(enumerate(map(_to_column, value["data"]))))
    return frame.set_axis(_to_index(value["columns"]), axis=1).set_axis(_to_index(value["index"]))


def _from_image(image: Any) -> dict[str, Any]:
    return {
        "mode": image.mode,
        "size": image.size,
        "data": _pack(image.tobytes()),
        "palette": image.getpalette(),
    }


def _to_image(value: dict[str, Any]) -> Any:
    from PIL import Image

    image = Image.frombytes(value["mode"], tuple(value["size"]), _unpack(value["data"], value["size"]))
    if value["palette"]:
        image.putpalette(value["palette"])
    return image


CONVERTERS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    "numpy.ndarray": (_from_array, _to_array),
    "pandas.Series": (_from_series, _to_series),
    "pandas.DataFrame": (_from_frame, _to_frame),
    "PIL.Image": (_from_image, _to_image),
}
"""By package and class, so that no library is imported until one of its values is sent."""
