"""A workbook in which ids stay exact and text is never a formula."""

from collections.abc import Iterator
from pathlib import Path

from xlsxwriter import Workbook

from ..errors import GeotweetsError
from .columns import is_id
from .selection import Selection
from .tables import read_table, schema_of

MAX_TWEETS = 1_048_575  # a sheet's rows, less the header
_HINT = "Narrow the filters, or write .csv or .parquet."
_WORKBOOK_OPTIONS = {"constant_memory": True, "nan_inf_to_errors": True, "use_zip64": True}


def write_xlsx(selection: Selection, path: Path) -> None:
    too_many = GeotweetsError(
        f"Over {MAX_TWEETS:,} tweets match, and a sheet holds no more.", _HINT
    )
    # Counting is quick, and filling a sheet takes minutes.
    if selection.has_more_than(MAX_TWEETS):
        raise too_many

    workbook = Workbook(path, _WORKBOOK_OPTIONS | {"tmpdir": path.parent})
    sheet = workbook.add_worksheet("tweets")
    asked = selection.columns.names("created_at")
    types = selection.columns.types(asked)
    # By default the date comes last, after any region too.
    names = sorted(types, key=lambda name: name == "created_at" and not selection.columns.chosen)
    for column, name in enumerate(names):
        # Excel would show epoch milliseconds as 1.6E+12, and turn an edited id into a number.
        style = "@" if is_id(name) else "0" if types[name] == "bigint" else "General"
        style = "yyyy-mm-dd hh:mm:ss" if name == "created_at" else style
        sheet.set_column(column, column, 21, workbook.add_format({"num_format": style}))
    sheet.write_row(0, 0, names, workbook.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)

    fetched = ["tweet_date" if name == "created_at" else name for name in asked]
    with selection.csv(fetched) as chunks:
        for row, cells in enumerate(_rows(types, names, chunks), start=1):
            if row > MAX_TWEETS:
                raise too_many  # they were loaded after the count
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    # write() would take text for a formula or a link.
                    if sheet.write_string(row, column, cell):
                        tweet = cells[0] if names[0] == "message_id" else f"number {row:,}"
                        raise GeotweetsError(
                            f"The {names[column]} of tweet {tweet} is too long for a cell.", _HINT
                        )
                elif cell is not None:
                    sheet.write(row, column, cell)
    workbook.close()


def _rows(
    types: dict[str, str], names: list[str], chunks: Iterator[bytes]
) -> Iterator[tuple[object, ...]]:
    schema = schema_of(
        {
            name: "character varying" if is_id(name) or kind.endswith("[]") else kind
            for name, kind in types.items()
        }
    )
    for chunk in chunks:
        for batch in read_table(chunk, schema).to_batches(max_chunksize=1000):
            cells = batch.to_pydict()
            if "created_at" in cells:
                cells["created_at"] = [ms and _as_days(int(ms)) for ms in cells["created_at"]]
            yield from zip(*map(cells.__getitem__, names), strict=True)


def _as_days(milliseconds: int) -> float:
    """Excel counts days, and 1 January 1970 is its day 25,569."""
    return 25_569 + milliseconds / 86_400_000
