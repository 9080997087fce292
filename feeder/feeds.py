"""The columns of final_db: their types, and what each producer calls them."""

import re
from functools import cache
from typing import NamedTuple

from . import values


class Column(NamedTuple):
    name: str
    kind: values.Kind
    sbg: str | None
    cga: str | None


COLUMNS = (
    Column("message_id", values.KEY, "message_id", "tweet_id"),
    Column("tweet_date", values.TIME, "date", "time"),
    Column("tweet_text", values.TEXT, "text", "tweet_text"),
    Column("tags", values.TEXT, "tags", None),
    Column("tweet_lang", values.TEXT, "tweet_lang", "lang"),
    Column("source", values.TEXT, "source", "source"),
    Column("place", values.TEXT, "place", None),
    Column("retweets", values.COUNT, "retweets", None),
    Column("tweet_favorites", values.COUNT, "tweet_favorites", None),
    Column("photo_url", values.TEXT, "photo_url", None),
    Column("quoted_status_id", values.ID, "quoted_status_id", None),
    Column("user_id", values.ID_AS_TEXT, "user_id", "sender_id"),
    Column("user_name", values.TEXT, "user_name", "sender_name"),
    Column("user_location", values.TEXT, "user_location", None),
    Column("followers", values.COUNT, "followers", None),
    Column("friends", values.COUNT, "friends", None),
    Column("user_favorites", values.COUNT, "user_favorites", None),
    Column("status", values.COUNT, "status", None),
    Column("user_lang", values.TEXT, "user_lang", None),
    Column("latitude", values.DEGREES, "latitude", "lat"),
    Column("longitude", values.DEGREES, "longitude", "lon"),
    Column("data_source", values.CODES, "data_source", None),
    Column("gps", values.BOOLEAN, "gps", None),
    Column("spatialerror", values.METRES, "spatialerror", None),
    Column("reply_to_user_id", values.ID_AS_TEXT, None, "reply_to_user_id"),
    Column("reply_to_tweet_id", values.ID_AS_TEXT, None, "reply_to_tweet_id"),
    Column("place_id", values.PLACE_ID, None, "place_id"),
)
REQUIRED = ("message_id", "tweet_date")
ESSENTIAL = ("tweet_text", "user_id", "latitude", "longitude")
NOT_STORED = re.compile(r"(geom|goog_x|goog_y|unnamed:_\d+|)\Z")  # The last two are an index.


@cache
def producer_names(feed: str) -> dict[str, str]:
    """The columns that a feed fills, each with the producer's name for it."""
    return {column.name: name for column in COLUMNS if (name := getattr(column, feed))}
