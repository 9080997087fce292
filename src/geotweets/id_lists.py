"""Reads a list of tweet ids or user ids, as people and programs save one.

A list is read whole or refused: a lost id would never be erased, and a wrong one erases a stranger.
Each form of list gives its entries as text, a batch at a time, and `_ids` makes ids of them.
"""

import csv
import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from numpy.typing import NDArray

from .errors import GeotweetsError
from .feeder.chunks import MAX_BYTES, MAX_LINE_BYTES, MAX_LINES
from .feeder.faults import DamagedFileError, excerpt
from .feeder.header import MAX_TITLE_LINES, SEPARATORS
from .feeder.rows import ROUNDINGS, has_only_zeros_after
from .feeder.stored import COMPRESSIONS, compression_of, inflated

MAX_IDS = 10_000_000
Ids = NDArray[np.int64]

_BATCH = 1 << 16
_BETWEEN_IDS = f" {SEPARATORS}"
_AROUND_AN_ID = f"{_BETWEEN_IDS}\"'=\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\ufeff"
# pandas writes 12.0 in a column with gaps. Past 15 digits that may have lost some.
_NUMBER = r"(\d{1,19})|(\d{1,15})\.0"
_FLOAT = re.compile(r"\d+\.\d+|[\d.,]+[eE]\+?\d+")
_GROUPED_DIGITS = re.compile(r"\d{1,3}([,.'\s]\d{3})+")
_NUMBERED_ROW = re.compile(r' +\d{1,7}\s\d+|"?[01]"?[\s,;|]+[^\s,;|]+')  # `uniq -c`, or R
_RESULT = pa.schema(dict.fromkeys(("id", "action", "reason"), pa.string()))
_ROUNDED = "Floats, spreadsheets, JavaScript and jq round ids. Take them from the original."


class Kind(NamedTuple):
    name: str
    columns: tuple[str, ...]  # The first of them that a header has is read.
    spelling: str  # Its groups hold the digits.
    hint: str

    @property
    def layout(self) -> str:
        return f"Give one id a line, or a header that names their column {self.columns[0]}."


TWEETS = Kind(
    "tweet",
    ("message_id", "tweet_id", "tweet_ids", "status_id", "id_str", "id", "ids"),
    rf"{_NUMBER}|https?://[^\s,;]+/status(?:es)?/(\d{{1,19}})(?:[/?#][^\s,;|]*)?",
    "Give the digits of its id, or a link to the tweet.",
)
USERS = Kind(
    "user",
    ("user_id", "user_ids", "sender_id", "author_id"),
    _NUMBER,
    "Give the digits of user_id, never a name: names change hands.",
)


class _Batch(NamedTuple):
    entries: Any  # Arrow's texts at first, and then ids.
    places: NDArray[np.uint32]
    unit: str = "line"


@dataclass
class IdList:
    ids: Ids = field(default_factory=lambda: np.empty(0, np.int64))  # Sorted, without repeats.
    reasons: Counter[str] = field(default_factory=Counter)  # Of compliance results that delete.
    skipped: Counter[str] = field(default_factory=Counter)
    titles: list[str] = field(default_factory=list)
    _batches: list[_Batch] = field(default_factory=list, repr=False)

    def in_parts(self) -> Iterator[list[int]]:
        """As Python's integers, all the ids at once would take five times the memory."""
        return (self.ids[at : at + _BATCH].tolist() for at in range(0, len(self.ids), _BATCH))

    def notes(self) -> list[str]:
        """What was passed over, for whoever must confirm the list."""
        titles = [f"Skipped as a title: {excerpt(title)}." for title in self.titles]
        return titles + [f"Skipped {what}: {count:,}." for what, count in self.skipped.items()]

    def places_of(self, ids: Iterable[int]) -> dict[int, str]:
        """Where each of these ids first stands, such as "line 3"."""
        wanted = np.fromiter(ids, np.int64)
        found: dict[int, str] = {}
        for given, places, unit in self._batches:
            for index in np.flatnonzero(np.isin(given, wanted)):
                found.setdefault(int(given[index]), f"{unit} {places[index]}")
        return found


