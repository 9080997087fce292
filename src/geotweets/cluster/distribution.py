"""The steps of an install that spread final_db, and no other table, over the workers."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..database import Database


def has_citus(db: Database) -> bool:
    return bool(db.value("SELECT TRUE FROM pg_extension WHERE extname = 'citus'"))


def is_distributed(db: Database) -> bool:
    query = "SELECT TRUE FROM pg_dist_partition WHERE logicalrelid = to_regclass('final_db')"
    return has_citus(db) and bool(db.value(query))


def keep_local(db: Database) -> None:
    """Citus would repeat this transaction's DDL on the workers. One server ignores all this."""
    db.execute("""
        SET LOCAL citus.enable_ddl_propagation = off;
        -- Citus sends a routine only if the transaction has one connection to each worker.
        SET LOCAL citus.multi_shard_modify_mode = sequential
    """)


@contextmanager
def reaching_workers(db: Database, wanted: bool) -> Iterator[None]:
    """Each role has its own connections to the workers, which wait for another role's locks."""
    if wanted:
        db.execute("SET LOCAL citus.enable_ddl_propagation = on")
    yield
    if wanted:
        db.execute("SET LOCAL citus.enable_ddl_propagation = off")


def on_workers(db: Database, catalog: str) -> set[int]:
    """The objects of a catalog, such as pg_proc, of which the workers have a copy."""
    query = "SELECT objid FROM pg_dist_object WHERE classid = %s::regclass"
    return set(db.column(query, catalog))


def drop_triggers(db: Database) -> None:
    """Those that note edits by hand. Citus distributes no table that has a trigger."""
    query = """
        SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) FROM pg_trigger
        WHERE tgfoid = to_regproc('_note_hand_edit')
    """
    db.execute_all(db.column(query))


def move_to_workers(db: Database) -> None:
    db.execute("SELECT create_distributed_table('final_db', 'message_id')")
    db.execute("SELECT truncate_local_data_after_distributing_table('final_db')")


def describe(db: Database) -> str:
    [spread] = db.rows("""
        SELECT count(*) AS shards, count(DISTINCT groupid) AS workers
        FROM pg_dist_shard JOIN pg_dist_placement USING (shardid)
        WHERE logicalrelid = 'final_db'::regclass
    """)
    return "final_db is spread over {workers} workers, in {shards} shards.".format(**spread)
