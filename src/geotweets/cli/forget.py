import io
import sys
from typing import BinaryIO

import click
import psycopg2

from .. import pooler
from ..database import Database, Row
from ..errors import UNFINISHED
from . import options
from .id_lists import read_tweet_ids, read_user_ids
from .output import Exit, counted, explain, say, show, show_json
from .target import Target, pass_target

_GIVEN = """
    ARRAY(SELECT id FROM pg_temp.given WHERE NOT is_user),
    ARRAY(SELECT id::text FROM pg_temp.given WHERE is_user)
"""


@click.command()
@click.option("--ids", "id_file", metavar="FILE", type=click.File("rb"), help="Tweets to erase.")
@click.option("--users", "user_file", metavar="FILE", type=click.File("rb"), help="Users to erase.")
@click.option("--dry-run", is_flag=True, help="Show what would be erased, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.jobs
@options.as_json
@pass_target
def forget(
    target: Target,
    id_file: BinaryIO | None,
    user_file: BinaryIO | None,
    dry_run: bool,
    yes: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Erase tweets or users from the archive and its exports, for good.

    --ids lists tweet ids or links, or is a CSV with a column message_id, tweet_id or id. --users
    lists user ids, or is a CSV with a column user_id. - is stdin. Delivered files are never
    altered: those that still hold the tweets are listed. Without a list, this ends an interrupted
    call. Exits with 1 if an export could not be rewritten.
    """
    ids = read_tweet_ids(id_file) if id_file else set()
    user_ids = read_user_ids(user_file) if user_file else set()
    if dry_run and not (ids or user_ids):
        raise click.UsageError("--dry-run needs --ids or --users.")
    db = target.connect()
    if not (dry_run or db.has_own_session()):
        raise pooler.refusal()
    if not (ids or user_ids):
        if (request := db.value("SELECT _begin_forgetting()")) is None:
            raise click.UsageError("Give --ids or --users. No earlier call is unfinished.")
        _finish(db, request, jobs, as_json)
        return

    if dry_run or not yes:
        preview = _ask(db, "preview_forget", ids, user_ids)
        description = _describe(preview, len(ids), len(user_ids))
        if dry_run:
            _show(preview, [description, *preview["files"]], as_json)
            return
        say(description)
        _confirm()

    [request] = _ask(db, "_ask_to_forget", ids, user_ids).values()
    _finish(db, request, jobs, as_json)


def _finish(db: Database, request: int, jobs: int | None, as_json: bool) -> None:
    try:
        with db.live_notices(say):
            db.execute("CALL _finish_forgetting(%s)", jobs)
    except psycopg2.Error as error:
        if error.pgcode != UNFINISHED:
            raise
        say(explain(error))
        sys.exit(Exit.ATTENTION)

    [outcome] = db.rows("SELECT * FROM _outcome_of_request(%s)", request)
    lines = [
        f"Erased {counted(outcome['removed'], 'row')} of final_db. No export holds the tweets."
    ]
    if outcome["files"]:
        lines += ["Delivered files are never altered. These still hold them:", *outcome["files"]]
    _show(outcome, lines, as_json)


def _show(result: Row, lines: list[str], as_json: bool) -> None:
    if as_json:
        show_json(result)
    else:
        show("\n".join(lines))


def _ask(db: Database, function: str, ids: set[int], user_ids: set[int]) -> Row:
    """The lists go by COPY, because the server may log statements and shows them while they run."""
    lines = [*(f"{each}\tf\n" for each in ids), *(f"{each}\tt\n" for each in user_ids)]
    with db.transaction(temporary_tables=True):
        db.execute("CREATE TEMP TABLE given (id bigint, is_user boolean) ON COMMIT DROP")
        db.connection.cursor().copy_expert(
            "COPY pg_temp.given FROM STDIN", io.StringIO("".join(lines))
        )
        return db.rows(f"SELECT * FROM {function}({_GIVEN})")[0]


def _describe(preview: Row, ids: int, user_ids: int) -> str:
    lines = [
        f"The archive has {counted(preview['tweets'], 'tweet')} for {counted(ids, 'tweet id')} and "
        f"{counted(user_ids, 'user')}, in {counted(preview['hours'], 'hour')} and "
        f"{counted(len(preview['files']), 'delivered file')}."
    ]
    if preview["not_loaded"]:
        lines.append(f"Ids that it lacks, and would keep out: {preview['not_loaded']:,}.")
    if user_ids:
        lines.append("Every hour would be read for further copies, and later tweets kept out.")
    return "\n".join(lines)


def _confirm() -> None:
    try:
        click.confirm("Erase them for good?", abort=True, err=True)
    except click.Abort:
        say("Nothing was erased. A script must add --yes.")
        sys.exit(Exit.ATTENTION)
