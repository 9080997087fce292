"""pgloader fills unlogged staging tables, and plain SQL merges them."""

import subprocess
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg2

from .job import Hour, main
from .plain_sql import create_staging, merge_staged

# One start of pgloader serves both files of an hour.
COMMANDS = r"""
LOAD CSV FROM '{salzburg}' WITH ENCODING utf8 INTO {target} TARGET TABLE salzburg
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
        create_staging(cursor, "UNLOGGED TABLE {}")
        info = connection.info
        for hour in hours:
            _stage(hour, f"postgresql://{info.user}@unix:{info.host}:{info.port}/{info.dbname}")
            # pgloader leaves the CR of CGA's row ends in the last field.
            cursor.execute(r"UPDATE cga SET lang = nullif(rtrim(lang, E'\r'), '')")
            merge_staged(cursor, hour)


def _stage(hour: Hour, target: str) -> None:
    with TemporaryDirectory() as folder:
        salzburg, commands = Path(folder, "salzburg.csv"), Path(folder, "hour.load")
        # pgloader reads a file faster than its stdin.
        with salzburg.open("wb") as unpacked:
            subprocess.run(["zcat", hour.salzburg], stdout=unpacked, check=True)
        commands.write_text(
            COMMANDS.format(target=target, salzburg=salzburg, cga=hour.cga, options=OPTIONS)
        )
        command = ["pgloader", "--quiet", "--root-dir", folder, str(commands)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    main(load)
