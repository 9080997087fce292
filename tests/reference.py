"""The reading and merge rules once more, as plainly as possible, to check the pipeline against.

It shares no code with the product, holds everything in memory, and reads only files as their
producers or other programs write them: not ones that a person has saved by hand.
"""

import bz2
import gzip
import lzma
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache

FILE_NAME = r"(\d{4})_(\d\d?)_(\d\d?)_(\d\d?)\.[ct]sv(\.gz|\.bz2|\.xz)?"
NAME_PATTERNS = {"sbg": FILE_NAME, "cga": ".*?" + FILE_NAME}
SEPARATORS = {"sbg": "\t", "cga": ","}
DECOMPRESS = {".gz": gzip.decompress, ".bz2": bz2.decompress, ".xz": lzma.decompress}
NO_NUMBER = ("NA", "\\N", "NULL", "nan", "None")
BAD_BYTE = re.compile("[\0\udc80-\udcff]")


def integer(text):
    if not re.fullmatch(r"-?\d+(\.0+)?", text) or abs(Decimal(text)) >= 2**63:
        raise ValueError(text)
    return int(Decimal(text))


def key(text):
    if integer(text) <= 0:
        raise ValueError(text)
    return integer(text)


def rounded_id(text):
    return int(float(text)) if "e+" in text else integer(text)


def id_text(text):
    return str(rounded_id(text))


def epoch_ms(text):
    if text.isdigit():
        return int(text) * 1000
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()) * 1000


def checked_time(message_id, time):
    if message_id < 2**35:
        if time >= epoch_ms("2010-11-06"):
            raise ValueError(time)
        return time
    id_time = (message_id >> 22) + 1288834974657
    if abs(time - id_time) > 48 * 3600 * 1000:
        raise ValueError(time)
    return time if abs(time - id_time) <= 60 * 1000 else id_time - id_time % 1000


def place_id(text):
    return text


def codes(text):
    return [int(code) for code in text.strip("{}").split(",")]


def boolean(text):
    return bool(["false", "true"].index(text.lower()))


# Each column of final_db: how to read it, its Salzburg field and its CGA field.
COLUMNS = {
    "message_id": (key, "message_id", "tweet_id"),
    "tweet_date": (epoch_ms, "date", "time"),
    "tweet_text": (str, "text", "tweet_text"),
    "tags": (str, "tags", None),
    "tweet_lang": (str, "tweet_lang", "lang"),
    "source": (str, "source", "source"),
    "place": (str, "place", None),
    "retweets": (integer, "retweets", None),
    "tweet_favorites": (integer, "tweet_favorites", None),
    "photo_url": (str, "photo_url", None),
    "quoted_status_id": (rounded_id, "quoted_status_id", None),
    "user_id": (id_text, "user_id", "sender_id"),
    "user_name": (str, "user_name", "sender_name"),
    "user_location": (str, "user_location", None),
    "followers": (integer, "followers", None),
    "friends": (integer, "friends", None),
    "user_favorites": (integer, "user_favorites", None),
    "status": (integer, "status", None),
    "user_lang": (str, "user_lang", None),
    "latitude": (float, "latitude", "lat"),
    "longitude": (float, "longitude", "lon"),
    "data_source": (codes, "data_source", None),
    "gps": (boolean, "GPS", None),
    "spatialerror": (float, "spatialerror", None),
    "reply_to_user_id": (id_text, None, "reply_to_user_id"),
    "reply_to_tweet_id": (id_text, None, "reply_to_tweet_id"),
    "place_id": (place_id, None, "place_id"),
}


class BadFileError(Exception):
    pass


class Quoted(str):
    """A field that was written in quotes."""


@dataclass
class Expected:
    """What a fresh install holds after loading a whole data folder."""

    # Rows by column name, in message_id order.
    final_db: list = field(default_factory=list)
    # Bytes by file name.
    exports: dict = field(default_factory=dict)
    rejected: int = 0
    failed_hours: list = field(default_factory=list)


def expected_from(folder):
    expected = Expected()
    archive = {"sbg": [], "cga": []}
    for hour, files in sorted(files_by_hour(folder).items()):
        try:
            readings = [(feed, *read_file(feed, path)) for feed, path in files]
        except BadFileError:
            expected.failed_hours.append(hour)
            continue
        for feed, rows, rejected in readings:
            archive[feed] += rows
            expected.rejected += rejected
        merged = first_of_each_id(row for _, rows, _ in readings for row in rows)
        expected.exports[f"{hour:%Y_%m_%d_%H}.csv"] = postgres_csv(merged)
    expected.final_db = first_of_each_id(archive["sbg"] + archive["cga"])
    return expected


def first_of_each_id(rows):
    winners = {}
    for row in rows:
        winners.setdefault(row["message_id"], row)
    return [winners[message_id] for message_id in sorted(winners)]


def files_by_hour(folder):
    """Each hour's (feed, path) pairs, in order of precedence."""
    hours = defaultdict(list)
    for feed, pattern in NAME_PATTERNS.items():
        for path in sorted((folder / feed).rglob("*"), key=bytes):
            is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
            if not is_hidden and (name := re.fullmatch(pattern, path.name)):
                hours[datetime(*map(int, name.groups()[:4]))].append((feed, path))
    return hours


