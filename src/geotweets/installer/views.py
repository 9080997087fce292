"""A view holds a function by its oid. Replaced with its own definition, it takes the new one."""

from contextlib import suppress

from psycopg2 import ProgrammingError

from ..database import Database

_OURS = """
    SELECT oid, oid::regclass::text AS name FROM pg_class
    WHERE relnamespace = to_regnamespace(quote_ident(current_schema()))
        AND relkind = 'v' AND relowner = 'geotweets_owner'::regrole
"""
# A superuser replaces them, and reading a constant of a user's type could run that user's code:
# the CHECK of a domain. So a view that names such a type is left to its owner.
_OF_THE_SITE = """
    SELECT c.oid
    FROM pg_class AS c JOIN pg_rewrite AS r ON r.ev_class = c.oid AND r.rulename = '_RETURN'
    WHERE c.relkind = 'v' AND c.relpersistence <> 't' AND c.oid <> ALL (%s::oid[])
        AND r.oid IN (
            SELECT objid FROM pg_depend
            WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_proc'::regclass
                AND refobjid = ANY (%s::oid[])
        )
        AND r.oid NOT IN (
            SELECT objid
            FROM pg_depend
            JOIN pg_type AS t ON t.oid = refobjid
            JOIN pg_roles AS owner ON owner.oid = typowner
            WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_type'::regclass
                AND typtype <> 'e' AND NOT rolsuper AND rolname <> 'geotweets_owner'
        )
"""
# Replacing keeps the owner and the grants, but only the options that it is given.
_DEFINITIONS = """
    SELECT oid, format(
        'CREATE OR REPLACE VIEW %%s %%s AS %%s',
        oid::regclass, 'WITH (' || array_to_string(reloptions, ', ') || ')', pg_get_viewdef(oid)
    )
    FROM pg_class WHERE oid = ANY (%s::oid[]) ORDER BY oid
"""


def ours(db: Database) -> dict[int, str]:
    return dict(db.execute(_OURS).fetchall())


def move_ours_aside(db: Database) -> None:
    db.execute_all(f"ALTER VIEW {name} RENAME TO _earlier_{oid}" for oid, name in ours(db).items())


def of_the_site(db: Database, routines: list[int]) -> list[int]:
    """The site's plain views that call one of these routines."""
    return db.column(_OF_THE_SITE, list(ours(db)), routines)


def definitions(db: Database, views: list[int]) -> dict[int, str]:
    return dict(db.execute(_DEFINITIONS, views).fetchall())


def replace(db: Database, views: dict[int, str]) -> None:
    """One that no new routine fits stays as it is, and is named when the old one cannot go."""
    for definition in views.values():
        with suppress(ProgrammingError), db.savepoint():
            db.execute(definition)
