import io
import struct
import zipfile

import pytest

from tools.builtin import read, tables
from tools.files import worker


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


class Views:
    """A file in the current folder, read in this process, which is much quicker than in a sandbox."""

    def __init__(self, name):
        self.arguments = {"name": name, "seconds": 600, "url": None, "content_type": None}

    def text(self):
        return "\n".join(worker.text(**self.arguments))

    def table(self):
        return worker.tables(**self.arguments)[0]

    def cells(self):
        return worker.cells(**self.arguments, sheet=None)


@pytest.fixture
def views(tmp_path):
    """`views(name, content)` writes text, bytes, or anything with `save`, and returns its `Views`."""

    def write(name, content):
        if hasattr(content, "save"):
            content.save(str(tmp_path / name))
        else:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Views(name)

    return write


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
def compound():
    """`compound(tree)` is a small OLE file. A dict in the tree is a folder, and bytes are a stream."""
    end, free = 0xFFFFFFFE, 0xFFFFFFFF

    def store(data, space, links, size):
        first, count = len(links), -(-len(data) // size)
        space += data.ljust(count * size, b"\0")
        links += [*range(first + 1, first + count), end][:count]
        return first if count else end

    def numbers(links):
        return struct.pack(f"<{len(links)}I", *links).ljust(512, b"\xff")

    def pack(tree):
        body, links, small, small_links = bytearray(), [], bytearray(), []
        entries = [{"name": "Root Entry", "kind": 5}]

        def add(folder, items):
            before, link = folder, "child"
            for name in sorted(items, key=lambda name: (len(name), name.upper())):
                before[link], item = len(entries), items[name]
                entries.append(entry := {"name": name, "kind": 1 if isinstance(item, dict) else 2})
                if isinstance(item, dict):
                    add(entry, item)
                else:
                    place = (small, small_links, 64) if len(item) < 4096 else (body, links, 512)
                    entry.update(start=store(item, *place), size=len(item))
                before, link = entry, "next"

        def record(name, kind, next=free, child=free, start=0, size=0):
            fields = len(name) * 2 + 2, kind, 1, free, next, child, start, size
            return struct.pack("<64sHBB3I36xIQ", name.encode("utf-16-le"), *fields)

        add(entries[0], tree)
        entries[0].update(start=store(bytes(small), body, links, 512), size=len(small))
        small_table = store(numbers(small_links), body, links, 512)
        listing = store(b"".join(record(**entry) for entry in entries), body, links, 512)
        head = struct.pack("<16x5H10x8I", 62, 3, 0xFFFE, 9, 6, 1, listing, 0, 4096, small_table, 1, end, 0)
        head = bytes.fromhex("d0cf11e0a1b11ae1") + head + numbers([len(links)])[:436]
        return head + body + numbers([*links, 0xFFFFFFFD])

    return pack


@pytest.fixture
def png():
    from PIL import Image

    Image.new("RGB", (40, 40), "red").save(picture := io.BytesIO(), "PNG")
    return picture.getvalue()
