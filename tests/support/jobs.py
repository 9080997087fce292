"""Takes a job through its stages by hand, to stop it at a known point."""

from contextlib import closing

import psycopg2


def open_job(cursor, kind, span="NULL", month=None, jobs=1):
    arguments = "jsonb_build_object('month', %s::date)"
    cursor.execute(f"SELECT _open_job(%s, %s, {span}, {arguments})", [kind, jobs, month])
    return cursor.fetchone()[0]


def advance(cursor, job, through, with_tasks=True):
    """Up to and with the next stage of this name. The cursor may be an operator's."""
    with closing(psycopg2.connect(cursor.connection.dsn, user="postgres")) as superuser:
        stages = superuser.cursor()
        stages.execute(
            "SELECT array_position(stages, %s) FROM _jobs WHERE job_id = %s", [through, job]
        )
        [(count,)] = stages
    for _ in range(count):
        cursor.execute("SELECT _advance_job(%s)", [job])
        if with_tasks:
            cursor.execute("CALL _work(%s, NULL)", [job])
