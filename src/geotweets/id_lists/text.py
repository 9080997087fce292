"""Finds the entries in a list that is text: lines, a table, or Twitter's compliance results."""

import csv
import io
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ..errors import GeotweetsError
from ..feeder.chunks import MAX_BYTES, MAX_LINE_BYTES, MAX_LINES
from ..feeder.faults import excerpt
from ..feeder.header import MAX_TITLE_LINES, SEPARATORS
from .entries import (
    BATCH_SIZE,
    BETWEEN_IDS,
    FLOAT,
    GROUPED_DIGITS,
    TWEETS,
    USERS,
    Batch,
    IdList,
    Kind,
    column_of,
    counted_from,
    no_id,
    plain_name,
)

_AROUND_AN_ID = f"{BETWEEN_IDS}\"'=\N{NO-BREAK SPACE}\N{ZERO WIDTH SPACE}\ufeff"
_NUMBERED_ROW = re.compile(r' +\d{1,7}\s\d+|"?[01]"?[\s,;|]+[^\s,;|]+')  # `uniq -c`, or R
_RESULT = pa.schema(dict.fromkeys(("id", "action", "reason"), pa.string()))


def from_text(file: io.BufferedReader, kind: Kind, listed: IdList) -> Iterator[Batch]:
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
    elif re.search(f"[{BETWEEN_IDS}]", first.strip(_AROUND_AN_ID + "\n")):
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
    is_over_one_value = content.startswith("{") or re.fullmatch(f"[^{BETWEEN_IDS}]+", content)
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
    names_others = re.search(
        "|".join([*map(plain_name, others), "(name|count)s?$"]), plain_name(title)
    )
    is_prose = re.search(r"^#|:$|[^\W\d] +\w", title) and not re.search(r"\d{5}|@|://", title)
    return bool(is_prose and not names_others)


def _header(line: str, kind: Kind) -> _Header | None:
    separator = max(f",{SEPARATORS}", key=line.count)
    names = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    if names in (["x"], ["", "x"]):  # as R writes a vector
        return _Header(names, separator, len(names) - 1)
    column = column_of(names, kind)
    return None if column is None else _Header(names, separator, column)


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


def _filled_lines(first_line: int, block: str, padding: str) -> Batch:
    lines = pc.utf8_trim(pc.split_pattern(pa.array([block]), "\n").flatten(), padding)
    is_filled = pc.not_equal(lines, "")
    places = counted_from(first_line, len(lines))
    return Batch(lines.filter(is_filled), places[np.asarray(is_filled)])


def _from_lines(blocks: Iterator[tuple[int, str]], header: str = "") -> Iterator[Batch]:
    for line, block in blocks:
        texts, places, _ = _filled_lines(line, block, _AROUND_AN_ID)
        is_entry = pc.not_equal(texts, header)  # Lists that were joined repeat it.
        yield Batch(texts.filter(is_entry), places[np.asarray(is_entry)])


def _from_one_line(text: io.TextIOWrapper, start: str, line: int, kind: Kind) -> Iterator[Batch]:
    """Several values are ids only if no other line follows. Else one may count or number rows."""
    row = start.strip(_AROUND_AN_ID + "\n")
    refusal = no_id(row, f"line {line}", kind)
    is_one_number = GROUPED_DIGITS.fullmatch(row) or FLOAT.fullmatch(row)
    if is_one_number or _NUMBERED_ROW.fullmatch(start.rstrip()):
        raise refusal
    for number, block in _blocks(text, start, line, ends=BETWEEN_IDS + "\n"):
        ours, _, later = block.partition("\n") if number == line else ("", "", block)
        if later.strip(_AROUND_AN_ID + "\n"):
            raise refusal
        one_a_line = ours.translate(dict.fromkeys(map(ord, BETWEEN_IDS), "\n"))
        texts = _filled_lines(line, one_a_line, _AROUND_AN_ID).entries
        yield Batch(texts, np.full(len(texts), line, np.uint32))


def _from_table(blocks: Iterator[tuple[int, str]], header: _Header) -> Iterator[Batch]:
    names, separator, column = header
    texts: list[str] = []
    places: list[int] = []

    def batch() -> Batch:
        trimmed = pc.utf8_trim(pa.array(texts, pa.string()), _AROUND_AN_ID)
        return Batch(trimmed, np.array(places, np.uint32))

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
        if len(texts) == BATCH_SIZE or len(row[column]) > 1000:  # Long texts must not pile up.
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


def _from_results(blocks: Iterator[tuple[int, str]], listed: IdList) -> Iterator[Batch]:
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
        yield Batch(results["id"].filter(deletes), places[np.asarray(deletes)])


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
