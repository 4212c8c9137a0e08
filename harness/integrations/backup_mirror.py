"""Brings the runs on this disk and those in RUNS_DATASET into step, and loses nothing from either.

Each run is one ZIP file there. What is new in the dataset is taken in first, and what is new here is then
saved. A copy is replaced only by one that holds all of it. If neither of two copies holds the other, the one
here keeps its name and the other is set aside, as by Start over.
"""

import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from common import remove, write_whole
from harness.integrations.backup_dataset import Dataset, Overtaken, content_ids
from harness.store import archive
from harness.store.moving import aside_path, move_run, set_aside
from harness.store.progress import Progress, holds, log_files, progress_of
from harness.store.run_folder import RunFolder
from harness.store.run_paths import ordinary_files
from settings import UserError

_SET_ASIDE = re.compile(r"-\d{8}-\d{6}-\d{3}")  # what aside_path adds to a name


@dataclass(frozen=True)
class _Stored:
    """What is known of one ZIP in the dataset."""

    ids: frozenset[str]
    progress: Progress | None
    version: object = None
    """The version of the run on this disk that needs no saving, if there is one."""
    refusal: str = ""
    """Why it could not be restored. Such a file is never deleted or lost."""


class Mirror:
    """Mirrors the runs in some folders of RUNS_DIR. `tell` is given what the user should know.

    It keeps what it knows in memory only. So a run that is missing after a restart is restored, and only a
    run that is deleted while the page is running is deleted from the dataset.
    """

    def __init__(self, runs_dir: Path, folders: Sequence[Path], tell: Callable[[str], None]) -> None:
        self._runs_dir = runs_dir
        self._folders = folders
        self._tell = tell
        self._stored: dict[str, _Stored] = {}
        self.has_restored = False

    def take_in(self, dataset: Dataset, scratch: Path) -> None:
        """Bring this disk up to date with the dataset."""
        if not self._runs_dir.exists():  # the disk was wiped, which is no wish to delete anything
            self._stored.clear()
        names = [name for name in dataset.files if self._is_ours(name)]
        # A copy that was set aside has a longer name, and must be here before its original is judged.
        for name in sorted(names, key=len, reverse=True):
            self._take_if_changed(name, dataset, scratch)
        only_here = self._runs().keys() - dataset.files.keys()
        for name in only_here:
            if name in self._stored or not self.has_restored:
                with contextlib.suppress(UserError):
                    self._follow_start_over(name, dataset)
        self.has_restored = True

    def save(self, dataset: Dataset, scratch: Path) -> None:
        """Bring the dataset up to date with this disk, in one commit."""
        runs = self._runs()
        uploads: dict[str, Path] = {}
        newly_stored: dict[str, _Stored] = {}
        for name, run in runs.items():
            known = self._stored.get(name)
            version = _version(run)
            if known and known.version == version:
                continue
            if name in dataset.files and not known:  # the dataset's copy has not been taken in yet
                continue
            replaced = known if name in dataset.files else None

            progress = progress_of(run)
            if replaced and replaced.refusal:
                if progress is None:
                    continue  # both are damaged
                # The copy that could not be restored moves to another name, so that it is not lost.
                other_name = self._name_of(_new_aside(run))
                uploads[other_name] = dataset.download(name)
                newly_stored[other_name] = replaced

            zip_path = scratch / f"{len(uploads)}.zip"
            with zip_path.open("wb") as file:
                archive.pack(run, file)
            is_intact = progress is None or progress.is_in(run)
            if not is_intact or (replaced and self._has_gone_back(name, replaced)):
                raise Overtaken("a run was moved while it was being saved")
            uploads[name] = zip_path
            newly_stored[name] = _Stored(content_ids(zip_path), progress, version)

        deleted_here = [
            name for name, known in self._stored.items() if name not in runs and not known.refusal
        ]
        dataset.commit(uploads, deleted=[name for name in deleted_here if name in dataset.files])
        self._stored |= newly_stored
        for name in deleted_here:
            del self._stored[name]

    def _take_if_changed(self, name: str, dataset: Dataset, scratch: Path) -> None:
        """Take in one of the dataset's ZIPs, unless this disk is known to have all that it holds."""
        known = self._stored.get(name)
        if known and self._has_gone_back(name, known):
            known = None
        if known and dataset.files[name] in known.ids:
            return
        file = dataset.download(name)
        if known and content_ids(file) == known.ids:
            return
        self._stored.pop(name, None)
        try:
            self._stored[name] = self._take(name, file, dataset, scratch)
        except UserError as error:  # until it has been taken in, it is not saved over either
            self._tell(f"The backup's copy of {_title(self._place(name))} has to wait. {error}")

    def _take(self, name: str, file: Path, dataset: Dataset, scratch: Path) -> _Stored:
        """Combine the dataset's ZIP with the run of that name here. Raise UserError if that is in use."""
        ids = content_ids(file)
        try:
            theirs = archive.unpack(file, scratch / "runs")
        except UserError as error:  # one damaged run must not stop the others from being kept
            self._tell(f"{name} could not be restored, and stays in the dataset. {error}")
            return _Stored(ids, None, refusal=str(error))
        stored = _Stored(ids, progress_of(theirs))
        mine = self._place(name)
        if mine.contents() and not mine.exists():  # they have lost their run.json, and may still be of use
            move_run(mine, _new_aside(mine))
        version = _version(mine)
        if holds(mine, theirs) and holds(theirs, mine):
            stored = replace(stored, version=version)
        else:
            self._follow_start_over(name, dataset)
            if not mine.exists() or holds(theirs, mine):
                stored = replace(stored, version=_catch_up(mine, theirs))
            elif not holds(mine, theirs):
                self._keep_aside(mine, theirs)
        remove(theirs.path)
        return stored

    def _follow_start_over(self, name: str, dataset: Dataset) -> None:
        """Remove a run that another machine has set aside, if the copy that was set aside holds all of it."""
        mine = self._place(name)
        for aside in _asides(mine):
            if self._name_of(aside) in dataset.files and holds(aside, mine):
                moved = set_aside(mine)
                if moved and holds(aside, RunFolder(moved)):  # it may have grown just before the move
                    remove(moved)
                self._stored.pop(name, None)
                self._tell(f"Another machine has set {_title(mine)} aside. It is kept as an earlier one.")
                return

    def _keep_aside(self, mine: RunFolder, theirs: RunFolder) -> None:
        """Keep the dataset's copy beside the one here. An earlier state of it is brought up to date."""
        asides = _asides(mine)
        if any(holds(aside, theirs) for aside in asides):
            return
        behind = [aside for aside in asides if holds(theirs, aside)]
        if behind:
            _catch_up(behind[0], theirs)
        else:
            _catch_up(_new_aside(mine), theirs)
        self._tell(f"The backup's copy of {_title(mine)} differs from the one here, so both are listed.")

    def _has_gone_back(self, name: str, known: _Stored) -> bool:
        """Whether a run here is damaged or is an older copy, and only the dataset has what it lacks."""
        run = self._place(name)
        if not known.progress or not run.exists():
            return False
        if known.version == _version(run):
            return False
        progress = progress_of(run)
        if progress and progress.started != known.progress.started:
            return False  # a new run, after the user set the other aside or deleted it
        copies = [run, *_asides(run)]
        return not any(known.progress.is_in(copy) for copy in copies)

    def _runs(self) -> dict[str, RunFolder]:
        """Return the runs on this disk, by the names of their ZIPs."""
        runs = {}
        for folder in self._folders:
            for run in archive.runs_in(folder).values():
                runs[self._name_of(run)] = run
        return runs

    def _is_ours(self, name: str) -> bool:
        """Whether a file of the dataset is a run that belongs in one of the mirrored folders."""
        path = self._place(name).path
        return name.endswith(".zip") and path.parent in self._folders and not path.name.startswith(".")

    def _place(self, name: str) -> RunFolder:
        """Return where on this disk the run in the dataset's ZIP of this name belongs."""
        return RunFolder(self._runs_dir / name.removesuffix(".zip"))

    def _name_of(self, run: RunFolder) -> str:
        return f"{run.path.relative_to(self._runs_dir).as_posix()}.zip"


