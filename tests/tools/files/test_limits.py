import io
import struct
import tarfile

import docx
import pytest

from agent.runtime.incoming_files import copy_attachments, fetch_new_files
from agent.task import Question
from tests.platforms import link_or_skip
from tools import ToolError, files
from tools.files import worker


def with_directory_field(archive, offset, field):
    at = archive.rindex(b"PK\1\2") + offset
    return archive[:at] + field + archive[at + len(field) :]


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.txt").write_text("not for the model")
    return tmp_path / "outside"


@pytest.mark.parametrize("member", ["big.txt", "word/document.xml"])
def test_an_archive_that_expands_too_far_is_not_unpacked(context, text_of, zipped, member):
    with pytest.raises(ToolError, match="expands to more than 1024 MB"):
        text_of("a.zip", with_directory_field(zipped({member: "0"}), 24, struct.pack("<I", 2**31)))
    assert not (context.workspace / "a_zip").exists()


def test_too_many_members(text_of, zipped):
    with pytest.raises(ToolError, match="10,000 members"):
        text_of("a.zip", zipped(dict.fromkeys(map(str, range(10_001)), "")))


def test_nesting_stops(text_of, zipped):
    content = zipped({"core.txt": "the core"})
    for _ in range(4):
        content = zipped({"a.zip": content})
    text = text_of("a.zip", content)
    assert "nested more than 4 deep" in text
    assert "the core" not in text


def test_repeats_cannot_make_a_vast_table(text_of, zipped):
    row = f'<table-cell number-columns-repeated="9999"><p>{"x" * 9999}</p></table-cell>'
    sheet = f'<table name="a"><table-row number-rows-repeated="9999">{row}</table-row></table>'
    content = f"<all><body><spreadsheet>{sheet}</spreadsheet></body></all>"
    with pytest.raises(ToolError, match="the reader's limit"):
        text_of("a.ods", zipped({"mimetype": "", "content.xml": content}))


def test_passwords(text_of, zipped):
    with pytest.raises(ToolError, match="password-protected"):
        text_of("a.zip", with_directory_field(zipped({"a.txt": "x"}), 8, b"\1"))
    with pytest.raises(ToolError, match="password-protected"):
        text_of(
            "a.odt",
            zipped({"mimetype": "", "content.xml": "", "META-INF/manifest.xml": "<encryption-data/>"}),
        )
    text = text_of("b.zip", with_directory_field(zipped({"open.txt": "free", "shut.txt": "x"}), 8, b"\1"))
    assert "shut.txt: not unpacked (password-protected)" in text
    assert text.endswith("free")


# The rest run outside the confined worker, to show that the readers are safe where it protects less.


@pytest.fixture
def unconfined(context, put, monkeypatch):
    monkeypatch.chdir(context.workspace)
    return lambda name, content: "".join(worker.text(put(name, content), 60, None, None))


def test_external_entities_are_not_followed(unconfined, zipped, outside):
    doctype = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(outside / "private.txt").as_uri()}">]>'
    body = f"{doctype}<document><p><r><t>before &e;after</t></r></p></document>"
    assert unconfined("a.docx", zipped({"word/document.xml": body}, docx.Document())) == "before after"
    assert unconfined("a.xml", body) == body


def test_member_names_and_links_stay_in_the_folder(context, unconfined, zipped, outside):
    unconfined("a.zip", zipped({"../../outside/new.txt": "x", "..\\up.txt": "y"}))
    assert (context.workspace / "a_zip/outside/new.txt").exists()
    assert (context.workspace / "a_zip/up.txt").exists()
    with tarfile.open(fileobj=(saved := io.BytesIO()), mode="w") as archive:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside / "private.txt")
        archive.addfile(link)
    assert unconfined("a.tar", saved.getvalue()).endswith("not unpacked (a link, which is not followed)")


def test_links_in_the_workspace_are_not_followed(context, unconfined, zipped, outside):
    link_or_skip(context.workspace / "a_zip", outside)
    assert "link out of this task's folder" in unconfined("a.zip", zipped({"private.txt": "changed"}))
    assert (outside / "private.txt").read_text() == "not for the model"
    with pytest.raises(ToolError, match="link out of this task's folder"):
        files.read(context, context.workspace / "a_zip/private.txt").text()


@pytest.fixture
def large(tmp_path):
    """`large(megabytes)` is a file of that size, which takes no room on the disk."""

    def make(megabytes, name="large.txt"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(megabytes * 2**20)
        return tmp_path / name

    return make


def test_attachments_that_do_not_fit_together_are_not_copied(make_context, large):
    context = make_context(sandbox_disk_mb=3)
    with pytest.raises(ToolError, match="SANDBOX_DISK_MB"):
        copy_attachments(Question("?", (large(2, "a.txt"), large(2, "b.txt"))), context)
    assert [path.name for path in context.workspace.glob("*.txt")] == ["a.txt"]


def test_a_tools_oversized_file_is_not_copied(make_context, large):
    context = make_context(sandbox_disk_mb=3)
    with pytest.raises(ToolError, match="SANDBOX_DISK_MB"):
        fetch_new_files(context, f"Saved as {large(4)}.", since=0)
    assert not (context.workspace / "large.txt").exists()
