"""Finds out whether a pooler such as PgBouncer stands between us and the server, and what kind."""

from psycopg2.extensions import connection

from .errors import GeotweetsError


def is_in_between(client: connection) -> bool:
    """A pooler greets its clients with a process id of its own making."""
    return _server_process(client) != client.info.backend_pid


def shares_connections(client: connection, other: connection) -> bool:
    """Whether the pooler is in transaction mode. It does not say, so two clients take turns."""
    ours, theirs = set(), set()
    for _ in range(3):
        # Twice, or a pooler that alternates between two connections would seem to keep ours.
        ours |= {_server_process(client), _server_process(client)}
        theirs.add(_server_process(other))
    return len(ours) > 1 or not ours.isdisjoint(theirs)


def refusal() -> GeotweetsError:
    return GeotweetsError(
        "This command needs a connection of its own, and a pooler shares this one with other "
        "clients. Nothing was changed.",
        "Connect to Postgres itself, or to a PgBouncer database with pool_mode = session.",
    )


def _server_process(client: connection) -> int:
    with client.cursor() as cursor:
        cursor.execute("SELECT pg_catalog.pg_backend_pid()")
        [(pid,)] = cursor.fetchall()
    return int(pid)
