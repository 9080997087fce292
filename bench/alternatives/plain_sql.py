"""Postgres alone: zcat, COPY into temporary tables, and ON CONFLICT DO NOTHING."""

import shlex
from contextlib import closing

import psycopg2
from psycopg2.extensions import cursor as Cursor

from .job import CGA_FIELDS, MERGE, PROMOTE, SALZBURG_FIELDS, TUNING, Hour, main


def load(dsn: str, hours: list[Hour]) -> None:
    with closing(psycopg2.connect(dsn)) as connection, connection.cursor() as cursor:
        create_staging(cursor, "TEMP TABLE {} ON COMMIT DELETE ROWS")
        for hour in hours:
            cursor.execute(
                r"COPY salzburg FROM PROGRAM %s (FORMAT csv, HEADER, DELIMITER E'\t')",
                [shlex.join(["zcat", str(hour.salzburg)])],
            )
            cursor.execute("COPY cga FROM %s (FORMAT csv, HEADER)", [str(hour.cga)])
            merge_staged(cursor, hour)


def create_staging(cursor: Cursor, kind_of_table: str) -> None:
    for setting in TUNING:
        cursor.execute(setting)
    for table, fields in (("salzburg", SALZBURG_FIELDS), ("cga", CGA_FIELDS)):
        columns = ", ".join(f"{name} {kind}" for name, kind in fields.items())
        cursor.execute("CREATE " + kind_of_table.format(f"{table} ({columns})"))
    cursor.connection.commit()


def merge_staged(cursor: Cursor, hour: Hour) -> None:
    cursor.execute(f"CREATE TEMP TABLE merged ON COMMIT DROP AS {MERGE}")
    cursor.execute("COPY merged TO %s (FORMAT csv, HEADER)", [str(hour.export)])
    cursor.execute(PROMOTE)
    cursor.connection.commit()


if __name__ == "__main__":
    main(load)