def read_file(feed, path):
    """The file's sound rows in order, and the number of rejected records."""
    try:
        raw = DECOMPRESS.get(path.suffix, bytes)(path.read_bytes())
    except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
        raise BadFileError(path) from error
    if not raw:
        raise BadFileError(path)
    records = list(split_records(raw.decode(errors="surrogateescape"), feed))
    markers = null_markers(feed, records[:1000])
    keys = [field_of(feed, record, "message_id") for record in records if record]
    for digits, least in ((15, 10), (17, 20)):  # as a spreadsheet and JavaScript round
        cut_keys = sum(bool(re.fullmatch(rf"\d{{{digits}}}0+", each)) for each in keys)
        if cut_keys >= least and cut_keys >= 0.9 * len(keys):
            raise BadFileError(path)

    rows = []
    for record in filter(None, records):
        try:
            rows.append(typed_row(feed, record, markers))
        except ValueError:
            continue
    if feed == "cga":
        put_positions_right(rows)
    rows = [row for row in rows if not beyond(row["latitude"], 90)]
    rows = [row for row in rows if not beyond(row["longitude"], 180)]

    rejected = len(records) - len(rows)
    repaired = sum(bool(BAD_BYTE.search("".join(each.values()))) for each in records if each)
    if (records and not rows) or rejected + repaired > max(10, 0.05 * len(records)):
        raise BadFileError(path)
    return rows, rejected


def split_records(text, feed):
    """Yields each record as fields by name, or None for a line on which no sound record starts."""
    separator = SEPARATORS[feed]
    header, position = record_at(text, 0, separator)
    known = set(names_of(feed).values()) | {"geom", "goog_x", "goog_y"}
    essential = {names_of(feed)[c] for c in ("tweet_text", "user_id", "latitude", "longitude")}
    if essential - set(header) and set(header) - known:
        raise BadFileError(header)
    while position < len(text):
        fields, end = record_at(text, position, separator)
        if fields in (header, [""]):
            position = end
        elif is_header(feed, fields) and len(record_at(text, end, separator)[0]) == len(fields):
            raise BadFileError(fields)
        elif len(fields) == len(header):
            yield dict(zip(header, fields, strict=True))
            position = end
        else:
            yield None
            position = text.find("\n", position) + 1 or len(text)


def is_header(feed, fields):
    required = {names_of(feed)["message_id"], names_of(feed)["tweet_date"]}
    return required <= set(fields) and not re.search(r"\d", "".join(fields))


def record_at(text, position, separator):
    """The fields of the record that starts there, none if its quoting is broken, and its end."""
    one_field = re.compile(
        rf'(?:"(?P<quoted>(?:[^"]|"")*+)"|(?!")(?P<plain>[^{separator}\n]*?))'
        rf"(?P<end>{separator}|\r?\r?\n|\Z)"
    )
    fields = []
    while found := one_field.match(text, position):
        fields.append(found["plain"] or Quoted((found["quoted"] or "").replace('""', '"')))
        position = found.end()
        if found["end"] != separator:
            return fields, position
    return [], position


@cache
def names_of(feed):
    return {column: sbg if feed == "sbg" else cga for column, (_, sbg, cga) in COLUMNS.items()}


def field_of(feed, record, column):
    return record.get(names_of(feed)[column])


def null_markers(feed, records):
    numeric = [column for column, (read, *_) in COLUMNS.items() if read not in (str, epoch_ms)]
    seen = {field_of(feed, record, column) for record in records if record for column in numeric}
    return set() if "" in seen else seen & {"NA", "\\N"}


def typed_row(feed, record, markers):
    row = {}
    for column, (read, *_) in COLUMNS.items():
        text = field_of(feed, record, column)
        if (read is not str and text in NO_NUMBER) or (text in markers and type(text) is str):
            text = None
        row[column] = read(BAD_BYTE.sub("\ufffd", text)) if text else None
    if row["message_id"] is None or row["tweet_date"] is None:
        raise ValueError(record)
    row["tweet_date"] = checked_time(row["message_id"], row["tweet_date"])
    if feed == "cga":
        row["data_source"] = [2]
        row["gps"] = row["latitude"] is not None and row["longitude"] is not None
        row["spatialerror"] = 10.0 if row["gps"] else None
    return row


def beyond(degrees, limit):
    return degrees is not None and not -limit <= degrees <= limit


def put_positions_right(rows):
    latitudes = sum(beyond(row["latitude"], 90) for row in rows)
    longitudes = sum(beyond(row["longitude"], 90) for row in rows)
    if latitudes >= 10 and latitudes >= 10 * longitudes:
        for row in rows:
            row["latitude"], row["longitude"] = row["longitude"], row["latitude"]


def postgres_csv(rows):
    lines = [COLUMNS, *(map(postgres_field, row.values()) for row in rows)]
    return "".join(",".join(line) + "\n" for line in lines).encode()


def postgres_field(value):
    match value:
        case None:
            text = ""
        case bool():
            text = "t" if value else "f"
        case float():
            text = repr(value).removesuffix(".0")
        case list():
            text = "{" + ",".join(map(str, value)) + "}"
        case _:
            text = str(value)
    return '"' + text.replace('"', '""') + '"' if re.search('[,"\r\n]', text) else text
