import io
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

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
    ARRAY(SELECT unnest(ids) FROM pg_temp.given WHERE NOT is_user),
    ARRAY(SELECT unnest(ids) FROM pg_temp.given WHERE is_user)
"""


@click.command()
@click.option("--ids", "tweets", metavar="FILE", type=options.TWEET_LIST, help="Tweets to erase.")
@click.option("--users", "users", metavar="FILE", type=options.USER_LIST, help="Users to erase.")
@click.option("--reference", metavar="TEXT", help="A ticket's number, for history and the receipt.")
@click.option("--dry-run", is_flag=True, help="Show what would be erased, and change nothing.")
@click.option(
    "--files",
    "listed_request",
    type=click.IntRange(1, 2**31 - 1),
    metavar="REQUEST",
    help="Only list the delivered files that hold the tweets of an earlier request.",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.jobs
@options.as_json
@pass_target
def forget(
    target: Target,
    tweets: "IdList | None",
    users: "IdList | None",
    reference: str | None,
    dry_run: bool,
    listed_request: int | None,
    yes: bool,
    jobs: int | None,
    as_json: bool,
) -> None:
    """Erase tweets or users from the archive and its exports, for good.

    --ids lists tweet ids or links, or is a table with a column message_id, tweet_id or id. --users
    lists user ids, or is a table with a column user_id. Both take Twitter's compliance results.
    - is stdin. A call takes up to 10 million tweets and 2 million users. Without a list, this ends
    an interrupted call. Prints a receipt. Exits with 1 if an export could not be rewritten, an id
    seems rounded, or another schema holds the tweets.
    """
    if (dry_run or reference) and not (tweets or users):
        raise click.UsageError("--dry-run and --reference need --ids or --users.")
    if listed_request and (tweets or users):
        raise click.UsageError("--files goes without a list.")
    db = target.connect()
    if listed_request:
        if (receipt := db.value("SELECT forget_receipt(%s)", listed_request)) is None:
            raise click.UsageError(f"There is no request {listed_request}.")
        if not receipt["finished_at"]:
            raise click.UsageError("That request is unfinished. Run `forget` without a list first.")
        _show(receipt["files"], "\n".join(receipt["files"]), as_json)
        return
    if not (dry_run or db.has_own_session()):
        raise pooler.refusal()

    if (tweets or users) and (dry_run or not yes):
        preview = _ask(db, f"_preview_request({_GIVEN})", tweets, users)
        if reasons := sum((each.reasons for each in (tweets, users) if each), Counter[str]()):
            preview["reasons"] = dict(reasons.most_common())
        _place_rounded(preview, tweets, users)
        description = _describe(preview, tweets, users)
        if dry_run:
            _show(preview, description, as_json)
            return
        say(description)
        _confirm()
    else:
        for note in (note for each in (tweets, users) if each for note in each.notes()):
            say(note)

    request = _ask(db, f"_make_request({_GIVEN}, %s)", tweets, users, reference)
    if request is None:
        raise click.UsageError("Give --ids or --users, with ids. No earlier call is unfinished.")
    requests = _erase(db, request, jobs)
    if request == 0:
        _show({}, "Erased what earlier loads had left.", as_json)
        return
    receipt = db.value("SELECT forget_receipt(%s)", request)
    places = _place_rounded(receipt, tweets, users) if tweets or users else None
    texts = (db.value("SELECT _receipt_text(%s)", each) for each in requests)
    _show(receipt, "\n".join(texts), as_json)
    _attempt(db, "SELECT _fail_if_tweets_remain(%s, %s)", requests, places)


def finish_erasing(db: Database, is_new_archive: bool) -> None:
    """For install. A new archive only takes on requests that another has answered for."""
    requests = _erase(db, db.value("SELECT _newest_open_request()"), jobs=None)
    if not is_new_archive:
        _attempt(db, "SELECT _fail_if_tweets_remain(%s)", requests)


def _erase(db: Database, request: int | None, jobs: int | None) -> list[int]:
    """Ends this request and those before it that are unfinished. Gives their numbers."""
    requests: list[int] = db.value("SELECT _requests_of_call(%s)", request)
    with db.live_notices(say):
        _attempt(db, "CALL _run_job(_open_job('forget', %s))", jobs)
    return requests


def _attempt(db: Database, statement: str, *params: object) -> None:
    try:
        db.execute(statement, *params)
    except psycopg2.Error as error:
        if error.pgcode != UNFINISHED:
            raise
        say(explain(error))
        sys.exit(Exit.ATTENTION)


def _show(result: object, text: str, as_json: bool) -> None:
    if as_json:
        show_json(result)
    elif text:
        show(text)


def _ask(
    db: Database, call: str, tweets: "IdList | None", users: "IdList | None", *params: object
) -> Any:
    """The lists go by COPY, because the server may log statements and shows them while they run."""
    with db.transaction(temporary_tables=True):
        db.execute("CREATE TEMP TABLE given (ids bigint[], is_user boolean) ON COMMIT DROP")
        db.execute("ALTER TABLE pg_temp.given ALTER ids SET STORAGE EXTERNAL")
        for listed, is_user in ((tweets, False), (users, True)):
            for part in listed.in_parts() if listed else ():
                line = io.StringIO(f"{{{','.join(map(str, part))}}}\t{is_user}\n")
                db.connection.cursor().copy_expert("COPY pg_temp.given FROM STDIN", line)
        return db.value(f"SELECT {call}", *params)


def _place_rounded(result: Row, tweets: "IdList | None", users: "IdList | None") -> list[str]:
    """The server names rounded ids by their places in what we sent. Put in those in the files."""
    places = []
    for key, listed, option in (
        ("rounded_entries", tweets, "--ids"),
        ("rounded_user_entries", users, "--users"),
    ):
        if listed and result[key]:
            result[key] = list(listed.places_of(listed.ids[n - 1] for n in result[key]).values())
            places += [f"{place} of {option}" for place in result[key]]
    return places


def _describe(preview: Row, tweets: "IdList | None", users: "IdList | None") -> str:
    lines = [
        f"The archive has {counted(preview['tweets'], 'tweet')} for "
        f"{counted(preview['tweet_ids'], 'tweet id')} and {counted(preview['user_ids'], 'user')}, "
        f"in {counted(preview['hours'], 'hour')} and "
        f"{counted(len(preview['files']), 'delivered file')}."
    ]
    for key, label in (
        ("export_bytes", "Bytes of exports to rewrite"),
        ("already_forgotten", "Tweet ids that are already forgotten"),
        ("not_loaded", "Tweet ids that it lacks, and would keep out"),
        ("users_already_forgotten", "Users who are already forgotten"),
        ("users_not_loaded", "Users whom final_db lacks, and who would be kept out"),
    ):
        if preview[key]:
            lines.append(f"{label}: {preview[key]:,}.")
    for listed, noun, key in ((tweets, "tweet", "entries"), (users, "user", "user_entries")):
        if places := preview[f"rounded_{key}"]:
            lines.append(
                f"Unknown {noun} ids that rounding makes of known ones: {len(places):,}, "
                f"at {', '.join(places[:20])}."
            )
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
