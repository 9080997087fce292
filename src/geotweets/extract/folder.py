"""A folder of Parquet with a file for each month, which can be brought up to date.

A file holds a month of `tweet_date`, whereas the archive has a version for each month of ids.
Nearly all of a file's tweets have ids of its own month. The others are *strays*. So a file's
*sources* are the version of its own month, and a digest of the strays that each other month gives
it. The folder's manifest lists them, and a file is written again when they change.
"""

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from ..draft import put_in_place, require_writable
from ..errors import GeotweetsError
from ..feeder import __version__
from ..programs.syncing import sync
from .coverage import missing_months
from .parquet import write_parquet
from .selection import Selection
from .times import Span, span_of_month

# Readers of Parquet skip names that start with _ or a dot.
MANIFEST = "_geotweets.json"
_DRAFT = ".geotweets-draft"
# A folder without tweets gets an empty file, so that readers find its columns.
_PLACEHOLDER = "0000-00"
_NO_FILE = "no file"
# What passes these may change with an upgrade.
_DECIDED_BY_OUR_RULES = {"words", "hashtags", "pattern", "within", "regions"}
# A standby cannot tell its timeline.
_IDENTITY = """
    SELECT CASE WHEN pg_is_in_recovery() THEN 'standby ' || 'final_db'::regclass::oid
    ELSE _archive_identity() END
"""

Sources = dict[str, str | None]  # by month, as 2020-09. None is never up to date.


@dataclass
class Update:
    """The months by what became of their files. An outdated one needs tweets that are away."""

    written: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)

    def warnings(self, folder: Path) -> list[str]:
        return [
            f"{_file_of(folder, month)} is outdated, and may hold tweets that were forgotten "
            "since. Update again once the missing month is back, or delete the file."
            for month in sorted(self.outdated)
        ]


def update_folder(selection: Selection, path: Path) -> Update:
    """In Hive's layout, from which pandas, DuckDB and Spark take the columns year and month."""
    require_writable(path if path.exists() else path.parent)
    path.mkdir(exist_ok=True)
    with _locked(path):
        folder = _Folder(path, selection)
        try:
            return _Updater(selection, folder).run()
        finally:
            folder.draft.unlink(missing_ok=True)


class _Updater:
    def __init__(self, selection: Selection, folder: "_Folder") -> None:
        self._selection = selection
        self._folder = folder
        self._coverage = selection.coverage
        self._versions = {_name(month): each for month, each in self._coverage.versions.items()}
        self._absent = {_name(m): each for m, each in missing_months(selection.db, Span()).items()}
        for month in self._absent.keys() & folder.strays:
            # The second part of a version changes as a month is restored, which outdates no file.
            earlier = folder.strays[month]["version"]
            if earlier and self._versions.get(month, "").startswith(f"{earlier.split()[0]} "):
                self._versions[month] = earlier
        # Once the database was recovered from a backup, no file is trusted.
        self._basis = selection.db.value(_IDENTITY)
        if selection.record().keys() & _DECIDED_BY_OUR_RULES:
            self._basis += f" {__version__}"

    def run(self) -> Update:
        folder, update = self._folder, Update()
        self._note_strays()
        wanted = self._wanted_sources()
        present = {month: folder.state_of(month) for month in wanted}
        lacking = {month for month in self._absent if not self._are_strays_known(month)}
        due = []
        for month, sources in wanted.items():
            state, absent = present[month], sources.keys() & self._absent
            is_current = None not in sources.values() and state.get("sources") == sources
            lacking |= absent.intersection(state["lacks"]) if is_current else absent
            if absent and folder.has(month):
                # It stays, as it may hold the only copy of those tweets.
                if not (is_current and all(map(self._are_strays_known, absent))):
                    update.outdated.append(month)
            elif not is_current or set(state["lacks"]) != absent or state["basis"] != self._basis:
                due.append(month)

        for month, tweets in zip(due, self._selection.split(map(_span, due)), strict=True):
            self._write(month, tweets, wanted[month], update)
        files = [month for month in wanted if folder.has(month)]
        update.kept = [month for month in files if month not in update.written + update.outdated]
        self._keep_it_readable(is_empty=not files)
        folder.save()
        self._name_only(lacking)
        return update

    def _note_strays(self) -> None:
        """Reads those of each month of ids that has changed, and of no other."""
        known = self._folder.strays
        partitions = {_name(month): each for month, each in self._coverage.partitions.items()}
        for month in known.keys() - partitions - self._absent.keys():
            del known[month]
        for month in sorted(partitions.keys() - self._absent):
            if self._are_strays_known(month) and known[month]["basis"] == self._basis:
                continue
            ids = partitions[month].first_id, partitions[month].last_id
            version, digests = self._versions.get(month), self._selection.strays(*ids, _span(month))
            if self._coverage.changes([ids]).away:
                version, digests = None, known.get(month, {}).get("digests", {}) | digests
            known[month] = {"version": version, "basis": self._basis, "digests": digests}

    def _are_strays_known(self, month: str) -> bool:
        version = self._versions.get(month)
        return bool(version and version == self._folder.strays.get(month, {}).get("version"))

    def _wanted_sources(self) -> dict[str, Sources]:
        strays = self._folder.strays
        wanted: dict[str, Sources] = {m: {} for m in self._folder.files if m != _PLACEHOLDER}
        for month in {*strays, *self._absent}:
            if not _span(month).within(self._selection.span).is_empty():
                wanted.setdefault(month, {})[month] = self._versions.get(month)
            for other, digest in strays.get(month, {}).get("digests", {}).items():
                wanted.setdefault(other, {})[month] = digest
        return dict(sorted(wanted.items()))

    def _write(self, month: str, tweets: Selection, sources: Sources, update: Update) -> None:
        folder = self._folder
        has_tweets = folder.write_draft(tweets)
        changes = self._coverage.changes(tweets.id_ranges())
        if changes.away and folder.has(month):
            update.outdated.append(month)
            return
        state = {
            "sources": sources | dict.fromkeys(map(_name, changes.away | changes.written)),
            "lacks": sorted(sources.keys() & self._absent),
            "basis": self._basis,
        }
        if has_tweets:
            update.written.append(month)
        elif folder.has(month):
            update.removed.append(month)
        folder.publish(month, state, has_tweets)

    def _keep_it_readable(self, is_empty: bool) -> None:
        if is_empty == self._folder.has(_PLACEHOLDER):
            return
        if is_empty:
            self._folder.write_draft(self._selection.split([Span(0, 0)])[0])
        self._folder.publish(_PLACEHOLDER, {}, is_empty)

    def _name_only(self, lacking: set[str]) -> None:
        """An absent month is no fault of the folder as long as its files are up to date."""
        for month, missing in self._absent.items():
            if month not in lacking:
                self._coverage.excused.add(_first_day(month))
            elif self._folder.strays.get(month, {}).get("digests"):
                self._coverage.months[_first_day(month)] = missing


