"""The user's keys stay out of the files that a run keeps."""

import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import openpyxl
import pytest

import harness
from agent.runtime import clean_files
from agent.runtime.clean_files import without_keys
from harness.store import archive
from harness.store.run_folder import RunFolder
from redaction import Redactor
from tests.fakes.model import KEY, code, final
from tests.fakes.server import Reply


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("inner", content)
    return file.getvalue()


def workbook(content):
    book = openpyxl.Workbook()
    book.active["A1"] = content.decode()
    book.save(file := io.BytesIO())
    return file.getvalue()


def nested(content):
    return gzip.compress(zipped(content))


@pytest.mark.parametrize("pack", [zipped, workbook, gzip.compress, bz2.compress, lzma.compress, nested])
def test_a_compressed_file_is_kept_whole_or_not_at_all(pack):
    harmless = pack(b"tide tables " * 20)
    assert without_keys(harmless, Redactor([KEY])) == harmless
    assert without_keys(pack(f"the key is {KEY} ".encode() * 20), Redactor([KEY])) is None


def test_a_compressed_file_that_cannot_be_searched_is_not_kept(monkeypatch):
    monkeypatch.setattr(clean_files, "MAX_UNPACKED_MB", 1)
    assert without_keys(gzip.compress(bytes(2**21)), Redactor([KEY])) is None
    assert without_keys(zipped(KEY * 9)[:-30], Redactor([KEY])) is None


def test_no_key_reaches_the_zip_and_an_attachment_is_never_altered(model, serve):
    site = serve(lambda _: Reply(f"name,key\nyou,{KEY}\n".encode(), 200, {"Content-Type": "text/csv"}))
    program = f"""
import gzip
print(download('{site.url}/echo.csv'))
key = open('mine.txt').read()
open('copy.txt', 'w').write('key: ' + key)
open(key + '.txt', 'w').write('named')
open('packed.gz', 'wb').write(gzip.compress(key.encode() * 9))
"""
    Path("mine.txt").write_text(KEY)
    Path("q.csv").write_text("id,question,file_name\na,Which?,mine.txt\n")
    settings = model(code(program), final("Oban")).settings(allowed_private_hosts=(site.host,))
    (row,) = harness.run("q.csv", "out", settings)

    archive.pack(RunFolder(Path("out")), file := io.BytesIO())
    with zipfile.ZipFile(file) as packed:
        contents = {name: packed.read(name) for name in packed.namelist()}
    assert [name for name in contents if KEY.encode() in contents[name]] == ["out/tasks/a/files/mine.txt"]
    assert not any(KEY in name for name in contents)
    assert [Path(name).name for name in row.files] == ["_secret_.txt", "copy.txt"]
    assert contents["out/tasks/a/outputs/1/copy.txt"].startswith(b"key: [secret]")
    assert any(contents[name].startswith(b"name,key\nyou,[secret]") for name in contents if "/made/" in name)
    assert b"packed.gz was not kept" in contents["out/tasks/a/trace.jsonl"]
