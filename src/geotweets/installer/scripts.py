"""Applies the files under sql/: migrations once, routines and views every time."""

from pathlib import Path

import psycopg2
from psycopg2.errors import AmbiguousFunction, InvalidFunctionDefinition, WrongObjectType

from ..database import Database

SQL_DIR = Path(__file__).parent.parent / "sql"

# Views call the top-level functions, and the functions in subfolders may return a view's rows.
_REAPPLIED = ["functions/*.sql", "views/*.sql", "functions/*/*.sql", "procedures/**/*.sql"]

_OUR_ROUTINES = """
    SELECT oid, proname AS name, oid::regprocedure::text AS signature, xmin::text AS written_by
    FROM pg_proc
    WHERE pronamespace = to_regnamespace(quote_ident(current_schema()))
        AND proowner = 'geotweets_owner'::regrole
"""


def create_roles(db: Database) -> None:
    _apply(db, SQL_DIR / "roles.sql")


def create_schema(db: Database) -> None:
    _apply(db, SQL_DIR / "new_schema.sql")


def migrate(db: Database) -> list[str]:
    """Apply the migrations that this schema lacks, and return their names."""
    applied = set(db.column("SELECT name FROM migrations"))
    missing = [path for path in _migrations() if path.stem not in applied]
    for path in missing:
        _apply(db, path)
        db.execute("INSERT INTO migrations (name) VALUES (%s)", path.stem)
    return [path.stem for path in missing]


def unknown_migrations(db: Database) -> list[str]:
    known = [path.stem for path in _migrations()]
    return db.column("SELECT name FROM migrations WHERE name <> ALL(%s) ORDER BY name", known)


def reapply_routines_and_views(db: Database) -> None:
    """Replace in place, which keeps a site's grants, and drop the routines that have no file."""
    # Bodies name temporary tables, and routines whose files come later.
    db.execute("SET LOCAL check_function_bodies = off")
    before = {routine["oid"]: routine["written_by"] for routine in db.rows(_OUR_ROUTINES)}
    retired: set[int] = set()
    for pattern in _REAPPLIED:
        for path in sorted(SQL_DIR.glob(pattern)):
            try:
                with db.savepoint():
                    _apply(db, path)
            except (AmbiguousFunction, InvalidFunctionDefinition, WrongObjectType):
                # The routine's arguments, result or kind changed, and the old one is in the way.
                retired |= _rename_aside(db, path.stem)
                _apply(db, path)

    for routine in db.rows(_OUR_ROUTINES):
        if routine["oid"] in retired or routine["written_by"] == before.get(routine["oid"]):
            db.execute(f"DROP ROUTINE {routine['signature']}")
        else:
            db.execute(f"REVOKE ALL ON ROUTINE {routine['signature']} FROM PUBLIC")


def _rename_aside(db: Database, name: str) -> set[int]:
    """Dropping must wait until the views that call the old routine have been replaced."""
    routines = [
        routine for routine in db.rows(_OUR_ROUTINES) if routine["name"].lstrip("_") == name
    ]
    for routine in routines:
        db.execute(f"ALTER ROUTINE {routine['signature']} RENAME TO {name}_old_{routine['oid']}")
    return {routine["oid"] for routine in routines}


def _migrations() -> list[Path]:
    return sorted(SQL_DIR.glob("schema/[0-9][0-9][0-9]_*.sql"))


def _apply(db: Database, path: Path) -> None:
    try:
        db.execute(path.read_text(encoding="utf-8").replace("@schema@", f'"{db.schema}"'))
    except psycopg2.Error as error:
        error.add_note(f"While applying sql/{path.relative_to(SQL_DIR)}.")
        raise
