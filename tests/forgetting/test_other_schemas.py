"""A request never erases in another schema, which it names until that has forgotten the ids too."""

import shutil

import pytest

from geotweets.database import Database
from geotweets.installer import InstallOptions, install
from support.deliveries import DAY, deliver, hour, tweet, tweet_id
from support.forgetting import forget
from support.outcomes import RUN_DAY, failure, texts

LACKS = "schema {} has the same deliveries, and has not forgotten the ids of request"
ASK = "SELECT _ask_to_forget(%s, NULL)"


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2, user_id=7001), tweet(3), tweet(4)])
    archive.call(RUN_DAY)
    return archive


def install_schema(archive, name, data=None):
    with Database(archive.dsn, name) as db:
        return install(db, InstallOptions(data or archive.data, archive.folder / name)).notes


def named(archive):
    return archive.value("SELECT geotweets.forget_receipt()")["other_schemas"]


@pytest.mark.slow
def test_it_is_named_whether_or_not_it_has_loaded_them_until_it_has_finished_too(loaded):
    (link := loaded.folder / "link").symlink_to(loaded.data)
    install_schema(loaded, "v2", link)
    in_v2 = "SELECT count(*) FROM v2.final_db"

    assert LACKS.format("v2") in failure(loaded, "CALL forget_users('{7001}')")
    loaded.call(f"CALL v2.run_day('{DAY}', 1)")
    assert LACKS.format("v2") in failure(loaded, "CALL forget_tweets(%s)", [tweet_id(1), 7001])
    assert (loaded.value(in_v2), texts(loaded).keys()) == (4, {3, 4})

    loaded.call("CALL v2.forget_users('{7001}')")
    loaded.call("CALL v2.forget_tweets(%s)", [tweet_id(1)])
    assert loaded.value("SELECT forget_receipt(1)")["other_schemas"] == []
    assert named(loaded) == ["v2"]  # It has 7001 only as a user.
    loaded.call("SELECT v2._ask_to_forget('{7001}', NULL)")
    assert named(loaded) == ["v2"]
    loaded.call("CALL v2.forget_tweets('{}')")
    assert (named(loaded), loaded.value(in_v2)) == ([], 2)
    forget(loaded, 1)


def test_one_on_another_folder_fails_the_call_only_once_it_has_one_of_our_files(loaded):
    other = shutil.copytree(loaded.data, loaded.folder / "other")
    assert not any("inherits" in note for note in install_schema(loaded, "v2", other))

    assert "other schemas      v2\n" in forget(loaded, 1)[-1]

    loaded.call(f"CALL v2.run_day('{DAY}', 1)")
    assert LACKS.format("v2") in failure(loaded, "CALL forget_tweets(%s)", [tweet_id(1)])


@pytest.mark.slow
def test_whatever_finishes_a_request_names_it(loaded):
    install_schema(loaded, "v2")

    loaded.call(ASK, [tweet_id(1)])
    assert f"{LACKS.format('v2')} 1\n" in failure(loaded, RUN_DAY)
    loaded.call(RUN_DAY)

    loaded.call(ASK, [tweet_id(2)])
    assert f"{LACKS.format('v2')} 2, 3\n" in failure(loaded, "CALL forget_tweets('{7}')")

    loaded.call(f"BEGIN; {ASK}; ROLLBACK", [tweet_id(3)])
    installed = loaded.cli("install", check=False)
    assert installed.returncode == 1 and LACKS.format("v2") in installed.stderr
    assert texts(loaded).keys() == {4}


@pytest.mark.slow
def test_a_new_schema_inherits_each_request_once_from_all_on_its_folder(loaded, new_role):
    loaded.call("CALL forget_tweets(%s, p_reference => 'T-1')", [tweet_id(1)])
    install_schema(loaded, "a2")
    operator = new_role("geotweets_operator")
    loaded.connect(operator).cursor().execute("SELECT a2._ask_to_forget(NULL, '{7001}', 'T-2')")

    notes = install_schema(loaded, "v3")
    failure(loaded, f"CALL v3.run_day('{DAY}', 1)")  # The others lack a request.

    first, second = (note for note in notes if "inherits" in note)
    assert "reference T-1" in first and "by postgres, from schema geotweets" in first
    assert "reference T-2" in second and f"by {operator}, from schema a2" in second
    assert loaded.rows("SELECT message_id FROM v3.final_db ORDER BY 1") == [
        (tweet_id(3),),
        (tweet_id(4),),
    ]
