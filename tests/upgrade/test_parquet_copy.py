"""A Parquet copy that release 0.3.0 wrote goes on after the upgrade."""

import json

import pyarrow.dataset

from support.deliveries import tweet_id
from support.released import DECEMBER, OCTOBER, PARQUET_COPY, restore


def test_it_keeps_its_retired_months_and_follows_erasures(uninstalled):
    archive = restore(uninstalled, "39da926-with_ledger")
    copy = archive.folder / PARQUET_COPY
    archive.cli("install")
    archive.cli("forget", check=False)

    def update():
        months = json.loads(archive.cli("extract", "--update", "--json", copy, check=False).stdout)
        ids = pyarrow.dataset.dataset(copy).to_table()["message_id"].to_pylist()
        return months["outdated"], months["filtered"], set(ids)

    # 0.3.0 erased a tweet of October, and did not tell that from another change.
    outdated, filtered, ids = update()
    assert (outdated, filtered) == (["2020-10"], ["2020-10"])
    assert {tweet_id(1, OCTOBER), tweet_id(1, DECEMBER)} <= ids
    assert ids.isdisjoint([tweet_id(3, OCTOBER), *map(tweet_id, (4, 5, 8, 9))])

    archive.psql(f"CALL forget_tweets(ARRAY[{tweet_id(1, DECEMBER)}])", check=False)
    assert update() == (["2020-10"], ["2020-12"], ids - {tweet_id(1, DECEMBER)})
