"""The upgrade logs the exports that a release trusted, and the hours that its requests touched."""

import os

from support.deliveries import hour, tweet_id
from support.forgetting import alert_codes, exports_with, forget
from support.released import OCTOBER, restore


def test_the_upgrade_trusts_what_the_release_did_and_knows_the_touched_hours(uninstalled):
    stored = restore(uninstalled, "39da926-with_ledger")
    os.utime(stored.output / "2020_09_11_02.csv")
    # The first was filtered, and the release trusts only that version. The others are as merged.
    filtered = stored.output / "2020_09_11_00.csv"
    assert stored.value("SELECT filtered_during IS NOT NULL FROM _hours WHERE hour = %s", hour(0))
    older = stored.output / f"{OCTOBER:%Y_%m_%d_%H}.csv"
    merged_at = stored.value("SELECT merged_at FROM _hours WHERE hour = %s", OCTOBER).timestamp()
    os.utime(older, (merged_at - 0.01,) * 2)

    stored.cli("install")

    doubtful = stored.rows("SELECT _claim_and_find_doubtful_exports() ORDER BY 1")
    assert doubtful == [(hour(2),), (OCTOBER,)]
    assert stored.rows("SELECT hour FROM _touched_hours ORDER BY 1")[0] == (hour(0),)

    forget(stored)
    with filtered.open("a") as file:
        file.write(f"{tweet_id(4)},0,secret{',' * 24}\n")
    assert "returned_exports" in alert_codes(stored)
    forget(stored)
    assert exports_with(stored, "secret") == []
