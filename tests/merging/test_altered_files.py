"""A file with its logged size and mtime but other bytes has rotted. Nothing is taken from it."""

import json
import random

import pytest

from support.deliveries import DAY, deliver, file_name, hour, tweet, tweet_id, tweets
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, failure, lasting, states, texts
from support.rot import overwrite, rot, rot_gzip

CGA, SBG = file_name("cga", hour(0)), file_name("sbg", hour(0))
REPROCESS = f"CALL reprocess('{DAY}')"


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), tweets([1, 2], "sbg"))
    deliver(archive, "cga", hour(0), tweets([2, 3]))
    archive.call(RUN_DAY)
    return archive


def findings(archive):
    """Both kinds of check must agree on the files."""
    query = "SELECT problem, subject FROM verify(p_checksums => %s)"
    found = archive.rows(query, False)
    assert archive.rows(query, True) == found
    return found


def assert_refused(archive, statement, name):
    before = lasting(archive)
    assert f"{name}: it is altered" in failure(archive, statement)
    assert lasting(archive) == before


@pytest.mark.slow
def test_no_merge_takes_it_until_a_sound_copy_is_back(loaded):
    sound = rot(loaded.data / CGA)
    assert findings(loaded) == [("altered file", CGA)]
    verified = loaded.cli("verify", check=False)
    assert verified.returncode == 1
    assert "sound copy" in verified.stderr and "reprocess" not in verified.stderr
    assert "it is altered" in loaded.value("SELECT error FROM preview_reprocess(%s)", DAY)
    for step in "load_hour", "promote_hour", "export_hour", "reprocess_hour":
        assert_refused(loaded, f"CALL {step}('{DAY} 00:00')", CGA)
    assert states(loaded) == {0: "failed"}
    assert findings(loaded) == [("altered file", CGA)]

    overwrite(loaded.data / CGA, sound)
    loaded.call(RUN_DAY)
    assert (states(loaded), findings(loaded)) == ({0: "done"}, [])


@pytest.mark.slow
def test_a_run_for_the_other_feed_fails_that_hour_alone(loaded):
    rot(loaded.data / CGA)
    deliver(loaded, "sbg", hour(0), tweets([1, 2, 4], "later"))
    assert findings(loaded) == [("altered file", CGA), ("not loaded", SBG)]
    assert_refused(loaded, RUN_DAY, CGA)
    deliver(loaded, "sbg", hour(1), [tweet(5)])
    failure(loaded, RUN_DAY)
    assert states(loaded) == {0: "failed", 1: "done"}


def test_it_is_found_beside_a_file_that_was_moved_away(loaded):
    rot(loaded.data / CGA)
    (loaded.data / SBG).rename(loaded.data / "sbg/.keep")
    assert findings(loaded) == [("altered file", CGA), ("not checked", SBG)]


def test_an_owed_export_is_not_written_from_it(archive):
    archive.call("UPDATE settings SET export_format = 'off'")
    path = deliver(archive, "cga", hour(0), [tweet(1)])
    archive.call(RUN_DAY)
    rot(path)
    archive.call("UPDATE settings SET export_format = 'csv'")
    assert_refused(archive, RUN_DAY, CGA)
    assert states(archive) == {0: "failed"}


@pytest.mark.slow
def test_its_copies_do_not_succeed_those_of_another_hour(loaded):
    deliver(loaded, "sbg", hour(1), tweets([3, 4], "sbg"))
    loaded.call(RUN_DAY)
    rot(loaded.data / CGA)
    assert findings(loaded) == [("altered file", CGA)]
    deliver(loaded, "sbg", hour(1), tweets([4], "sbg"))
    for statement in f"CALL reprocess_hour('{DAY} 01:00')", REPROCESS:
        assert_refused(loaded, statement, CGA)
        assert states(loaded)[1] == "failed"


@pytest.mark.slow
def test_a_gzip_that_stops_the_feeder_early_is_altered_even_if_it_was_accepted(archive):
    noise = random.Random(1)
    records = [tweet(number, noise.randbytes(4000).hex()) for number in range(200)]
    path = deliver(archive, "sbg", hour(0), records)
    archive.call(RUN_DAY)
    sound = rot_gzip(path)
    assert findings(archive) == [("altered file", SBG)]
    assert_refused(archive, REPROCESS, SBG)

    overwrite(path, sound)
    archive.call("CALL accept_file(%s)", SBG)
    rot_gzip(path)
    assert_refused(archive, REPROCESS, SBG)


