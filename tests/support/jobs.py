"""Takes a job through its stages by hand, to stop it at a known point."""


def open_job(cursor, kind, span="NULL", month=None, jobs=1):
    arguments = "jsonb_build_object('month', %s::date)"
    cursor.execute(f"SELECT _open_job(%s, %s, {span}, {arguments})", [kind, jobs, month])
    return cursor.fetchone()[0]


def advance(cursor, job, stages=1, with_tasks=True):
    for _ in range(stages):
        cursor.execute("SELECT _advance_job(%s)", [job])
        if with_tasks:
            cursor.execute("CALL _work(%s, NULL)", [job])
