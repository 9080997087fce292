"""A month's version tells an extract whether its tweets have changed."""

from support.deliveries import deliver, hour, tweet, tweet_id

VERSION = "SELECT version FROM _month_versions() WHERE month = '2020-09-01'"
STAMPS = "SELECT count(*) FROM _month_stamps WHERE month = '2020-09-01'"


def test_each_commit_gives_a_new_version_and_the_stamps_do_not_pile_up(archive):
    versions = [archive.value(VERSION)]
    writers = [archive.connect().cursor() for _ in range(2)]
    for writer in writers:
        writer.execute("BEGIN; SET lock_timeout = '10s'; SELECT _stamp_months(%s)", [[tweet_id(1)]])
    for writer in reversed(writers):
        writer.execute("COMMIT")
        versions.append(archive.value(VERSION))

    for number in range(3):
        deliver(archive, "sbg", hour(number), [tweet(1, at=hour(number))])
    archive.call("CALL run_range()")
    assert len({*versions, archive.value(VERSION)}) == 4
    assert archive.value(STAMPS) == 1


def test_an_erasure_changes_only_the_third_part(archive):
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2)])
    archive.call("CALL run_range()")
    versions = [archive.value(VERSION).split(" ")]
    for number in (1, 2):
        archive.call("CALL forget_tweets(%s)", [tweet_id(number)])
        versions.append(archive.value(VERSION).split(" "))
    assert [parts[:2] for parts in versions] == [versions[0]] * 3
    assert versions[1][2] != versions[2][2]
