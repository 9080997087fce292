import io
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
import psycopg2

from .. import pooler
from ..database import Database, Row
from ..errors import UNFINISHED
from . import options
from .output import Exit, counted, explain, say, show, show_json
from .target import Target, pass_target

if TYPE_CHECKING:
    from ..id_lists import IdList

_MAY_RETURN = {"protected", "suspended", "deactivated"}
_GIVEN = """
    ARRAY(SELECT id FROM pg_temp.given WHERE NOT is_user),
    ARRAY(SELECT id::text FROM pg_temp.given WHERE is_user)
"""


@click.command()
@click.option("--ids", "tweets", metavar="FILE", type=options.TWEET_LIST, help="Tweets to erase.")
@click.option("--users", "users", metavar="FILE", type=options.USER_LIST, help="Users to erase.")
@click.option("--dry-run", is_flag=True, help="Show what would be erased, and change nothing.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.jobs
@options.as_json
@pass_target
def forget(
    target: Target,
    tweets: "IdList | None",
    users: "IdList | None",
    dry_run: bool,
    yes: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Erase tweets or users from the archive and its exports, for good.

    --ids lists tweet ids or links, or is a table with a column message_id, tweet_id or id. --users
    lists user ids, or is a table with a column user_id. Both take Twitter's compliance results, and
    up to 10 million ids. - is stdin. Delivered files are never altered: those that still hold the
    tweets are listed. Without a list, this ends an interrupted call. Exits with 1 if an export
    could not be rewritten.
    """
    if dry_run and not (tweets or users):
        raise click.UsageError("--dry-run needs --ids or --users.")
    db = target.connect()
    if not (dry_run or db.has_own_session()):
        raise pooler.refusal()
    if not (tweets or users):
        if (request := db.value("SELECT _newest_open_request()")) is None:
            raise click.UsageError("Give --ids or --users. No earlier call is unfinished.")
        _finish(db, request, jobs, as_json)
        return

    if dry_run or not yes:
        preview = _ask(db, "preview_forget", tweets, users)
        if reasons := sum((each.reasons for each in (tweets, users) if each), Counter[str]()):
            preview["reasons"] = dict(reasons.most_common())
        description = _describe(preview, tweets, users)
        if dry_run:
            _show(preview, [description, *preview["files"]], as_json)
            return
        say(description)
        _confirm()

    [request] = _ask(db, "_ask_to_forget", tweets, users).values()
    _finish(db, request, jobs, as_json)


def _finish(db: Database, request: int, jobs: int | None, as_json: bool) -> None:
    try:
        with db.live_notices(say):
            db.execute("CALL forget_tweets('{}', %s)", jobs)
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


def _ask(db: Database, function: str, tweets: "IdList | None", users: "IdList | None") -> Row:
    """The lists go by COPY, because the server may log statements and shows them while they run."""
    with db.transaction(temporary_tables=True):
        db.execute("CREATE TEMP TABLE given (id bigint, is_user boolean) ON COMMIT DROP")
        for listed, is_user in ((tweets, False), (users, True)):
            for part in listed.in_parts() if listed else ():
                lines = io.StringIO("".join(f"{each}\t{is_user}\n" for each in part))
                db.connection.cursor().copy_expert("COPY pg_temp.given FROM STDIN", lines)
        return db.rows(f"SELECT * FROM {function}({_GIVEN})")[0]


def _describe(preview: Row, tweets: "IdList | None", users: "IdList | None") -> str:
    ids, user_ids = (len(each.ids) if each else 0 for each in (tweets, users))
    lines = [
        f"The archive has {counted(preview['tweets'], 'tweet')} for {counted(ids, 'tweet id')} and "
        f"{counted(user_ids, 'user')}, in {counted(preview['hours'], 'hour')} and "
        f"{counted(len(preview['files']), 'delivered file')}."
    ]
    if preview["not_loaded"]:
        lines.append(f"Ids that it lacks, and would keep out: {preview['not_loaded']:,}.")
    if user_ids:
        lines.append("Every hour would be read for further copies, and later tweets kept out.")
    for listed, noun in ((tweets, "tweet"), (users, "user")):
        if listed:
            lines += [*listed.notes(), *_describe_reasons(listed.reasons, noun)]
    return "\n".join(lines)


def _describe_reasons(reasons: Counter[str], noun: str) -> Iterator[str]:
    if reasons:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        yield f"Compliance results for {noun}s, by reason: {counts}."
    if "scrub_geo" in reasons:
        yield f"scrub_geo erases the whole {noun}, not only positions."
    if _MAY_RETURN & reasons.keys():
        yield "Protected, suspended and deactivated accounts may return. What is erased does not."


def _confirm() -> None:
    try:
        click.confirm("Erase them for good?", abort=True, err=True)
    except click.Abort:
        say("Nothing was erased. A script must add --yes.")
        sys.exit(Exit.ATTENTION)
