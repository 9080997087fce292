"""Reads the lists of ids that commands are given: bare, or as a column of a CSV."""

import csv
import io
import re
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import BinaryIO

import click

_TWEET = re.compile(r"([0-9]{1,19})|https?://\S+/status/([0-9]{1,19})(?:[/?]\S*)?")
_USER = re.compile(r"([0-9]{1,19})(?:\.0)?")


def read_tweet_ids(file: BinaryIO) -> set[int]:
    return _read(file, ["message_id", "tweet_id", "id_str", "id"], _TWEET, "is no tweet id.")


def read_user_ids(file: BinaryIO) -> set[int]:
    refusal = "is no user id. Give the digits of user_id, never a name: names change hands."
    return _read(file, ["user_id", "sender_id"], _USER, refusal)


def _read(file: BinaryIO, names: list[str], pattern: re.Pattern[str], refusal: str) -> set[int]:
    data = file.read()
    # PowerShell's > and Excel's "Unicode text" write UTF-16.
    encoding = "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    csv.field_size_limit(sys.maxsize)  # all ids may be on one line, with spaces between
    rows = csv.reader(io.StringIO(data.decode(encoding, errors="replace"), newline=""))
    columns = slice(None)
    ids = set()
    for row in rows:
        if rows.line_num == 1 and (column := _column(row, names)) is not None:
            columns = slice(column, column + 1)
            continue
        for word in " ".join(row[columns]).split():
            match = pattern.fullmatch(word)
            if not match or not 0 < (number := int(match[1] or match[2])) < 2**63:
                raise click.UsageError(
                    f"{file.name}, line {rows.line_num}: {word[:80]!r} {refusal}"
                )
            ids.add(number)
    if not ids:
        raise click.UsageError(f"{file.name} holds no ids.")
    return ids


def _column(header: list[str], names: list[str]) -> int | None:
    present = [name.strip().lower() for name in header]
    return next((present.index(name) for name in names if name in present), None)
