"""Merges two hourly feeds of geotagged tweets into one Postgres archive."""

# Every feeder that Postgres starts imports this file, so it imports nothing until asked.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .notebook import count, read, read_batches

__all__ = ["count", "read", "read_batches"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import notebook

    return getattr(notebook, name)
