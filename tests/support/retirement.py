"""An archive around the end of September 2020, which the tests retire."""

from datetime import datetime

from .deliveries import deliver, hour, tweet, tweets

RETIRE = "CALL retire_month('2020-09-01')"
RESTORE = "CALL restore_month('2020-09-01')"
ROWS = "TABLE final_db ORDER BY message_id"
OCTOBER = datetime(2020, 10, 1)
LAST_SECOND = datetime(2020, 9, 30, 23, 59, 59)
LAST_HOUR = datetime(2020, 9, 30, 23)
STRAY_HOUR = datetime(2021, 3, 5, 7)


def load_september(archive):
    """Files of October and of March hold tweets of September, and one of September October's."""
    deliver(archive, "sbg", hour(0), tweets([1, 2], place="Graz"))
    deliver(archive, "cga", hour(0), tweets([2, 3], "from CGA", user_id=7))
    deliver(archive, "sbg", LAST_HOUR, [tweet(4, at=LAST_HOUR), tweet(5, at=OCTOBER)])
    deliver(archive, "cga", OCTOBER, [tweet(6, at=LAST_SECOND), tweet(7, at=OCTOBER)])
    deliver(archive, "sbg", STRAY_HOUR, [tweet(3, "late", user_id=7), tweet(8, at=STRAY_HOUR)])
    archive.call("CALL run_range()")


def missing(archive):
    return dict(archive.rows("SELECT to_char(month, 'YYYY-MM'), state FROM missing_months()"))


def has_september(archive):
    return archive.value("SELECT to_regclass('final_db_2020_09') IS NOT NULL")


def events(archive):
    query = "SELECT action, state FROM history WHERE action IN ('retire', 'restore') ORDER BY entry"
    return archive.rows(query)
