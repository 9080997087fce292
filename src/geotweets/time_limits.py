"""The time limits that a DBA may set for a role or a database."""

import psycopg2
from psycopg2 import errors

# Each limit, and the error with which it strikes.
_ERRORS = {
    "statement_timeout": errors.QueryCanceled,
    "lock_timeout": errors.LockNotAvailable,
    # These end the connection, and the client may learn no more than that.
    "transaction_timeout": None,
    "idle_session_timeout": None,
    "idle_in_transaction_session_timeout": None,
}
TIME_LIMITS = tuple(_ERRORS)
IN_FORCE = f"""
    SELECT name, current_setting(name), source = 'client' FROM pg_settings
    WHERE name IN {TIME_LIMITS}
"""


def explain(error: psycopg2.Error, limits: dict[str, str], is_disconnected: bool) -> None:
    for name, value in limits.items():
        kind = _ERRORS[name]
        if isinstance(error, kind) if kind else is_disconnected:
            error.add_note(
                f"This connection has {name} = {value}. Ask for less at a time, or ask your DBA "
                "for more time."
            )