def _catch_up(run: RunFolder, newer: RunFolder) -> object:
    """Bring a run up to date from a newer copy, or fill its empty place. Return the run's new version."""
    with run.writing():
        if run.exists() and not holds(newer, run):
            raise UserError(f"{run.path} has just been added to.")
        # Nothing is deleted and run.json goes last, so a copy that is cut off loses nothing.
        for top in newer.contents():
            for file in ordinary_files(top):
                target = run.file(file.relative_to(newer.path).as_posix())
                target.parent.mkdir(parents=True, exist_ok=True)
                write_whole(target, file.read_bytes())
        return _version(run)


def _asides(run: RunFolder) -> list[RunFolder]:
    """Return the runs that were set aside from this one's place."""
    prefix = run.path.name
    asides = []
    for name, neighbour in archive.runs_in(run.path.parent).items():
        if name.startswith(prefix) and _SET_ASIDE.fullmatch(name.removeprefix(prefix)):
            asides.append(neighbour)
    return asides


def _new_aside(run: RunFolder) -> RunFolder:
    """Return an unused place beside a run, named as if the run had been set aside now."""
    return RunFolder(run.path.with_name(aside_path(run).name))


def _title(run: RunFolder) -> str:
    if run.path.parent.name == "asked":
        return "a conversation"
    return f"the run “{run.path.name}”"


def _version(run: RunFolder) -> object:
    """Return a value that changes whenever the run does, even while a question is only half answered."""
    log_sizes = [path.stat().st_size for path in log_files(run)]
    return run.version(), log_sizes