class _Folder:
    """The manifest and the files that it lists. It refuses to change any other."""

    def __init__(self, path: Path, selection: Selection) -> None:
        self._path = path
        self.draft = path / _DRAFT
        archive = selection.db.value("SELECT _archive_id()::text")
        self._manifest = self._read(archive, json.loads(json.dumps(selection.record())))
        self.strays: dict[str, dict[str, Any]] = self._manifest["strays"]
        # For each month, what is known of each file that may be there, by its stamp.
        self.files: dict[str, dict[str, dict[str, Any]]] = self._manifest["files"]

    def has(self, month: str) -> bool:
        return os.path.lexists(_file_of(self._path, month))

    def state_of(self, month: str) -> dict[str, Any]:
        file, states = _file_of(self._path, month), self.files.get(month, {})
        if not self.has(month):
            return states.get(_NO_FILE, {})
        if file.is_symlink() or not file.is_file() or (stamp := _stamp(file)) not in states:
            raise GeotweetsError(
                f"{file} is not the file that extract wrote.", "Move it away, and update again."
            )
        return states[stamp]

    def write_draft(self, tweets: Selection) -> bool:
        self.draft.unlink(missing_ok=True)
        write_parquet(tweets, self.draft)
        return bool(pq.read_metadata(self.draft).num_rows)

    def publish(self, month: str, state: dict[str, Any], has_file: bool) -> None:
        """The manifest knows both the old file and the new, so a crash may come at any moment."""
        self.state_of(month)  # Writing may have taken hours.
        file, stamp = _file_of(self._path, month), _stamp(self.draft) if has_file else _NO_FILE
        self.files.setdefault(month, {})[stamp] = state
        self.save()
        if has_file:
            file.parent.mkdir(parents=True, exist_ok=True)
            put_in_place(self.draft, file)
        elif self.has(month):
            file.unlink()
            sync(str(file.parent))
            with suppress(OSError):  # They may hold other files.
                file.parent.rmdir()
                file.parent.parent.rmdir()
        self.files[month] = {stamp: state}

    def save(self) -> None:
        manifest, draft = self._path / MANIFEST, self._path / f"{_DRAFT}-manifest"
        text = json.dumps(self._manifest, indent=1, sort_keys=True)
        if not manifest.exists() or manifest.read_text() != text:
            draft.unlink(missing_ok=True)
            draft.write_text(text)
            put_in_place(draft, manifest)

    def _read(self, archive: str, filters: object) -> dict[str, Any]:
        manifest: dict[str, Any] = {
            "archive": archive,
            "filters": filters,
            "strays": {},
            "files": {},
        }
        another = "Name a new folder."
        try:
            found = json.loads((self._path / MANIFEST).read_bytes())
            manifest = {key: found[key] for key in manifest}
        except FileNotFoundError:
            if any(each.name != "lost+found" for each in self._path.glob("[!.]*")):
                cause = f"{self._path} is not empty, and has no {MANIFEST} that lists its files."
                raise GeotweetsError(cause, another) from None
        except (KeyError, TypeError, ValueError):
            raise GeotweetsError(f"{self._path / MANIFEST} is damaged.", another) from None
        if manifest["archive"] != archive:
            raise GeotweetsError(f"{self._path} is a copy of another archive.", another)
        if manifest["filters"] != filters:
            raise GeotweetsError(
                f"{self._path} has other filters or columns: {json.dumps(manifest['filters'])}.",
                "Give the same again, or name a new folder.",
            )
        return manifest


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GeotweetsError(f"Another extract is updating {folder}.") from None
        yield
    finally:
        os.close(descriptor)


def _file_of(folder: Path, month: str) -> Path:
    year, number = map(int, month.split("-"))
    return folder / f"year={year}" / f"month={number}" / "tweets.parquet"


def _stamp(file: Path) -> str:
    """Of its size and its footer, which survive a copy of the folder, but no rewriting."""
    with file.open("rb") as opened:
        size = opened.seek(0, os.SEEK_END)
        opened.seek(max(size - (64 << 10), 0))
        return f"{size} {hashlib.sha256(opened.read()).hexdigest()}"


def _name(month: date) -> str:
    return month.isoformat()[:7]


def _first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def _span(month: str) -> Span:
    return span_of_month(_first_day(month))
