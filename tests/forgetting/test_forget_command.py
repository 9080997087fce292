"""`geotweets forget`, and what other commands make of forgotten tweets."""

import json

import pytest

from support.archive import geotweets
from support.deliveries import DAY, deliver, file_name, hour, tweet, tweet_id
from support.forgetting import forget
from support.outcomes import RUN_DAY, texts
from support.pgbouncer import pgbouncer


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), [tweet(1), tweet(2, user_id=7001), tweet(3)])
    deliver(archive, "cga", hour(1), [tweet(1), tweet(4, reply_to_tweet_id=tweet_id(3))])
    deliver(archive, "cga", hour(2), [tweet(5)])
    archive.call(RUN_DAY)
    return archive


def listed(archive, text):
    path = archive.folder / f"list{len(text)}.csv"
    path.write_text(text)
    return path


def test_it_previews_and_erases_nothing_unasked(loaded):
    ids = listed(loaded, f"https://twitter.com/a/status/{tweet_id(1)}\n{tweet_id(99)}\n")

    preview = json.loads(loaded.cli("forget", "--ids", ids, "--dry-run", "--json").stdout)
    unanswered = loaded.cli("forget", "--ids", ids, check=False)

    holders = [file_name("cga", hour(1)), file_name("sbg", hour(0))]
    assert preview == {"tweets": 1, "hours": 2, "not_loaded": 1, "files": holders}
    assert unanswered.returncode == 1
    assert "The archive has 1 tweet" in unanswered.stderr
    assert len(texts(loaded)) == 5


def test_it_erases_both_lists_and_names_the_files_without_logging_an_id(loaded):
    loaded.call(f"ALTER DATABASE {loaded.name} SET log_statement = 'all'")
    ids = listed(loaded, f"text,tweet_id\nhello,{tweet_id(1)}\nhello,{tweet_id(271828)}\n")
    users = listed(loaded, "user_name,user_id\nsomeone,7001\nanother,31415926535\n")

    done = loaded.cli("forget", "--ids", ids, "--users", users, "--yes")
    again = json.loads(loaded.cli("forget", "--users", users, "--yes", "--json").stdout)

    assert texts(loaded).keys() == {3, 4, 5}
    assert "Erased 2 rows" in done.stdout
    assert done.stdout.splitlines()[2:] == [file_name("cga", hour(1)), file_name("sbg", hour(0))]
    assert (again["removed"], again["files"]) == (0, [file_name("sbg", hour(0))])
    log = loaded.server.log.read_text()
    assert "_ask_to_forget(" in log
    assert str(tweet_id(271828)) not in log and "31415926535" not in log


@pytest.mark.parametrize("text", ["@someone\n", "user_name\n12345\n", "message_id,x\n12,3\n"])
def test_names_are_refused(archive, text):
    refused = archive.cli("forget", "--users", listed(archive, text), "--yes", check=False)

    assert refused.returncode == 2
    assert "names change hands" in refused.stderr


def test_without_a_list_it_ends_an_earlier_call(loaded):
    assert loaded.cli("forget", check=False).returncode == 2
    loaded.call("SELECT _ask_to_forget(%s, NULL)", [tweet_id(1)])

    assert "Erased 1 row" in loaded.cli("forget").stdout

    assert 1 not in texts(loaded)


def test_a_pooler_that_cannot_carry_the_call_through_is_refused_first(loaded):
    with pgbouncer(loaded) as dsn:
        command = ["--dsn", dsn, "forget", "--ids", listed(loaded, f"{tweet_id(1)}\n")]
        assert "has 1 tweet" in geotweets(*command, "--dry-run").stdout
        assert geotweets(*command, "--yes", check=False).returncode == 3

    assert loaded.value("SELECT count(*) FROM history WHERE action = 'forget'") == 0


def test_a_subset_leaves_them_out_and_the_closing_table_counts_them(loaded):
    forget(loaded, 1, 4)
    ids = listed(loaded, f"{tweet_id(1)}\n{tweet_id(3)}\n")

    subset = loaded.cli("subset", ids, loaded.folder / "subset", "--json", check=False)
    closing = json.loads(loaded.cli("reprocess", DAY, "--json").stdout)

    result = json.loads(subset.stdout)
    assert (result["tweets"], result["not_found"]) == (1, [tweet_id(1)])
    assert (closing["read"], closing["kept"], closing["forgotten"]) == (6, 3, 3)
