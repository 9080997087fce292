import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..database import Database, Row
from ..feeder.folder import FEEDS
from . import options
from .output import Exit, counted, show, show_json
from .target import Target, pass_target

if TYPE_CHECKING:
    from ..id_lists import IdList


@click.command()
@click.argument("listed", metavar="IDS", type=options.SOUGHT_TWEET_LIST)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--within",
    type=click.IntRange(0, 10_000),
    metavar="DAYS",
    default=2,
    show_default=True,
    help="Look this far after each tweet for replies and quotes. Each day is read once.",
)
@options.data_dir
@options.as_json
@pass_target
def subset(
    target: Target,
    listed: "IdList",
    folder: Path,
    within: int,
    data_dir: Path | None,
    as_json: bool,
) -> None:
    """Write a small data folder with some tweets and their answers.

    IDS lists tweet ids or links, or is a CSV with a column message_id, tweet_id or id; - is stdin.
    DIR gets their records from both feeds, as they were delivered, with those of the tweets that
    reply to them or quote them. The data folder is read from this machine, and a reader must name
    it. Exits with 1 if a tweet was not found.
    """
    asked = set(listed.ids.tolist())
    if folder.exists() and any(folder.iterdir()):
        raise click.UsageError(f"{folder} is not empty.")
    db = target.connect()
    listed.refuse_if_rounded(db)
    data_dir = data_dir or target.site.data_dir or _installed_data_dir(db)
    result = _write_subset(db, asked, timedelta(days=within), data_dir, folder)

    if as_json:
        show_json(result)
    else:
        show(
            f"Wrote {counted(result['tweets'], 'tweet')} in {counted(result['files'], 'file')} to "
            f"{folder}. Replies: {result['replies']:,}. Quotes: {result['quotes']:,}."
        )
        if result["not_found"]:
            show(f"In no loaded file: {' '.join(map(str, result['not_found']))}")
    if result["not_found"]:
        sys.exit(Exit.ATTENTION)


def _installed_data_dir(db: Database) -> Path:
    if not db.value("SELECT has_column_privilege('settings', 'data_dir', 'SELECT')"):
        raise click.UsageError(
            "Add --data-dir DIR, the folder with cga/ and sbg/. Only an operator can look it up."
        )
    return Path(db.value("SELECT data_dir FROM settings"))


def _write_subset(
    db: Database, asked: set[int], within: timedelta, data_dir: Path, folder: Path
) -> Row:
    # Imported here, so that --help starts without numpy and pyarrow.
    from ..subset import SourceFile

    replies: set[int] = set()
    for path in db.column("SELECT _files_with_replies(%s, %s)", list(asked), within):
        replies |= SourceFile(data_dir, path).replies_to(asked)
    quotes = set(db.column("SELECT _quoting_tweets(%s, %s)", list(asked), within))
    # The files still hold forgotten tweets, of which the archive has no trace.
    traced = "SELECT DISTINCT id FROM unnest(%s) AS id, trace(id)"
    wanted = set(db.column(traced, list(asked | replies | quotes)))
    db.execute("SELECT _refuse_unsearched_tweets(%s::bigint[])", list(wanted))

    def too_many_bad(count: int) -> bool:
        """Whether so many could fail the small file, whatever share the settings allow."""
        return bool(db.value("SELECT _has_too_many_bad(%s, 0)", count))

    holders = (
        "SELECT DISTINCT path FROM unnest(%s::bigint[]) AS id, trace(id) WHERE feed <> 'import'"
    )
    copied = [
        SourceFile(data_dir, path).copy(wanted, folder, too_many_bad)
        for path in db.column(holders, list(wanted))
    ]
    for feed in FEEDS:
        (folder / feed).mkdir(parents=True, exist_ok=True)
    found = set().union(*copied)
    return {
        "files": sum(map(bool, copied)),
        "tweets": len(found),
        "replies": len(replies & found - asked),
        "quotes": len(quotes & found - asked),
        "not_found": sorted(asked - found),
    }
