"""Installs or upgrades one copy of the pipeline, in one transaction."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .. import config
from ..cluster import access, distribution
from ..database import Database, Row
from ..errors import GeotweetsError
from ..feeder import __version__
from . import bare_names, feeder_command, folders, scripts, workers
from .pause import pause_pipeline


@dataclass(frozen=True)
class InstallOptions:
    """What to set. None keeps the present value, or the default on a first install."""

    data_dir: Path | None = None
    output_dir: Path | None = None
    ledger_dir: Path | None = None
    python: Path | None = None
    export_format: str | None = None
    max_rows: int | None = None  # 0 lifts the limit
    max_bad_percent: float | None = None
    min_free_gb: float | None = None
    jobs: int | None = None
    overwrite_exports: bool = False
    distribute: bool = False


@dataclass(frozen=True)
class Installation:
    previous_version: str | None
    migrations: list[str]
    settings: Row
    notes: list[str]
    ledger_dir: str | None
    replayed_requests: int  # They are on the lists, and an erasure has yet to finish them.


def install(
    db: Database, options: InstallOptions, on_wait: Callable[[str], None] = print
) -> Installation:
    """Nothing lasts unless the server proves that it can run the feeder and use the folders."""
    _check_server(db)
    _refuse_foreign_schema(db)
    if not options.distribute and not distribution.is_distributed(db):
        return _install(db, options, on_wait)

    access.require_workers(db)
    with db.transaction():
        distribution.keep_local(db)
        scripts.create_roles(db)
    access.admit_owner(db)
    installation = _install(db, options, on_wait)
    if not distribution.is_distributed(db):
        with db.transaction():
            pause_pipeline(db, on_wait, "EXCLUSIVE")
            workers.spread_final_db(db)
        # The routines follow. In the same transaction, Citus would wait for its own locks.
        _install(db, InstallOptions(), on_wait)
    installation.notes.append(distribution.describe(db))
    return installation


def _install(db: Database, options: InstallOptions, on_wait: Callable[[str], None]) -> Installation:
    with db.transaction():
        distribution.keep_local(db)
        db.execute("SELECT pg_advisory_xact_lock(hashtextextended('geotweets install', 0))")
        db.pin_search_path()  # Another install may have made the schema meanwhile.
        scripts.create_roles(db)
        if db.is_installed():
            # A migration may alter settings, and raising the mode only then could deadlock.
            mode = "ACCESS EXCLUSIVE" if scripts.missing_migrations(db) else "EXCLUSIVE"
            pause_pipeline(db, on_wait, mode)
            previous = db.rows("SELECT * FROM settings")[0]
            before = db.value("SELECT to_jsonb(settings)::text FROM settings")
            _refuse_newer(db, previous["version"])
        else:
            previous, before = {}, None
            scripts.create_schema(db)

        data_dir = _folder(options.data_dir, previous.get("data_dir"))
        output_dir = _folder(options.output_dir, previous.get("output_dir"))
        folders.refuse_shared_output(db, output_dir)
        folders.create_output(db, output_dir)
        if ledger_dir := options.ledger_dir and _folder(options.ledger_dir, None):
            folders.create_output(db, ledger_dir)

        db.execute("SET LOCAL ROLE geotweets_owner")
        migrations = scripts.migrate(db)
        scripts.reapply_routines_and_views(db)
        _save_settings(db, options, data_dir, output_dir)
        checks = feeder_command.choose(db, options.python, previous.get("feeder_command"))
        folders.refuse_unusable(checks)
        db.execute(
            "UPDATE settings SET jobs = coalesce(%s, jobs, least(_server_cores(), %s))",
            options.jobs,
            config.MAX_DEFAULT_JOBS,
        )
        if not previous or not folders.same(output_dir, previous["output_dir"]):
            if not options.overwrite_exports:
                folders.refuse_foreign_exports(db, output_dir)
            is_copy = folders.give_copy_a_new_id(db, take_over=options.overwrite_exports)
            if is_copy or not options.overwrite_exports:
                folders.leave_foreign_ledger(db)
        if ledger_dir:
            folders.choose_ledger(db, ledger_dir)
        notes = (
            scripts.finish_upgrade(db, migrations) if previous else _inherit_requests(db, data_dir)
        )
        db.execute("SET LOCAL ROLE NONE")
        db.execute("SELECT _watch_partitions()")  # One that a site has made may have another owner.

        settings = db.rows("SELECT * FROM settings")[0]
        notes += bare_names.offer(db)
        notes += folders.own_output(db, take_over=options.overwrite_exports)
        replayed = db.value(
            "SELECT count(*) FROM _requests_to_forget WHERE is_replay AND finished_at IS NULL"
        )
        if replayed:
            notes.append(f"Requests to forget that are carried out again: {replayed:,}.")
        if previous.get("version") != __version__:
            notes.append(folders.KEEP_ADVICE)
        db.execute("SELECT _log_install(%s, %s)", before, migrations)
        ledger = folders.claimed_ledger(db)
    return Installation(previous.get("version"), migrations, settings, notes, ledger, replayed)


def _inherit_requests(db: Database, data_dir: str) -> list[str]:
    """A new schema would load again what the others on its data folder have forgotten."""
    others = list(folders.others_using(db, "data_dir", data_dir))
    requests = db.column("SELECT _inherit_requests(%s::name[])", others)
    return [f"It inherits {request}." for request in requests]


def _check_server(db: Database) -> None:
    db.require_superuser("Installing")
    if (encoding := db.value("SHOW server_encoding")) != "UTF8":
        raise GeotweetsError(
            f"The database's encoding is {encoding}, and tweets need UTF8.",
            "Make another: createdb --encoding=UTF8 --locale=C.UTF-8 --template=template0 NAME",
        )


def _refuse_newer(db: Database, version: str) -> None:
    def numbers(text: str) -> list[int]:
        return [int(part) for part in re.findall(r"\d+", text)[:3]]

    unknown = scripts.unknown_migrations(db)
    if unknown or numbers(version) > numbers(__version__):
        evidence = f"migration {unknown[0]}" if unknown else f"version {version}"
        raise GeotweetsError(
            f"Schema {db.schema} has {evidence}, which is newer than this geotweets "
            f"({__version__}).",
            "Upgrade geotweets, or install beside it with --schema NAME.",
        )


def _refuse_foreign_schema(db: Database) -> None:
    exists = db.value("SELECT TRUE FROM pg_namespace WHERE nspname = %s", db.schema)
    if exists and not db.is_installed():
        raise GeotweetsError(
            f"Schema {db.schema} exists, and geotweets did not make it.",
            "Choose another name with --schema NAME.",
        )


def _folder(given: Path | None, previous: str | None) -> str:
    if given:
        # Links stay unresolved, so that a site can repoint them.
        return os.path.normpath(given.absolute())
    if previous:
        return previous
    raise GeotweetsError(
        "A first install needs both folders.", "Add --data-dir DIR and --output-dir DIR."
    )


def _save_settings(db: Database, options: InstallOptions, data_dir: str, output_dir: str) -> None:
    db.execute(
        """
        INSERT INTO settings (version, feeder_command, data_dir, output_dir)
        VALUES (%s, '{}', %s, %s)
        ON CONFLICT ((TRUE)) DO UPDATE
        SET version = excluded.version, data_dir = excluded.data_dir,
            output_dir = excluded.output_dir
        """,
        __version__,
        data_dir,
        output_dir,
    )
    db.execute(
        """
        UPDATE settings
        SET export_format = coalesce(%s, export_format), min_free_gb = coalesce(%s, min_free_gb),
            max_bad_percent = coalesce(%s, max_bad_percent),
            max_rows = nullif(coalesce(%s, max_rows), 0)
        """,
        options.export_format,
        options.min_free_gb,
        options.max_bad_percent,
        options.max_rows,
    )
