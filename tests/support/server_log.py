"""Searches the server's log, which must never get a forgotten id."""

from contextlib import contextmanager


@contextmanager
def kept_out_of_log(archive, *ids):
    """Fails if the server logs one of these ids within the block.

    The server logs a statement that fails. So within the block, give the ids to the command or
    use `forget_unlogged`.
    """
    start = archive.server.log.stat().st_size
    yield
    with archive.server.log.open("rb") as log:
        log.seek(start)
        lines = log.read().decode(errors="replace").splitlines()
    assert [line for line in lines if any(str(each) in line for each in ids)] == []


def forget_unlogged(archive, ids, procedure="forget_tweets"):
    """Gives a statement that forgets these ids without naming them, as the manual shows."""
    kind = "text" if procedure == "forget_users" else "bigint"
    archive.call("DROP TABLE IF EXISTS public.my_ids")
    archive.call(f"CREATE TABLE public.my_ids AS SELECT unnest(%s::{kind}[])", list(ids))
    return f"DO $$ DECLARE ids {kind}[] := ARRAY(TABLE my_ids); BEGIN CALL {procedure}(ids); END $$"
