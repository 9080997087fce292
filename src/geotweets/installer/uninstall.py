"""Removes one copy of the pipeline, and nothing that a site has built on it."""

from collections.abc import Callable

from psycopg2.errors import DependentObjectsStillExist

from ..database import Database
from ..errors import GeotweetsError
from ..hints import command_for
from . import bare_names
from .pause import pause_pipeline

_STATEMENTS = """
    WITH ours AS (
        SELECT oid AS namespace, nspowner AS owner FROM pg_namespace
        WHERE nspname = current_schema()
    ),
    routines AS (
        SELECT oid FROM pg_proc, ours WHERE (pronamespace, proowner) = (namespace, owner)
    ),
    relations AS (
        SELECT oid, relkind FROM pg_class, ours
        WHERE (relnamespace, relowner) = (namespace, owner) AND NOT relispartition
    )
    SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) AS sql, FALSE AS drops_data
    FROM pg_trigger WHERE tgfoid IN (TABLE routines) AND tgparentid = 0
    UNION ALL
    SELECT format('DROP VIEW %s', oid::regclass), FALSE FROM relations WHERE relkind = 'v'
    UNION ALL
    SELECT format('DROP ROUTINE %s', oid::regprocedure), FALSE FROM routines
    UNION ALL
    SELECT format('DROP TABLE %s', oid::regclass), TRUE FROM relations WHERE relkind IN ('r', 'p')
    UNION ALL
    SELECT format('DROP TYPE %s', oid::regtype), TRUE FROM pg_type, ours
    WHERE (typnamespace, typowner) = (namespace, owner)
        AND (typtype = 'e' OR typrelid IN (SELECT oid FROM relations WHERE relkind = 'c'))
    UNION ALL
    SELECT format('DROP COLLATION %s', oid::regcollation), TRUE FROM pg_collation, ours
    WHERE (collnamespace, collowner) = (namespace, owner)
    UNION ALL
    SELECT format('DROP SCHEMA %I', current_schema()), TRUE
"""
# As Postgres words them in an error. Whatever is named "on" or "of" one of these goes with it.
_OUR_NAMES = """
    SELECT pg_describe_object(classid, objid, 0) FROM pg_shdepend
    WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND refobjid = 'geotweets_owner'::regrole AND deptype = 'o'
"""


def uninstall(
    db: Database, drop_data: bool, unschedule: Callable[[], None], on_wait: Callable[[str], None]
) -> None:
    """Without `drop_data` every table stays, so that a later install carries on from here."""
    with db.transaction():
        # Dropping the trigger on settings needs this mode, and raising it later could deadlock.
        pause_pipeline(db, on_wait, mode="ACCESS EXCLUSIVE")
        if drop_data:
            _refuse_unfinished_erasure(db)
        elif db.value("SELECT to_regclass('_history')"):  # Version 0.1.0 has none.
            db.execute(
                "INSERT INTO _history (action, detail) VALUES ('uninstall', 'kept the data')"
            )
        db.execute("DELETE FROM schedule")
        statements = db.rows(_STATEMENTS)
        _drop(db, [each["sql"] for each in statements if drop_data or not each["drops_data"]])
        if drop_data:
            bare_names.withdraw(db)
            db.pin_search_path()
        unschedule()  # Last, as it commits by itself.


def _refuse_unfinished_erasure(db: Database) -> None:
    """Only the tables know which exports still hold forgotten tweets."""
    if db.value("SELECT to_regproc('forget_tweets')") and db.rows(
        "SELECT FROM _requests_to_forget WHERE finished_at IS NULL"
    ):
        raise GeotweetsError(
            "Nothing was removed, as an erasure is unfinished. The exports may hold its tweets.",
            f"Run `{command_for(db.schema)} forget` without a list. If it cannot finish, uninstall "
            "without --drop-data first, and delete the exports yourself.",
        )


def _drop(db: Database, statements: list[str]) -> None:
    """Go round until all are gone. CASCADE would need no order, but take a site's views too."""
    while statements:
        refused: dict[str, str] = {}
        for statement in statements:
            try:
                with db.savepoint():
                    db.execute(statement)
            except DependentObjectsStillExist as error:
                refused[statement] = error.diag.message_detail or ""
        if len(refused) == len(statements):
            ours = tuple(db.column(_OUR_NAMES))
            lines = dict.fromkeys("\n".join(refused.values()).splitlines())
            dependents = [
                line for line in lines if not line.split(" depends on ")[0].endswith(ours)
            ]
            raise GeotweetsError(
                "\n  ".join(["Nothing was removed, as other objects need ours:", *dependents]),
                "Drop or move them. Any in pg_temp end with their connection.",
            )
        statements = list(refused)
