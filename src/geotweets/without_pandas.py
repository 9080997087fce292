"""Arrow loads pandas wherever it is installed, which slows every start of a program."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _Finder:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """Only for processes of our own. A notebook needs its pandas."""
    sys.meta_path.insert(0, finder := _Finder())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
