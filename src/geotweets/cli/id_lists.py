"""The lists of ids that `forget` and `subset` are given."""

from collections.abc import Callable
from typing import BinaryIO

import click

from .. import id_lists
from ..errors import GeotweetsError


def read_tweet_ids(file: BinaryIO) -> set[int]:
    return _read(file, id_lists.tweet_ids)


def read_user_ids(file: BinaryIO) -> set[int]:
    return _read(file, id_lists.user_ids)


def _read(file: BinaryIO, parse: Callable[[bytes], set[int]]) -> set[int]:
    try:
        ids = parse(file.read())
    except GeotweetsError as error:
        raise click.UsageError(f"{file.name}, {error} {error.hint}") from None
    if not ids:
        raise click.UsageError(f"{file.name} holds no ids.")
    return ids
