"""Applies the files under sql/: migrations once, routines and views every time."""

from collections.abc import Callable
from pathlib import Path

import psycopg2
from psycopg2.errors import (
    AmbiguousFunction,
    InvalidFunctionDefinition,
    UndefinedFunction,
    UndefinedObject,
    UndefinedTable,
    WrongObjectType,
)

from ..cluster import distribution
from ..database import Database
from .routines import EarlierRoutines

SQL_DIR = Path(__file__).parent.parent / "sql"

_REAPPLIED = ["functions/**/*.sql", "views/*.sql", "procedures/**/*.sql", "cluster/*.sql"]


def create_roles(db: Database) -> None:
    _apply(db, SQL_DIR / "roles.sql")


def create_schema(db: Database) -> None:
    _apply(db, SQL_DIR / "new_schema.sql")


def migrate(db: Database) -> list[str]:
    """Apply the migrations that this schema lacks, and return their names."""
    missing = missing_migrations(db)
    for path in missing:
        with distribution.reaching_workers(db, distribution.is_distributed(db)):
            _apply(db, path)
        db.execute("INSERT INTO migrations (name) VALUES (%s)", path.stem)
    return [path.stem for path in missing]


def missing_migrations(db: Database) -> list[Path]:
    applied = set(db.column("SELECT name FROM migrations"))
    return [path for path in _migrations() if path.stem not in applied]


def unknown_migrations(db: Database) -> list[str]:
    known = [path.stem for path in _migrations()]
    return db.column("SELECT name FROM migrations WHERE name <> ALL(%s) ORDER BY name", known)


def reapply_routines_and_views(db: Database) -> None:
    """Replace in place, which keeps a site's grants, and drop the routines that have no file."""
    # Bodies name temporary tables, and routines whose files come later.
    db.execute("SET LOCAL check_function_bodies = off")
    earlier = EarlierRoutines(db)
    is_distributed = distribution.is_distributed(db)
    stages = [_REAPPLIED]
    if distribution.has_citus(db):
        stages.append(["cluster/with_citus/*.sql"])
    if is_distributed:
        stages.append(["cluster/distributed/*.sql"])

    def reapply(path: Path) -> None:
        to_workers = is_distributed and distribution.workers_need(path)
        try:
            with db.savepoint(), distribution.reaching_workers(db, to_workers):
                _apply(db, path)
        except (AmbiguousFunction, InvalidFunctionDefinition, WrongObjectType):
            # The routine's arguments, result or kind changed, and the old one is in the way.
            with db.savepoint():
                with distribution.reaching_workers(db, is_distributed):
                    earlier.move_aside(path.stem)
                with distribution.reaching_workers(db, to_workers):
                    _apply(db, path)

    for patterns in stages:
        _in_any_order(reapply, [path for each in patterns for path in sorted(SQL_DIR.glob(each))])
    with distribution.reaching_workers(db, is_distributed):
        earlier.retire_the_rest()


def _in_any_order(apply: Callable[[Path], None], paths: list[Path]) -> None:
    """A file that needs what a later one makes waits for the next round."""
    while paths:
        waiting: dict[Path, psycopg2.Error] = {}
        for path in paths:
            try:
                apply(path)
            except (UndefinedFunction, UndefinedObject, UndefinedTable) as error:
                waiting[path] = error
        if len(waiting) == len(paths):
            raise waiting[paths[0]]
        paths = list(waiting)


def _migrations() -> list[Path]:
    return sorted(SQL_DIR.glob("schema/[0-9][0-9][0-9]_*.sql"))


def _apply(db: Database, path: Path) -> None:
    try:
        db.execute(path.read_text(encoding="utf-8").replace("@schema@", f'"{db.schema}"'))
    except psycopg2.Error as error:
        error.add_note(f"While applying sql/{path.relative_to(SQL_DIR)}.")
        raise
