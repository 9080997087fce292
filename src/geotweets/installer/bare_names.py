"""Puts the first copy on the database's search_path, so that a bare `CALL run_day()` works."""

from collections.abc import Iterable

from psycopg2.sql import SQL, Identifier

from ..database import Database

# What a new connection gets, leaving aside the settings of its own role.
_DATABASE_SEARCH_PATH = """
    SELECT coalesce(
        (
            SELECT substr(setting, length('search_path=') + 1)
            FROM pg_db_role_setting
            LEFT JOIN pg_database ON pg_database.oid = setdatabase
            CROSS JOIN unnest(setconfig) AS setting
            WHERE setrole = 0 AND starts_with(setting, 'search_path=')
                AND (setdatabase = 0 OR datname = current_catalog)
            ORDER BY setdatabase DESC LIMIT 1
        ),
        (SELECT setting FROM pg_file_settings WHERE name = 'search_path' AND applied),
        (SELECT boot_val FROM pg_settings WHERE name = 'search_path')
    )
"""

_SHADOWS = """
    WITH objects AS (
        SELECT relnamespace AS namespace, relname AS name, 'relation' AS kind,
            oid::regclass::text AS label
        FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
        UNION ALL
        SELECT pronamespace, proname, 'routine', oid::regprocedure::text FROM pg_proc
    )
    SELECT DISTINCT theirs.label, theirs.name
    FROM objects AS theirs
    JOIN objects AS ours USING (name, kind)
    JOIN pg_namespace AS n ON n.oid = theirs.namespace
    WHERE ours.namespace = to_regnamespace(quote_ident(current_schema())) AND n.nspname = ANY(%s)
    ORDER BY theirs.label
"""


def offer(db: Database) -> list[str]:
    """Append the schema if it is due, and return what the user should know about bare names."""
    search_path = db.value(_DATABASE_SEARCH_PATH)
    schemas = [_unquoted(entry) for entry in search_path.split(",")]
    copies = db.installed_schemas()
    on_path = [schema for schema in schemas if schema in copies]
    first = on_path[0] if on_path else oldest(db, copies)

    if first != db.schema:
        notes = [f"Bare names stay with schema {first}. Here, write CALL {db.schema}.run_day()."]
    else:
        if not on_path:
            _set_search_path(db, ", ".join(filter(None, [search_path, f'"{db.schema}"'])))
            schemas.append(db.schema)
        verb = "is on" if on_path else "was appended to"
        notes = [
            f"Schema {db.schema} {verb} the database's search_path, so a bare CALL run_day() "
            "works in new connections."
        ]
        user = db.value("SELECT current_user")
        earlier = [user if name == "$user" else name for name in schemas]
        earlier = earlier[: earlier.index(db.schema)]
        notes += [
            f"{shadow['label']} shadows ours: write {db.schema}.{shadow['name']} in full."
            for shadow in db.rows(_SHADOWS, earlier)
        ]

    if db.value("SELECT to_regclass('public.final_db') WHERE NOT EXISTS (TABLE _imports)"):
        notes.append("public.final_db is left alone. `geotweets import` copies it in.")
    return notes


def withdraw(db: Database) -> None:
    """Take a dropped schema off the path, or whoever next uses its name would get bare names."""
    entries = db.value(_DATABASE_SEARCH_PATH).split(",")
    others = [entry for entry in entries if _unquoted(entry) != db.schema]
    if others != entries:
        _set_search_path(db, ",".join(others).strip())


def oldest(db: Database, copies: Iterable[str]) -> str | None:
    query = SQL("SELECT min(applied_at) FROM {}.migrations")
    return min(copies, key=lambda copy: db.value(query.format(Identifier(copy))), default=None)


def _unquoted(entry: str) -> str:
    return entry.strip().strip('"')


def _set_search_path(db: Database, search_path: str) -> None:
    # FROM CURRENT takes the list as it is written, where SET would need it taken apart.
    statement = SQL("""
        SELECT set_config('search_path', %s, TRUE);
        ALTER DATABASE {database} SET search_path FROM CURRENT;
        SET LOCAL search_path = {schema}, pg_temp
    """)
    database = db.name.replace("%", "%%")
    db.execute(
        statement.format(database=Identifier(database), schema=Identifier(db.schema)), search_path
    )
