"""A workbook has each tweet's time as a date that Excel can sort, filter and plot."""

import json
from datetime import datetime
from pathlib import Path

import openpyxl
import shapely

from support.tweets import insert_tweets, tweet_at


def test_created_at_is_a_date_in_the_last_column(archive, extract):
    insert_tweets(archive, [tweet_at("2020-09-11 23:59:58.250", latitude=1, longitude=1)])
    Path("a.geojson").write_text(json.dumps(shapely.box(0, 0, 2, 2).__geo_interface__))
    moment = datetime(2020, 9, 11, 23, 59, 58, 250_000)

    def columns(*options):
        extract(archive, "--overwrite", *options, "a.xlsx")
        return list(zip(*openpyxl.load_workbook("a.xlsx")["tweets"].values, strict=True))

    assert columns()[27:] == [("created_at", moment)]
    assert columns("--regions", "a.geojson")[27:] == [("region", "1"), ("created_at", moment)]
    chosen = columns("--columns", "created_at,tweet_date")
    assert chosen == [("created_at", moment), ("tweet_date", 1599868798250)]
