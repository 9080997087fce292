"""geotweets extract: its filters, and how it ends."""

import os
import pty
import signal
import subprocess
import threading
from contextlib import suppress

import click
import pandas as pd
import pytest
from click.testing import CliRunner

from geotweets.cli import COMMANDS, main
from geotweets.extract import copy_out
from support.archive import COMMAND, wait_until
from support.interference import hear_ctrl_c
from support.tweets import insert_tweets, tweet_at

PLACES = {
    "fiji": tweet_at("2020-09-11", latitude=-18, longitude=178, gps=True, spatialerror=10),
    "samoa": tweet_at("2020-09-12 23:59:59.999", latitude=-14, longitude=-172, spatialerror=900),
    "graz": tweet_at("2020-09-13", latitude=47, longitude=15, tweet_lang="de", user_name="Ann_B"),
    "stray": tweet_at("2020-09-12", tweet_lang="en", user_id="12") | {"message_id": 5},
    "epoch": tweet_at("2020-09-14") | {"tweet_date": -1},
}
TEXTS = {
    "fiji": "RAIN 100% it's",
    "samoa": "a train #snow",
    "graz": "$AAPL c++",
    "stray": "ÉTÉ axb",
}


@pytest.fixture(scope="module")
def places(open_archive):
    tweets = [t | {"place": name, "tweet_text": TEXTS.get(name)} for name, t in PLACES.items()]
    with open_archive() as archive:
        insert_tweets(archive, tweets)
        yield archive


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("", "epoch fiji graz samoa stray"),
        ("--from 2020-09-12 --to 2020-09-12", "samoa stray"),
        ("--to 2020-09-11", "epoch fiji"),
        ("--bbox 170,-20,-170,0", "fiji samoa"),
        ("--bbox -172,-14,15,47", "graz samoa"),
        ("--from 2020-09-12T00:00 --to 2020-09-12T23:59:59.999", "stray"),
        ("--from 2020-09-12T02:00:01+02:00 --to 2020-09-13T00:01", "graz samoa"),
        ("--from 2020-09-12 --to 2020-09-12 --tz America/Chicago", "graz samoa"),
        ("--from 0001-01-01 --to 9999-12-31 --tz Asia/Tokyo", "epoch fiji graz samoa stray"),
        ("--from 2020-9-13 --to 2020-9-13T5:00", "graz"),
        ("--lang de,en", "graz stray"),
        ("--lang de --lang xx'", "graz"),
        ("--lang DE", "graz"),
        ("--match rain", "fiji samoa"),
        ("--match /RAIN/i", "fiji samoa"),
        ("--match été,it's", "fiji stray"),
        ("--match $aapl", "graz"),
        ("--match c++,a.b,%", "fiji graz"),
        (r"--match /\brain\b|a.b/", "fiji stray"),
        ("--word rain", "fiji"),
        ("--word c++,été", "graz stray"),
        ("--word rain,100 --all", "fiji"),
        ("--word rain,été --all", ""),
        ("--match rain,it --all", "fiji"),
        ("--hashtag #Snow", "samoa"),
        ("--user 12,@ann_b", "graz stray"),
        ("--gps-only", "fiji"),
        ("--max-error 900", "fiji samoa"),
        ("--max-error 0", ""),
        ("--match rain --from 2020-09-12", "samoa"),
    ],
)
def test_filters(places, extract, filters, expected):
    extract(places, *filters.split(), "a.csv")
    assert sorted(pd.read_csv("a.csv")["place"]) == expected.split()


@pytest.mark.parametrize(
    ("args", "exit_code", "message"),
    [
        ("a.json", 2, "must end in one of"),
        ("- --ids-only", 2, "cannot be stdout"),
        ("a.txt", 2, "Add --ids-only"),
        ("a.geojson --ids-only", 2, "holds positions"),
        ("a.csv --bbox 1,2,3", 2, "four numbers"),
        ("a.csv --bbox 24,-125,50,-66", 2, "The order is"),
        ("a.csv --bbox nan,0,1,1", 2, "The order is"),
        ("a.csv --match rain,", 2, "empty item"),
        ("a.csv --match a --match b", 2, "Give it once"),
        ("a.csv --to 2020-09-11 --to 2020-09-12", 2, "--to is given 2 times"),
        ("a.csv --from 2020-11-01T01:30 --tz America/Chicago", 2, "'2020-11-01 01:30-0600'"),
        ("a.csv --from 2020-03-08T02:30 --tz America/Chicago", 2, "skip or repeat"),
        ("a.csv --tz ../x", 2, "no time zone"),
        ("a.csv --seed 1", 2, "goes with --sample"),
        ("a.csv --sample nan", 3, "over 0"),
        ("a.csv --columns geometry", 3, "Only Parquet"),
        ("a.csv --columns user_id --ids-only", 2, "no other column"),
        ("a.csv --all", 2, "--all goes with"),
        ("a.csv --hashtag #", 3, "is empty"),
        ("a.csv --ids nowhere.txt", 2, "does not exist"),
        ("a.csv --match /(/ --from 2030-01-01", 3, "invalid regular expression"),
        ("a.csv --from 2020-09-12 --to 2020-09-11", 2, "after the last"),
        ("nowhere/a.csv", 3, "nowhere is missing"),
    ],
)
def test_refusals(places, extract, tmp_path, args, exit_code, message):
    assert message in extract(places, *args.split(), exit_code=exit_code)
    assert not any(tmp_path.iterdir())