@pytest.mark.slow
def test_accepting_holds_for_those_bytes_and_until_the_next_merge(loaded):
    path = loaded.data / CGA
    rot(path)
    loaded.call("CALL accept_file(%s)", CGA)
    assert findings(loaded) == [("not loaded", CGA)]
    accepted = rot(path, b"hallo", b"hullo")
    assert_refused(loaded, RUN_DAY, CGA)

    overwrite(path, accepted)
    loaded.call(RUN_DAY)
    assert (texts(loaded)[3], findings(loaded)) == ("hallo", [])
    assert_as_if_freshly_loaded(loaded)


@pytest.mark.slow
def test_an_ordinary_run_loads_what_was_accepted(loaded):
    rot(loaded.data / CGA)
    loaded.call("CALL accept_file(%s)", CGA)
    loaded.call(RUN_DAY)
    assert texts(loaded)[3] == "hallo"
    assert "nothing new" in loaded.call(RUN_DAY)[0]


@pytest.mark.slow
def test_an_older_acceptance_does_not_count(loaded):
    path = loaded.data / CGA
    sound = rot(path)
    loaded.call("CALL accept_file(%s)", CGA)
    overwrite(path, sound)
    loaded.call(RUN_DAY)
    rot(path)
    assert_refused(loaded, REPROCESS, CGA)
    loaded.call("UPDATE _accepted_files SET checksum = NULL, accepted_at = now()")
    assert_refused(loaded, REPROCESS, CGA)

    loaded.call("CALL accept_file(%s)", CGA)
    loaded.call(RUN_DAY)
    assert texts(loaded)[3] == "hallo"


@pytest.mark.slow
def test_accepted_bytes_that_lack_a_tweet_are_held(loaded):
    rot(loaded.data / CGA, b"%d" % tweet_id(3), b"%d" % tweet_id(4))
    loaded.call("CALL accept_file(%s)", CGA)
    assert "now lacks 1 of the tweets" in failure(loaded, RUN_DAY)
    assert (states(loaded), texts(loaded).keys()) == ({0: "held"}, {1, 2, 3})
    loaded.call(REPROCESS)
    assert texts(loaded).keys() == {1, 2, 4}


@pytest.mark.slow
def test_a_file_without_a_checksum_is_never_altered_and_gets_one_only_from_a_merge(loaded):
    loaded.call("UPDATE _files SET checksum = NULL WHERE path = %s", CGA)
    rot(loaded.data / CGA)
    hashed = json.loads(loaded.cli("verify", "--checksums", "--json").stdout)["findings"]
    assert [(each["problem"], each["subject"]) for each in hashed] == [("not hashed", CGA)]
    assert loaded.rows("SELECT problem FROM verify()") == [("altered export",), ("altered row",)]
    loaded.call("CALL accept_file(%s)", CGA)
    loaded.call(RUN_DAY)
    assert loaded.rows("SELECT path FROM file_log WHERE checksum IS NULL") == [(CGA,)]

    loaded.call(REPROCESS)
    assert (texts(loaded)[3], findings(loaded)) == ("hallo", [])


@pytest.mark.slow
def test_several_connections_share_the_hashing_and_look_at_nothing_else(archive, new_role):
    paths = [deliver(archive, "cga", hour(0), [tweet(n)], f"cga/{n}_{CGA[4:]}") for n in range(120)]
    archive.call(RUN_DAY)
    archive.call("DELETE FROM final_db")
    (archive.output / "2020_09_11_00.csv").rename(archive.output / "2020_09_11_05.csv")
    rot(paths[0]), rot(paths[99]), paths[1].touch()
    operator = archive.connect(new_role("geotweets_operator")).cursor()

    operator.execute("CALL run_verify(p_jobs => 2, p_checksums => TRUE)")

    assert sum("hashed up to" in notice for notice in operator.connection.notices) == 2
    operator.execute("SELECT problem, subject FROM verify_findings")
    assert operator.fetchall() == [("altered file", f"cga/{paths[n].name}") for n in (0, 99)]
