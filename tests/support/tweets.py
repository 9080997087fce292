"""Puts rows straight into final_db, for tests of what reads it."""

from datetime import datetime, timedelta


def milliseconds(time):
    return (datetime.fromisoformat(time) - datetime(1970, 1, 1)) // timedelta(milliseconds=1)


def id_at(time, serial=0):
    return (milliseconds(time) - 1288834974657 << 22) + serial


def tweet_at(time, serial=0, **columns):
    return {"message_id": id_at(time, serial), "tweet_date": milliseconds(time)} | columns


def insert_tweets(archive, tweets):
    archive.call("SET ROLE geotweets_owner")
    archive.call("SELECT _ensure_partitions(%s::bigint[])", [t["message_id"] for t in tweets])
    for tweet in tweets:
        places = ", ".join(["%s"] * len(tweet))
        archive.call(
            f"INSERT INTO final_db ({', '.join(tweet)}) VALUES ({places})", *tweet.values()
        )
    archive.call("RESET ROLE")
