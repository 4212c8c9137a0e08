"""A Hub dataset, gated by default, and files for it in GAIA's layout. Their questions are made up."""

import io
import json

import pyarrow
import pyarrow.parquet

from tests.fakes.server import Reply

TOKEN = "hf_0123456789abcdef"


def _row(task_id, level, answer, file_name=""):
    names = ("task_id", "Question", "Level", "Final answer", "file_name", "Annotator Metadata")
    return dict(
        zip(names, (task_id, f"Say {task_id}.", level, answer, file_name, {"Steps": "x"}), strict=True)
    )


def dataset(suffix="parquet"):
    splits = {
        "validation": [_row("a", "1", "a"), _row("b", "2", "1200", "b.txt"), _row("c", "2", "other")],
        "test": [_row("0-0-0-0-0", "0", "?"), _row("d", "1", "?"), _row("e", "3", "leaked")],
    }
    files = {"2023/validation/b.txt": b"**1200**"}
    for split, rows in splits.items():
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), table := io.BytesIO())
        lines = "\n".join(map(json.dumps, rows)).encode()
        files[f"2023/{split}/metadata.{suffix}"] = table.getvalue() if suffix == "parquet" else lines
    return files


class FakeHub:
    def __init__(self, serve, files, gated=True):
        self.commits, self.gated = {"1" * 40: files}, gated
        self.server = serve(self._handle)

    def _handle(self, request):
        if "/revision/" in request.path:
            commit = request.path.rpartition("/")[2].replace("main", max(self.commits))
            if commit not in self.commits:
                return Reply({"error": "Revision not found"}, 404)
            return {"sha": commit, "siblings": [{"rfilename": name} for name in self.commits[commit]]}
        if self.gated and request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return Reply({"error": "Access is restricted"}, 401, {"X-Error-Code": "GatedRepo"})
        commit, _, name = request.path.partition("/resolve/")[2].partition("/")
        return self.commits[commit][name]
