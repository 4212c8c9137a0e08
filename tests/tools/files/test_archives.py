import gzip
import io
import tarfile

import pytest

from tools import ToolError, files
from tools.builtin import read, tables


def test_members_are_read_and_unpacked(context, put, zipped):
    inner = zipped({"deep.txt": "far down"})
    members = {"d/a.csv": "x,y\n1,2\n", "inner.zip": inner, "bad.pdf": "%PDF-", "__MACOSX/._a": "junk"}
    name = put("all.zip", zipped(members))
    text = read(context, name)
    assert "# all_zip/d/a.csv\n## a.csv (A1:B2)\n|1|A:x|B:y|" in text
    assert "# all_zip/inner_zip/deep.txt\nfar down" in text
    assert "# all_zip/bad.pdf\nNot read: The PDF is damaged" in text
    assert "junk" not in text
    assert (context.workspace / "all_zip/d/a.csv").read_text() == "x,y\n1,2\n"
    assert tables(context, name)[0]["rows"] == [[1, 2]]


def test_members_with_like_names_are_all_kept(text_of, zipped):
    text = text_of("a.zip", zipped({"a?.txt": "one", "a*.txt": "two", "A_.txt": "three"}))
    assert text.endswith("# a_zip/a_.txt\none\n# a_zip/a_-2.txt\ntwo\n# a_zip/A_-3.txt\nthree")


def test_an_archive_is_read_again_while_a_member_is_open(context, put, zipped):
    name = put("all.zip", zipped({"a.txt": "one"}))
    first = read(context, name)
    with (context.workspace / "all_zip/a.txt").open("rb"):  # as after the model's Image.open()
        assert files.read(context, context.workspace / name).text() == first


def test_names_that_windows_reserves_are_changed(text_of, zipped):
    members = {"aux/nul.txt": "one", "b:c.txt": "two", "d. /e.txt. ": "three"}
    text = text_of("a.zip", zipped(members))
    assert text.endswith("# a_zip/_aux/_nul.txt\none\n# a_zip/b_c.txt\ntwo\n# a_zip/d/e.txt\nthree")


def test_files_with_long_like_names_get_short_folders_of_their_own(context, text_of, zipped):
    for year in ("2019", "2020"):
        text_of(f"{'harbour ' * 8}{year}.zip", zipped({"a.txt": year}))
    members = list(context.workspace.glob("*_zip/a.txt"))
    assert {member.read_text() for member in members} == {"2019", "2020"}
    assert all(len(member.parent.name) < 60 for member in members)


def test_tar_and_gzip(text_of):
    with tarfile.open(fileobj=(saved := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("a.txt")
        member.size = 5
        archive.addfile(member, io.BytesIO(b"hello"))
    assert text_of("a.tgz", saved.getvalue()).endswith("# a_tgz/a.txt\nhello")
    assert text_of("b.csv.gz", gzip.compress(b"x,y\n1,2\n")).endswith("|2|1|2|")


def test_media_go_to_the_media_reader_and_only_a_few_at_once(monkeypatch, text_of, zipped, png):
    def media_text(context, path, kind):
        if kind == "audio":
            raise ToolError("no ears")
        return f"seen {kind} {path.name}"

    monkeypatch.setattr("tools.media.media_file.media_text", media_text)
    assert text_of("unnamed", png) == "seen image unnamed"
    with pytest.raises(ToolError, match="no ears"):
        text_of("a.flac", b"fLaC\0\0")
    text = text_of("a.zip", zipped({"s.flac": b"fLaC\0\0", **{f"{n}.png": png for n in range(6)}}))
    assert "Not read: no ears" in text
    assert "seen image 4.png" in text
    assert text.endswith("[Image: read('a_zip/5.png')]")
