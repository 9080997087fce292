"""Keeps the copies of our routines and views on a cluster's workers up to date.

The files are applied on the coordinator alone. Citus then sends each object that is replaced with
its own definition.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ..cluster import distribution
from ..database import Database
from . import routines, views

# What may run in a parallel query may be sent to a worker as well. Such a function must take no
# type of ours: citus_add_node would name it without its schema.
_NEEDED = """
    SELECT oid FROM pg_proc
    WHERE oid = ANY (%s::oid[]) AND (proparallel = 's' OR proname = ANY (%s::name[]))
"""
# Citus passes on only what a statement says, so the owner and the grants are stated too.
_ROUTINE_DEFINITIONS = """
    SELECT oid, concat_ws(
        ';', pg_get_functiondef(oid),
        format('ALTER ROUTINE %%s OWNER TO geotweets_owner', oid::regprocedure),
        format(
            'REVOKE ALL ON ROUTINE %%s FROM PUBLIC, geotweets_operator, geotweets_reader',
            oid::regprocedure
        ),
        (
            SELECT string_agg(
                format('GRANT EXECUTE ON ROUTINE %%s TO %%s', oid::regprocedure, grantee::regrole),
                ';' ORDER BY grantee
            )
            FROM aclexplode(proacl) WHERE grantor = proowner AND grantee NOT IN (0, proowner)
        )
    )
    FROM pg_proc WHERE oid = ANY (%s::oid[]) ORDER BY oid
"""
_CALLERS = """
    SELECT coalesce(ev_class, objid)
    FROM pg_depend LEFT JOIN pg_rewrite AS r ON classid = 'pg_rewrite'::regclass AND r.oid = objid
    WHERE refclassid = 'pg_proc'::regclass AND refobjid = ANY (%s::oid[])
"""
_RETURN_OUR_ROWS = """
    SELECT p.oid FROM pg_proc AS p JOIN pg_class AS c ON c.reltype = p.prorettype
    WHERE c.oid = ANY (%s::oid[])
"""
_BLANK_VIEWS = """
    SELECT format('CREATE OR REPLACE VIEW %%s AS SELECT %%s', attrelid::regclass, string_agg(
        format(
            'NULL::%%s %%s AS %%I', format_type(atttypid, atttypmod),
            'COLLATE ' || nullif(attcollation, 0)::regcollation, attname
        ),
        ', ' ORDER BY attnum
    ))
    FROM pg_attribute WHERE attrelid = ANY (%s::oid[]) GROUP BY attrelid
"""


class Copies:
    """What the workers had before the files were applied."""

    def __init__(self, db: Database, retired: list[int]) -> None:
        self._db = db
        self._retired = retired
        on_workers = distribution.on_workers(db, "pg_proc")
        self._names = {
            each["oid"]: each["name"] for each in routines.present(db) if each["oid"] in on_workers
        }
        # A caller of a retired routine must be sent again, even if it reads the same.
        callers = set(db.column(_CALLERS, retired))
        self._current = {
            *routine_definitions(db, list(self._names.keys() - callers)).values(),
            *_shared_views(db, views.ours(db).keys() - callers),
        }

    def update(self, site_views: Iterable[int]) -> None:
        """Send what has changed, and then the site's views that have taken a new routine."""
        db = self._db
        staying = [each["oid"] for each in routines.present(db) if each["oid"] not in self._retired]
        needed = routine_definitions(db, db.column(_NEEDED, staying, list(self._names.values())))
        known = _shared_views(db, views.ours(db))
        known += [sql for oid, sql in needed.items() if oid in self._names]
        # The new ones go first. Citus would send a missing one on another connection, which
        # would wait for our own locks.
        statements = [sql for oid, sql in needed.items() if oid not in self._names]
        statements += [sql for sql in known if sql not in self._current]
        if statements:
            with site_views_blanked(db), distribution.reaching_workers(db, True):
                db.execute_all(statements)
        with distribution.reaching_workers(db, True):
            db.execute_all(_shared_views(db, site_views))


def routine_definitions(db: Database, oids: list[int]) -> dict[int, str]:
    return dict(db.execute(_ROUTINE_DEFINITIONS, oids).fetchall())


def spread_final_db(db: Database) -> None:
    distribution.keep_local(db)
    distribution.drop_triggers(db)
    with site_views_blanked(db), distribution.reaching_workers(db, True):
        distribution.move_to_workers(db)


@contextmanager
def site_views_blanked(db: Database) -> Iterator[None]:
    """Citus takes a view on find_tweets for a circle through `tweets`, and then sends neither."""
    circular = views.of_the_site(db, db.column(_RETURN_OUR_ROWS, list(views.ours(db))))
    definitions = views.definitions(db, circular)
    db.execute_all(db.column(_BLANK_VIEWS, circular))
    yield
    db.execute_all(definitions.values())


def _shared_views(db: Database, among: Iterable[int]) -> list[str]:
    """The definitions of those that the workers have."""
    shared = distribution.on_workers(db, "pg_class").intersection(among)
    return list(views.definitions(db, list(shared)).values())
