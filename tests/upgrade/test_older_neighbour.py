"""A request names another schema of the database, also one that has not been upgraded."""

import pytest

from support.outcomes import failure
from support.released import restore

A_REJECTED_ID = """
    SELECT min(substring(encode(raw, 'escape') FROM '[0-9]{19}'))::bigint FROM geotweets.rejects
"""


@pytest.mark.one_server("it installs anew")
@pytest.mark.parametrize(
    ("name", "has_reject"), [("8a50995-in_use", True), ("6d26181-busy", False)]
)
def test_its_tweets_users_and_rejects_are_seen(uninstalled, name, has_reject):
    old = restore(uninstalled, name)
    old.cli(
        "--schema", "new", "install", "--data-dir", old.data, "--output-dir", old.folder / "new"
    )
    [(stored, user)] = old.rows("SELECT max(message_id), max(user_id) FROM geotweets.final_db")

    old.call("CALL new.forget_users('{987654321}')")
    rejected = [("tweets", old.value(A_REJECTED_ID))] if has_reject else []
    for kind, given in (("tweets", stored), ("users", user), *rejected):
        message = failure(old, f"CALL new.forget_{kind}(%s)", [given])
        assert "schema geotweets still holds the tweets" in message
