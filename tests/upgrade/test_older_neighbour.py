"""A schema that has not been upgraded, beside a new one on its data folder."""

import pytest

from support.outcomes import failure
from support.released import restore

pytestmark = pytest.mark.one_server("it installs anew")
LACKS = "schema geotweets has the same deliveries, and has not forgotten"


def install_beside(old, **options):
    folders = "--data-dir", old.data, "--output-dir", old.folder / "new"
    return old.cli("--schema", "new", "install", *folders, **options)


def test_one_that_has_forgotten_nothing_is_named_by_every_request(uninstalled):
    old = restore(uninstalled, "8a50995-in_use")
    install_beside(old)
    [(stored, user)] = old.rows("SELECT max(message_id), max(user_id) FROM geotweets.final_db")

    for kind, given in (("tweets", stored), ("users", user), ("users", "987654321")):
        assert LACKS in failure(old, f"CALL new.forget_{kind}(%s)", [given])


def test_one_that_forgot_before_it_had_a_ledger_must_be_upgraded_first(uninstalled):
    old = restore(uninstalled, "6d26181-busy")

    refused = install_beside(old, check=False)

    assert refused.returncode == 3 and "geotweets --schema geotweets install" in refused.stderr
    assert old.value("SELECT to_regnamespace('new')") is None
    old.cli("install")
    assert "all that schema geotweets forgot before" in install_beside(old).stdout
    users = "SELECT user_id FROM {}._forgotten_users ORDER BY 1"
    assert old.rows(users.format("new")) == old.rows(users.format("geotweets")) != []
