"""What can be wrong with a record, and with a file."""

from typing import Literal, NamedTuple


class BadRecord(NamedTuple):
    line: int
    cause: str
    detail: str
    raw: bytes
    outcome: Literal["rejected", "repaired"] = "rejected"


class DamagedFileError(Exception):
    """The file cannot be read any further. What came before is sound."""

    def __init__(self, reason: str, cut_line: bytes = b"") -> None:
        super().__init__(reason)
        self.cut_line = cut_line


def excerpt(value: str | bytes | bytearray) -> str:
    """The start of a value, safe to put in a message."""
    start = value[:60] if isinstance(value, str) else bytes(value[:60])
    return repr(start).removeprefix("b") + ("..." if len(value) > 60 else "")
