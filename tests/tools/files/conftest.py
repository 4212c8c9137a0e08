import io
import zipfile

import pytest

from tools.builtin import read, tables


@pytest.fixture
def put(context):
    """`put(name, content)` writes text, bytes, or anything with `save`, and returns the name."""

    def write(name, content):
        path = context.workspace / name
        if hasattr(content, "save"):
            content.save(str(path))
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def text_of(context, put):
    return lambda name, content: read(context, put(name, content))


@pytest.fixture
def table_of(context, put):
    return lambda name, content: tables(context, put(name, content))[0]


@pytest.fixture
def zipped():
    """`zipped(members, base)` is a ZIP of those members, on top of the members of the ZIP `base`."""

    def pack(members, base=None):
        if base is not None:
            base.save(saved := io.BytesIO())
            with zipfile.ZipFile(saved) as old:
                before = {name: old.read(name) for name in old.namelist()}
            members = before | {n: c(before[n]) if callable(c) else c for n, c in members.items()}
        with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return packed.getvalue()

    return pack


@pytest.fixture
def png():
    from PIL import Image

    Image.new("RGB", (40, 40), "red").save(picture := io.BytesIO(), "PNG")
    return picture.getvalue()