def read_list(source: Path | io.BufferedReader, kind: Kind) -> IdList:
    """From a file, a folder of Parquet files, or a stream such as stdin."""
    name = source if isinstance(source, Path) else "stdin"
    listed, count = IdList(), 0
    try:
        for batch in _entries(source, kind, listed):
            if (count := count + len(batch.entries)) > MAX_IDS:
                raise GeotweetsError(f"it has more than {MAX_IDS:,} ids.", "Split the list.")
            listed._batches.append(_ids(batch, kind, listed))
        listed.ids = _distinct([batch.entries for batch in listed._batches])
        _refuse_rounded(listed.ids)
    except GeotweetsError as error:
        raise GeotweetsError(f"Cannot use {name}: {error}", error.hint) from None
    except DamagedFileError as error:
        raise GeotweetsError(f"Cannot read {name}: {error}.") from None
    except (OSError, pa.ArrowException) as error:
        raise GeotweetsError(f"Cannot read {name}: {str(error).splitlines()[0]}") from None
    return listed


def as_ids(given: Iterable[int | str]) -> Ids:
    """Tweet ids or links that a program holds, sorted and without repeats."""
    if not (isinstance(given, np.ndarray) and given.dtype == np.int64):
        texts = pa.array((str(each).strip() for each in given), pa.large_string())
        batch = _Batch(texts, _counted_from(1, len(texts)), "ids, entry")
        given = _ids(batch, TWEETS, IdList()).entries
    return _distinct([given])


def _ids(batch: _Batch, kind: Kind, listed: IdList) -> _Batch:
    is_given = pc.not_equal(batch.entries, "").fill_null(False)
    if is_given.false_count:
        listed.skipped["rows without an id"] += is_given.false_count
    texts, places = batch.entries.filter(is_given), batch.places[np.asarray(is_given)]
    digits = texts
    if _are_digits(texts).false_count:
        groups = "".join(rf"\{n + 1}" for n in range(re.compile(kind.spelling).groups))
        digits = pc.replace_substring_regex(texts, f"^(?:{kind.spelling})$", groups)
        digits = pc.if_else(_are_digits(digits), digits, "0")
    ids = digits.cast(pa.uint64()).to_numpy().astype(np.int64)  # Too large a one turns negative.
    for wrong in np.flatnonzero(ids <= 0)[:1]:
        raise _no_id(texts[wrong].as_py(), f"{batch.unit} {places[wrong]}", kind)
    return _Batch(ids, places, batch.unit)


def _are_digits(texts: pa.Array) -> pa.BooleanArray:
    return pc.and_(pc.ascii_is_decimal(texts), pc.less_equal(pc.binary_length(texts), 19))


def _no_id(text: str, place: str, kind: Kind) -> GeotweetsError:
    if _FLOAT.fullmatch(text):
        hint = _ROUNDED
    elif _GROUPED_DIGITS.fullmatch(text):
        hint = "Write ids without marks between thousands, one a line."
    elif re.fullmatch(r"-?[0-9]+", text):
        hint = "An id is positive, and below 2^63. Two ids may have run together."
    elif re.search(f"[{_BETWEEN_IDS}]", text):
        return GeotweetsError(f"{place}: {excerpt(text)} has several values.", kind.layout)
    else:
        hint = kind.hint
    return GeotweetsError(f"{place}: {excerpt(text)} is no {kind.name} id.", hint)


def _distinct(parts: list[Ids]) -> Ids:
    """np.unique takes several times the memory."""
    ids = np.concatenate([np.empty(0, np.int64), *parts])
    ids.sort()
    is_new = np.append(True, ids[1:] != ids[:-1])
    return ids if is_new.all() else ids[is_new]


