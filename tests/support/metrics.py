"""The metrics of the reference's rows, for archives whose final_db lacks some of them."""

from collections import Counter
from datetime import datetime, timedelta


def assert_metrics_count(archive, rows):
    hours, places, users = Counter(), Counter(), {}
    for row in sorted(rows, key=lambda row: (row["tweet_date"], row["message_id"])):
        at = datetime(1970, 1, 1) + timedelta(milliseconds=row["tweet_date"])
        feed = "cga" if row["data_source"] == [2] else "sbg"
        hours[at.replace(minute=0, second=0), row["tweet_lang"], feed, row["gps"]] += 1
        if row["place"]:
            places[at.date() - timedelta(days=at.weekday()), row["place"]] += 1
        count, first, *_ = users.get(row["user_id"], (0, at))
        users[row["user_id"]] = count + 1, first, at, row["user_name"]

    def table(query):
        return sorted(archive.rows(query))

    assert table("TABLE hourly_counts") == sorted((*key, n) for key, n in hours.items())
    assert table("TABLE place_weekly") == sorted((*key, n) for key, n in places.items())
    profiles = table("SELECT user_id, tweets, first_seen, last_seen, user_name FROM users")
    assert profiles == sorted((user, *profile) for user, profile in users.items())
    assert archive.value("SELECT is_current FROM metrics_status")
