"""pgloader fills unlogged staging tables, and plain SQL merges them."""

import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg2

from .job import CGA_FIELDS, MERGE, PROMOTE, SALZBURG_FIELDS, TUNING, Hour, main

# One start of pgloader serves both files of an hour.
COMMANDS = r"""
LOAD CSV FROM stdin WITH ENCODING utf8 INTO {target} TARGET TABLE salzburg
    WITH fields terminated by '\t', {options};
LOAD CSV FROM '{cga}' WITH ENCODING utf8 INTO {target} TARGET TABLE cga
    WITH fields terminated by ',', {options};
"""
OPTIONS = """
    fields optionally enclosed by '"', fields escaped by double-quote, keep unquoted blanks,
    skip header = 1, truncate, on error stop
"""


def load(dsn: str, hours: list[Hour]) -> None:
    with closing(psycopg2.connect(dsn)) as connection, connection.cursor() as cursor:
        for setting in TUNING:
            cursor.execute(setting)
        for table, fields in (("salzburg", SALZBURG_FIELDS), ("cga", CGA_FIELDS)):
            columns = ", ".join(f"{name} {kind}" for name, kind in fields.items())
            cursor.execute(f"CREATE UNLOGGED TABLE {table} ({columns})")
        connection.commit()
        info = connection.info
        for hour in hours:
            _stage(hour, f"postgresql://{info.user}@unix:{info.host}:{info.port}/{info.dbname}")
            # pgloader leaves the CR of CGA's row ends in the last field.
            cursor.execute(r"UPDATE cga SET lang = nullif(rtrim(lang, E'\r'), '')")
            cursor.execute(f"CREATE TEMP TABLE merged ON COMMIT DROP AS {MERGE}")
            cursor.execute("COPY merged TO %s (FORMAT csv, HEADER)", [str(hour.export)])
            cursor.execute(PROMOTE)
            connection.commit()


def _stage(hour: Hour, target: str) -> None:
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(["zcat", hour.salzburg], stdout=subprocess.PIPE) as zcat,
    ):
        commands = Path(folder, "hour.load")
        commands.write_text(COMMANDS.format(target=target, cga=hour.cga, options=OPTIONS))
        subprocess.run(
            ["pgloader", "--quiet", "--root-dir", folder, commands],
            stdin=zcat.stdout,
            stdout=subprocess.DEVNULL,
            check=True,
        )


if __name__ == "__main__":
    main(load)
