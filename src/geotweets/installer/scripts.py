"""Applies the files under sql/: migrations once, routines and views every time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg2
from psycopg2.errors import UndefinedFunction, UndefinedObject, UndefinedTable

from ..cluster import distribution
from ..database import Database
from . import routines, views, workers

SQL_DIR = Path(__file__).parent.parent / "sql"

_REAPPLIED = ["functions/**/*.sql", "views/*.sql", "procedures/*.sql"]


def create_roles(db: Database) -> None:
    _apply(db, SQL_DIR / "roles.sql")


def create_schema(db: Database) -> None:
    # Should someone else have made one just now, the file's first statement fails.
    db.execute(f'SET LOCAL search_path = "{db.schema}", pg_temp')
    _apply(db, SQL_DIR / "new_schema.sql")
    db.pin_search_path()


def migrate(db: Database) -> list[str]:
    """Apply the migrations that this schema lacks, and return their names."""
    missing = missing_migrations(db)
    for path in missing:
        with distribution.reaching_workers(db, distribution.is_distributed(db)):
            _apply(db, path)
        db.execute("INSERT INTO migrations (name) VALUES (%s)", path.stem)
    return [path.stem for path in missing]


def finish_upgrade(db: Database, migrations: list[str]) -> list[str]:
    """Run the parts of these migrations that need today's routines, and return what they say."""
    notes: list[str] = []
    with db.live_notices(notes.append):
        for path in sorted(SQL_DIR.glob("upgrade/*.sql")):
            if path.stem in migrations:
                _apply(db, path)
    return notes


def missing_migrations(db: Database) -> list[Path]:
    applied = set(db.column("SELECT name FROM migrations"))
    return [path for path in _migrations() if path.stem not in applied]


def unknown_migrations(db: Database) -> list[str]:
    known = [path.stem for path in _migrations()]
    return db.column("SELECT name FROM migrations WHERE name <> ALL(%s) ORDER BY name", known)


def reapply_routines_and_views(db: Database) -> None:
    """Replace in place, which keeps a site's grants, and drop the routines that no file makes."""
    # Bodies name temporary tables, and routines whose files come later.
    db.execute("SET LOCAL check_function_bodies = off")
    is_distributed = distribution.is_distributed(db)
    earlier = routines.present(db)

    # What a first install would make shows which routines must go, before anything binds to them.
    with db.rehearsal():
        routines.move_aside(db, earlier)
        views.move_ours_aside(db)
        paths = [path for stage in _stages(db) for path in _apply_in_any_order(db, stage)]
        retired = routines.outdated(earlier, routines.present(db))
    retired_oids = [old["oid"] for old in retired]
    with db.rehearsal():
        routines.unmask_forwarders(db, earlier)
        site_views = views.definitions(db, views.of_the_site(db, retired_oids))

    copies = workers.Copies(db, retired_oids) if is_distributed else None
    routines.clear_leftovers(db, earlier)
    with _as_superuser(db), distribution.reaching_workers(db, is_distributed):
        routines.move_aside(db, retired)
    for path in paths:
        _apply(db, path)
    known = {old["oid"] for old in earlier}
    successors = [new for new in routines.present(db) if new["oid"] not in known]
    routines.pass_on_grants(db, retired, successors)
    routines.close_to_public(db)

    with _as_superuser(db):
        views.replace(db, site_views)
        if copies:
            with db.rehearsal():  # What is in the way is named here, before Citus trips over it.
                routines.drop(db, retired)
            copies.update(site_views)
        with distribution.reaching_workers(db, is_distributed):
            routines.drop(db, retired)


def _stages(db: Database) -> list[list[Path]]:
    stages = [_REAPPLIED]
    if distribution.has_citus(db):
        stages.append(["cluster/with_citus/*.sql"])
    if distribution.is_distributed(db):
        stages.append(["cluster/distributed/*.sql"])
    return [[path for each in stage for path in sorted(SQL_DIR.glob(each))] for stage in stages]


def _apply_in_any_order(db: Database, paths: list[Path]) -> list[Path]:
    """A file that needs what a later one makes waits a round. Returns the order that worked."""
    applied = []
    while paths:
        waiting: dict[Path, psycopg2.Error] = {}
        for path in paths:
            try:
                with db.savepoint():
                    _apply(db, path)
                applied.append(path)
            except (UndefinedFunction, UndefinedObject, UndefinedTable) as error:
                waiting[path] = error
        if len(waiting) == len(paths):
            # Most of them only wait for the one that is at fault.
            for path, cause in list(waiting.items())[1:]:
                waiting[paths[0]].add_note(f"Also {path.name}: {cause.diag.message_primary}")
            raise waiting[paths[0]]
        paths = list(waiting)
    return applied


@contextmanager
def _as_superuser(db: Database) -> Iterator[None]:
    """Only that role may replace a site's view, and workers show it only what it sent itself."""
    db.execute("SET LOCAL ROLE NONE")
    yield
    db.execute("SET LOCAL ROLE geotweets_owner")


def _migrations() -> list[Path]:
    return sorted(SQL_DIR.glob("schema/[0-9][0-9][0-9]_*.sql"))


def _apply(db: Database, path: Path) -> None:
    try:
        db.execute(path.read_text(encoding="utf-8").replace("@schema@", f'"{db.schema}"'))
    except psycopg2.Error as error:
        error.add_note(f"While applying sql/{path.relative_to(SQL_DIR)}.")
        raise
