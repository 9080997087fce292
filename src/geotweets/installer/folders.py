"""Prepares the output folder and the ledger, and keeps install from taking someone else's."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psycopg2
from psycopg2.sql import SQL, Identifier

from ..database import Database, Row
from ..errors import GeotweetsError

KEEP_ADVICE = (
    "If you move loaded files away, put a file named .keep into cga/ and sbg/, on the mounted "
    "disk. A feed's folder that becomes wholly empty is taken for an unmounted one."
)


def same(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def create_output(db: Database, output_dir: str) -> None:
    """Make a missing folder for a local server. Where we cannot, _check_setup() says what to do."""
    if db.value("SELECT inet_server_addr() <> inet_client_addr()"):
        return
    with suppress(OSError):
        server = Path(db.value("SHOW data_directory")).stat()
        if os.geteuid() in (0, server.st_uid):
            Path(output_dir).mkdir(parents=True)
            os.chown(output_dir, server.st_uid, server.st_gid)


def others_using(db: Database, setting: str, folder: str) -> Iterator[str]:
    """The other copies of the pipeline in which this setting names this folder."""
    for schema in db.installed_schemas():
        query = SQL("SELECT {} FROM {}.settings").format(Identifier(setting), Identifier(schema))
        if schema != db.schema and same(db.value(query), folder):
            yield schema


def refuse_shared_output(db: Database, output_dir: str) -> None:
    for schema in others_using(db, "output_dir", output_dir):
        raise GeotweetsError(
            f"Schema {schema} already exports to {output_dir}.",
            "Give this copy a folder of its own with --output-dir DIR.",
        )


def refuse_unusable(checks: list[Row]) -> None:
    if failed := [check for check in checks if not check["ok"]]:
        raise GeotweetsError(
            "\n".join(f"The server cannot use the {c['subject']}: {c['detail']}" for c in failed),
            "\n".join(check["fix"] for check in failed),
        )


def refuse_foreign_exports(db: Database, output_dir: str) -> None:
    if count := db.value("SELECT count(*) FROM _export_files() WHERE is_export"):
        raise GeotweetsError(
            f"{output_dir} already holds hourly exports ({count:,}), which loading would replace.",
            "Choose another --output-dir, or allow that with --overwrite-exports.",
        )


def choose_ledger(db: Database, ledger_dir: str) -> None:
    db.execute("UPDATE settings SET ledger_dir = %s", ledger_dir)
    try:
        db.execute("SELECT _run_program(_program('make_ledger', _ledger_dir()), 'keep a ledger')")
    except psycopg2.Error as error:
        raise GeotweetsError(
            f"The server {error.diag.message_primary}.",
            "Name a new or empty folder that belongs to the server's OS user.",
        ) from None


def leave_foreign_ledger(db: Database) -> None:
    """A copy that gets an output folder of its own must not share the original's ledger."""
    db.execute("""
        UPDATE settings SET ledger_dir = NULL FROM _survey_export_folder()
        WHERE seen #>> '{ledger,owner}' <> seen ->> 'we'
    """)


def give_copy_a_new_id(db: Database, take_over: bool) -> bool:
    """A copy keeps its original's id only if it takes over a folder of that original.

    Any other folder, be it fresh or an earlier copy's, makes it another archive, whose requests
    the original refuses. The marks of earlier releases have no id, and count as the original's.
    """
    changed = db.column(
        """
        UPDATE settings SET archive_id = gen_random_uuid(), former_archive_ids = _archive_ids()
        FROM _export_claim, _survey_export_folder(),
            substring(seen ->> 'owner_name', ', with id ([0-9a-f-]{36}),') AS marked_id
        WHERE owner <> seen ->> 'we'
            AND (NOT %s OR seen ->> 'owner' IS NULL OR marked_id <> ALL (_archive_ids()::text[]))
        RETURNING archive_id
        """,
        take_over,
    )
    return bool(changed)


def own_output(db: Database, take_over: bool) -> list[str]:
    """Mark the folder and the ledger, and give any warning. No rollback undoes a mark."""
    [folder] = db.rows("SELECT problem, fix FROM _survey_export_folder()")
    if folder["problem"] and not take_over:
        raise GeotweetsError(f"{folder['problem']}.", folder["fix"])
    warnings: list[str] = []
    with db.live_notices(lambda text: warnings.append(f"Warning: {text}")):
        claim = "SELECT _claim_folders_and_sync_ledger()"
        db.execute("CALL take_over_exports()" if take_over else claim)
    return warnings


def claimed_ledger(db: Database) -> str | None:
    """Also for an archive of an earlier version, which has none."""
    if not db.value("SELECT to_regclass('_requested_ids')"):
        return None
    ledger_dir: str | None = db.value("SELECT ledger_dir FROM _export_claim")
    return ledger_dir