def _refuse_rounded(ids: Ids) -> None:
    """As for a feed file, but among the long ids alone: many users have short ones."""
    for program, (digits, least) in ROUNDINGS.items():
        long = ids[ids.searchsorted(10**digits) :]
        parts = np.array_split(long, len(long) // _BATCH + 1)
        rounded = sum(np.count_nonzero(has_only_zeros_after(digits, part)) for part in parts)
        if rounded >= least and 10 * rounded >= 9 * len(long):
            cause = f"{rounded:,} of its ids have only zeros after {digits} digits"
            raise GeotweetsError(f"{program} saved it: {cause}.", _ROUNDED)
    long = ids[ids.searchsorted(10**17) :]
    if len(long) >= 3 and not any(each % 1000 for each in long):
        raise GeotweetsError(f"its long ids all end in 000, such as {long[0]}.", _ROUNDED)


def _entries(source: Path | io.BufferedReader, kind: Kind, listed: IdList) -> Iterator[_Batch]:
    if not isinstance(source, Path):
        yield from _from_stream(source, kind, listed)
    elif source.is_dir():
        from pyarrow.dataset import dataset  # Only now, as it is slow to import.

        for path in sorted(dataset(source).files):
            yield from _from_parquet(path, kind, f"{Path(path).relative_to(source)}, row")
    else:
        with source.open("rb") as file:
            yield from _from_stream(file, kind, listed)


def _from_stream(file: io.BufferedReader, kind: Kind, listed: IdList) -> Iterator[_Batch]:
    """The first bytes tell the form, since stdin has no name."""
    start = file.peek()
    if start.startswith(b"PAR1"):
        if not file.seekable():
            raise GeotweetsError("Parquet cannot be read from a pipe.", "Name the file.")
        yield from _from_parquet(file, kind, "row")
    elif (compression := compression_of(start)) == "zip":
        hint = "Unpack it, or save the sheet as CSV with the ids as text."
        raise GeotweetsError("it is a zip file or a workbook.", hint)
    elif compression:
        [suffix] = (each for each, (name, _) in COMPRESSIONS.items() if name == compression)
        pieces = _Pieces(inflated(file, suffix, _BATCH, salvage=False))
        yield from _from_text(io.BufferedReader(pieces), kind, listed)
    else:
        yield from _from_text(file, kind, listed)


class _Pieces(io.RawIOBase):
    """Pieces of bytes, as a file."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = filter(None, pieces), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._piece.readinto(buffer):
            return count
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.readinto(buffer)


def _from_parquet(file: str | io.BufferedReader, kind: Kind, unit: str) -> Iterator[_Batch]:
    from pyarrow.parquet import ParquetFile

    parquet, row = ParquetFile(file), 1
    if (column := _column(parquet.schema_arrow.names, kind)) is None:
        raise GeotweetsError(f"it has no column {kind.columns[0]}.", kind.hint)
    name = parquet.schema_arrow.names[column]
    if pa.types.is_floating(parquet.schema_arrow.types[column]):
        raise GeotweetsError(f"its column {name} holds floats.", _ROUNDED)
    for batch in parquet.iter_batches(_BATCH, columns=[name]):
        yield _Batch(batch[name].cast(pa.string()), _counted_from(row, len(batch)), unit)
        row += len(batch)


def _from_text(file: io.BufferedReader, kind: Kind, listed: IdList) -> Iterator[_Batch]:
    # PowerShell's > and Excel's "Unicode text" write UTF-16.
    is_utf16 = file.peek(2).startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    text = io.TextIOWrapper(file, "utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    line, first, header = _skip_titles(text, kind, listed)
    if header and len(header.names) > 1:
        yield from _from_table(_blocks(text, "", line + 1), header)
    elif header:
        yield from _from_lines(_blocks(text, "", line + 1), header.names[0])
    elif first.lstrip().startswith("{"):
        yield from _from_results(_blocks(text, first, line), listed)
    elif re.search(f"[{_BETWEEN_IDS}]", first.strip(_AROUND_AN_ID + "\n")):
        yield from _from_one_line(text, first, line, kind)
    else:
        yield from _from_lines(_blocks(text, first, line))


class _Header(NamedTuple):
    names: list[str]
    separator: str
    column: int


def _skip_titles(
    text: io.TextIOWrapper, kind: Kind, listed: IdList
) -> tuple[int, str, _Header | None]:
    """Reads up to the header, or else the first line of ids. Gives its number and its start."""
    titles: dict[int, str] = {}
    for line in range(1, MAX_TITLE_LINES + 1):
        first = text.readline(csv.field_size_limit())
        content = first.strip(_AROUND_AN_ID + "\n")
        if not first or re.search(r'^\{|^\d+([\s,;|"]|\.\d+(e|$)|$)|\d{9}|/status', content, re.I):
            header = None
            break
        if header := _header(first, kind):
            break
        if content and not re.fullmatch("sep(=.)?", content, re.I):
            titles[line] = content
    is_over_one_value = content.startswith("{") or re.fullmatch(f"[^{_BETWEEN_IDS}]+", content)
    for number, title in titles.items():
        if title.startswith("[") and content.startswith("{"):
            raise GeotweetsError("it is a JSON array.", "Give one compliance result a line.")
        if not header and not (is_over_one_value and _is_surely_a_title(title, kind)):
            raise GeotweetsError(
                f"line {number}: {excerpt(title)} is no {kind.name} id, and names no column of "
                "them.",
                f"{kind.hint} {kind.layout}",
            )
        listed.titles.append(title)
    return line, first, header


def _is_surely_a_title(title: str, kind: Kind) -> bool:
    """Above bare ids it could be a mistyped id, a name, or the header of other numbers."""
    others = {*TWEETS.columns, *USERS.columns} - {*kind.columns, "id", "ids"}
    names_others = re.search("|".join([*map(_plain, others), "(name|count)s?$"]), _plain(title))
    is_prose = re.search(r"^#|:$|[^\W\d] +\w", title) and not re.search(r"\d{5}|@|://", title)
    return bool(is_prose and not names_others)


def _header(line: str, kind: Kind) -> _Header | None:
    separator = max(f",{SEPARATORS}", key=line.count)
    names = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    if names in (["x"], ["", "x"]):  # as R writes a vector
        return _Header(names, separator, len(names) - 1)
    column = _column(names, kind)
    return None if column is None else _Header(names, separator, column)


def _column(names: list[str], kind: Kind) -> int | None:
    present = [_plain(name) for name in names]
    for wanted in kind.columns:
        if present.count(_plain(wanted)) > 1:
            raise GeotweetsError(f"it has more than one column {wanted}.", "Rename the others.")
        if _plain(wanted) in present:
            return present.index(_plain(wanted))
    return None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _blocks(
    text: io.TextIOWrapper, rest: str, line: int, ends: str = "\n"
) -> Iterator[tuple[int, str]]:
    """The text in pieces that stop at one of `ends`, each with its first line, within limits."""
    size = 0
    while more := text.read(MAX_LINE_BYTES):
        if not (cut := max(map(more.rfind, ends)) + 1) and len(more) < MAX_LINE_BYTES:
            rest += more
            continue
        size += len(more)
        if not cut:
            hint = "Give one id a line."
            raise GeotweetsError(f"line {line + rest.count(chr(10))} is over 1 MiB long.", hint)
        block, rest = rest + more[:cut], more[cut:]
        yield line, block
        line += block.count("\n")
        if line > MAX_LINES or size > MAX_BYTES:
            limits = f"{MAX_LINES:,} lines or {MAX_BYTES >> 30} GiB"
            raise GeotweetsError(f"it has more than {limits} of text.", "Split the list.")
    yield line, rest


def _filled_lines(first_line: int, block: str, padding: str) -> _Batch:
    lines = pc.utf8_trim(pc.split_pattern(pa.array([block]), "\n").flatten(), padding)
    is_filled = pc.not_equal(lines, "")
    places = _counted_from(first_line, len(lines))
    return _Batch(lines.filter(is_filled), places[np.asarray(is_filled)])


def _from_lines(blocks: Iterator[tuple[int, str]], header: str = "") -> Iterator[_Batch]:
    for line, block in blocks:
        texts, places, _ = _filled_lines(line, block, _AROUND_AN_ID)
        is_entry = pc.not_equal(texts, header)  # Lists that were joined repeat it.
        yield _Batch(texts.filter(is_entry), places[np.asarray(is_entry)])


def _from_one_line(text: io.TextIOWrapper, start: str, line: int, kind: Kind) -> Iterator[_Batch]:
    """Several values are ids only if no other line follows. Else one may count or number rows."""
    row = start.strip(_AROUND_AN_ID + "\n")
    refusal = _no_id(row, f"line {line}", kind)
    is_one_number = _GROUPED_DIGITS.fullmatch(row) or _FLOAT.fullmatch(row)
    if is_one_number or _NUMBERED_ROW.fullmatch(start.rstrip()):
        raise refusal
    for number, block in _blocks(text, start, line, ends=_BETWEEN_IDS + "\n"):
        ours, _, later = block.partition("\n") if number == line else ("", "", block)
        if later.strip(_AROUND_AN_ID + "\n"):
            raise refusal
        one_a_line = ours.translate(dict.fromkeys(map(ord, _BETWEEN_IDS), "\n"))
        texts = _filled_lines(line, one_a_line, _AROUND_AN_ID).entries
        yield _Batch(texts, np.full(len(texts), line, np.uint32))


def _from_table(blocks: Iterator[tuple[int, str]], header: _Header) -> Iterator[_Batch]:
    names, separator, column = header
    texts: list[str] = []
    places: list[int] = []

    def batch() -> _Batch:
        trimmed = pc.utf8_trim(pa.array(texts, pa.string()), _AROUND_AN_ID)
        return _Batch(trimmed, np.array(places, np.uint32))

    for line, row in _rows(blocks, separator):
        if not any(row) or row == names:
            continue
        # R leaves its row numbers out of the header, which moves every name by one.
        if len(row) != len(names) and (len(row) <= column or any(row[len(names) :])):
            raise GeotweetsError(
                f"line {line} does not have the header's {len(names)} values, but {len(row)}.",
                "Name every column, row numbers too, and quote text that holds the separator.",
            )
        texts.append(row[column])
        places.append(line)
        if len(texts) == _BATCH or len(row[column]) > 1000:  # Long texts must not pile up.
            yield batch()
            texts, places = [], []
    yield batch()


def _rows(blocks: Iterator[tuple[int, str]], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each with its first line."""
    line, start = next(blocks)
    record: list[str] = []

    def lines() -> Iterator[str]:
        for block in chain([start], (block for _, block in blocks)):
            for each in io.StringIO(block):
                record.append(each)
                yield each

    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    try:
        for row in csv.reader(lines(), **dialect):
            if len(record) > 1:  # A stray quote would make text of the ids that follow it.
                next(csv.reader(record, strict=True, **dialect))
            yield line, row
            line += len(record)
            record.clear()
    except csv.Error:
        cause = "a quote is not closed" if len(record) > 1 else "a value is over 128 KiB long"
        raise GeotweetsError(f"line {line}: {cause}.", "Mend it, or give the ids alone.") from None


def _from_results(blocks: Iterator[tuple[int, str]], listed: IdList) -> Iterator[_Batch]:
    """Twitter's compliance results, as JSON lines."""
    for line, block in blocks:
        lines, places, _ = _filled_lines(line, block, " \t\ufeff")
        if not len(lines):
            continue
        if (results := _parse_results(lines)) is None:
            wrong = next(n for n in range(len(lines)) if not _parse_results(lines[n : n + 1]))
            raise GeotweetsError(
                f"line {places[wrong]}: {excerpt(lines[wrong].as_py())} is no compliance result.",
                "Each line must be one whole JSON object, with an id and an action.",
            )
        actions, reasons = (
            pc.utf8_lower(pc.utf8_trim_whitespace(results[name])) for name in ("action", "reason")
        )
        deletes = pc.equal(actions, "delete")
        for action, count in _counts(actions.filter(pc.invert(deletes))).items():
            listed.skipped[f"results with the action {excerpt(action)}"] += count
        listed.reasons.update(_counts(reasons.filter(deletes).fill_null("without a reason")))
        yield _Batch(results["id"].filter(deletes), places[np.asarray(deletes)])


def _parse_results(lines: pa.StringArray) -> pa.RecordBatch | None:
    """None unless each line is one result."""
    if pc.and_(pc.starts_with(lines, "{"), pc.ends_with(lines, "}")).false_count:
        return None
    # An id that is a number gets quotes, so that it stays as it is written.
    data = re.sub(r'"id"\s*:\s*(-?\d[\d.eE+-]*)', r'"id":"\1"', "\n".join(lines.to_pylist()))
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(data.encode()),
            pyarrow.json.ReadOptions(use_threads=False, block_size=16 * MAX_LINE_BYTES),
            pyarrow.json.ParseOptions(explicit_schema=_RESULT, unexpected_field_behavior="ignore"),
        )
    except pa.ArrowInvalid:
        return None
    is_whole = len(table) == len(lines) and not table["id"].null_count + table["action"].null_count
    return table.combine_chunks().to_batches()[0] if is_whole else None


def _counts(texts: pa.StringArray) -> dict[str, int]:
    return {each["values"]: each["counts"] for each in texts.value_counts().to_pylist()}


def _counted_from(first: int, count: int) -> NDArray[np.uint32]:
    return np.arange(first, first + count, dtype=np.uint32)
