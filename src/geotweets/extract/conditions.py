"""The filters as SQL for a row of final_db. Times, `ids` and `within` are left to the caller."""

from collections.abc import Iterable, Iterator, Sequence

from psycopg2.errors import InvalidParameterValue

from ..database import Database
from .filters import BadFilterError, Filters
from .terms import refuse_unclear_terms

# The server needs up to 800 bytes for each.
USERS_A_STATEMENT = 250_000

# Trying the pattern makes a faulty one an error, even if no tweet gets as far as it.
_TEXT_TESTS = """
    SELECT pattern, _pattern_sieve(given), _term_sieve(words, hashtags, every),
        _term_keys(words, hashtags, every)::text, _term_queries(words, hashtags, every)::text,
        _term_table(words, hashtags, every)::text, _matches('', pattern)
    FROM (SELECT %s::text, %s::text[], %s::text[], %s) AS t (given, words, hashtags, every),
        _any_case(_unescaped(given)) AS pattern
"""
_NO_TESTS = [(None, None, None, None, None, "{}", None)]
_PASSES = """
    _passes_filters(
        tweet_text, tweet_lang, user_id, user_name, latitude, longitude, gps, spatialerror,
        p_bbox => NULL, p_user_ids => %s, p_user_names => %s, p_word_index => %s,
        p_languages => %s, p_gps_only => %s, p_max_error => %s, p_pattern => %s,
        p_pattern_sieve => %s, p_sieve => %s, p_keys => %s, p_queries => %s, p_table => %s
    )
"""
# SHA-256 is the same on every server. The seed and the id go in as 8 bytes each, the highest first.
_SAMPLE = "sha256(int8send(%s::bigint) || int8send(message_id)) < %s"


class Conditions:
    """A tweet is wanted if it meets any one. Only a long list of users makes more than one."""

    def __init__(self, db: Database, filters: Filters) -> None:
        _check(db, filters)
        self._db = db
        self._users = filters.user_ids, filters.user_names
        self._others = [in_any_box(db, filters.bbox)] if filters.bbox else []
        if filters.sample is not None and filters.sample < 100:
            limit = int(filters.sample / 100 * 2**64).to_bytes(8)
            self._others.append(db.bind(_SAMPLE, filters.seed, limit))
        asked = filters.pattern, filters.words, filters.hashtags, filters.all_words
        is_by_text = asked[:3] != (None, None, None)
        [(*tests, queries, table, _)] = db.execute(_TEXT_TESTS, *asked) if is_by_text else _NO_TESTS
        others = filters.languages, filters.gps_only, filters.max_error
        self._arguments = *others, *tests, queries, table
        self.need_words = queries is not None
        self._longest = max(0 if users is None else len(users) for users in self._users)
        self.are_several = self._longest > USERS_A_STATEMENT

    def each(self, word_index: str) -> Iterator[str]:
        for start in range(0, max(self._longest, 1), USERS_A_STATEMENT):
            users = (
                None if each is None else _array(each[start : start + USERS_A_STATEMENT])
                for each in self._users
            )
            passes = self._db.bind(_PASSES, *users, word_index, *self._arguments)
            yield " AND ".join([*self._others, passes])


def in_any_box(db: Database, boxes: Iterable[Sequence[float]]) -> str:
    tests = (db.bind("_is_in_box(latitude, longitude, %s::float8[])", list(box)) for box in boxes)
    return f"({' OR '.join(tests)})"


def _check(db: Database, filters: Filters) -> None:
    """By the rules that the server has for psql too, before any tweet is read."""
    try:
        for box in filters.bbox or ():
            db.execute("SELECT _require_box(%s::float8[])", box)
        if filters.languages:
            db.execute("SELECT _language_codes(%s)", filters.languages)
    except InvalidParameterValue as error:
        cause = f"Cannot use a filter: {error.diag.message_primary}. {error.diag.message_hint}"
        raise BadFilterError(cause) from None
    for listed in filters.id_lists:
        listed.refuse_if_rounded(db)
    refuse_unclear_terms(db, filters.words or [], filters.hashtags or [])


def _array(items: Iterable[object]) -> str:
    """As one literal. ARRAY[...] would take the server several times the memory."""
    escaped = (str(item).replace("\\", "\\\\").replace('"', '\\"') for item in items)
    return "{" + ",".join(f'"{item}"' for item in escaped) + "}"
