"""The original script's method: pandas merges and exports, and to_sql fills a staging table."""

from pathlib import Path

import pandas as pd
import psycopg2
import sqlalchemy

from .job import CGA_FIELDS, PROMOTE, SALZBURG_FIELDS, Hour, main

DTYPES = {"bigint": "Int64", "float8": "float64", "boolean": "boolean"}
FINAL_NAMES = {
    "date": "tweet_date",
    "text": "tweet_text",
    "tweet_id": "message_id",
    "time": "tweet_date",
    "lat": "latitude",
    "lon": "longitude",
    "sender_id": "user_id",
    "sender_name": "user_name",
    "lang": "tweet_lang",
}


def load(dsn: str, hours: list[Hour]) -> None:
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg2://", creator=lambda: psycopg2.connect(dsn)
    )
    for hour in hours:
        salzburg = read_feed(hour.salzburg, "\t", SALZBURG_FIELDS)
        cga = read_feed(hour.cga, ",", CGA_FIELDS).assign(
            data_source="{2}", gps=True, spatialerror=10
        )
        merged = (
            pd.concat([salzburg, cga])
            .drop(columns=["geom", "goog_x", "goog_y"])
            .drop_duplicates("message_id")
            .astype({"quoted_status_id": "Int64", "user_favorites": "Int64"})
        )
        merged["tweet_date"] = pd.to_datetime(merged["tweet_date"]).dt.as_unit("ms").astype("int64")
        merged.to_csv(hour.export, index=False)
        with engine.begin() as connection:
            merged.to_sql("merged", connection, index=False)
            connection.exec_driver_sql(PROMOTE)
            connection.exec_driver_sql("DROP TABLE merged")


def read_feed(path: Path, separator: str, fields: dict[str, str]) -> pd.DataFrame:
    return pd.read_csv(
        path,
        sep=separator,
        header=0,
        names=list(fields),
        dtype={name: DTYPES.get(kind, "str") for name, kind in fields.items()},
        keep_default_na=False,
        na_values=[""],
    ).rename(columns=FINAL_NAMES)


if __name__ == "__main__":
    main(load)