def test_no_command_drops_a_repeated_option():
    commands = {(): main} | {(name,): main.get_command(None, name) for name in COMMANDS}
    for words, command in commands.items():
        for option in command.params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                done = CliRunner().invoke(main, [*words, *[option.opts[0], "1"] * 2])
                assert (done.exit_code, "given 2 times" in done.output) == (2, True), option


def test_a_keyword_that_looks_like_a_pattern_gets_a_hint(places, extract):
    assert "write /rain|snow/" in extract(places, "--match", "rain|snow", "a.csv")


def test_only_overwrite_replaces_a_file_and_nothing_a_folder(places, extract):
    extract(places, "a.csv")
    extract(places, "months")
    assert "Add --overwrite" in extract(places, "a.csv", exit_code=2)
    assert "Remove it" in extract(places, "months", "--overwrite", exit_code=2)
    extract(places, "a.csv", "--overwrite", "--gps-only")
    assert len(pd.read_csv("a.csv")) == 1


def test_what_was_closed_to_other_users_stays_closed(places, extract, tmp_path):
    (tmp_path / "a.csv").touch(0o600)
    (tmp_path / "months").mkdir(0o700)
    extract(places, "a.csv", "--overwrite")
    extract(places, "months")
    assert [path.stat().st_mode & 0o777 for path in sorted(tmp_path.iterdir())] == [0o600, 0o700]


def test_an_empty_folder_that_cannot_be_replaced_is_refused_first(places, extract, tmp_path):
    (tmp_path / "disk").mkdir()
    (tmp_path / "link").symlink_to("disk")
    assert "Name a new folder inside it" in extract(places, "link", exit_code=2)
    extract(places, "link/months")
    assert any((tmp_path / "disk/months").iterdir())


def test_ctrl_c_while_the_receiver_starts_still_cancels_the_copy(archive, monkeypatch):
    server = archive.connect()
    activity = f"FROM pg_stat_activity WHERE pid = {server.get_backend_pid()}"
    start = threading.Thread.start

    def start_and_interrupt(thread):
        start(thread)
        wait_until(lambda: archive.value(f"SELECT wait_event = 'PgSleep' {activity}"))
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", start_and_interrupt)
    statements = ["COPY (SELECT pg_sleep(90)) TO STDOUT"]
    with (
        pytest.raises(KeyboardInterrupt),
        copy_out.copy_out(server, statements, copy_out.Progress()),
    ):
        pass

    wait_until(lambda: archive.value(f"SELECT state = 'idle' {activity}"))


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, "server"])
@pytest.mark.one_server("its policy stalls a COPY, and a worker is sent none")
def test_an_interrupted_extract_leaves_nothing_that_looks_complete(
    archive, new_role, tmp_path, stop
):
    insert_tweets(archive, [tweet_at("2020-08-11"), tweet_at("2020-09-11", tweet_text="slow")])
    # August's file is whole by the time that September's tweet makes the server wait.
    archive.call("""
        ALTER TABLE final_db ENABLE ROW LEVEL SECURITY;
        CREATE POLICY slow ON final_db USING (
            tweet_text IS NULL OR current_query() NOT LIKE '%COPY%2020-10%' OR pg_sleep(600) IS NULL
        )
    """)
    dsn = archive.server.dsn(archive.name, new_role("geotweets_reader"))
    command = [*COMMAND, "--dsn", dsn, "extract", tmp_path / "months"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=hear_ctrl_c)
    sleepers = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    wait_until(lambda: archive.rows(f"SELECT pid {sleepers}"))
    if stop == "server":
        archive.call(f"SELECT pg_terminate_backend(pid) {sleepers}")
    else:
        process.send_signal(stop)

    assert process.wait(60) != 0
    left = [path.name.partition("-")[0] for path in tmp_path.iterdir()]
    assert left == ([".unfinished"] if stop == signal.SIGKILL else [])
    wait_until(lambda: not archive.rows(f"SELECT pid {sleepers}"))


def test_a_terminal_shows_progress(places, tmp_path):
    terminal, stderr = pty.openpty()
    command = [*COMMAND, "--dsn", places.dsn, "extract", tmp_path / "a.csv"]
    with subprocess.Popen(command, stderr=stderr, env=os.environ | {"TERM": "xterm"}):
        os.close(stderr)
        shown = b""
        with suppress(OSError):  # Linux's way to end a terminal's output
            while part := os.read(terminal, 4096):
                shown += part
    os.close(terminal)
    assert b"5 tweets, " in shown
