"""A marked tweet lies wherever an archive can keep one. Once it is forgotten, no mark is left."""

import gzip
import json
import lzma
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pytest

from support.archive import run
from support.backups import RESTORES, dump, restore
from support.deliveries import DAY, deliver, hour, record, tweet
from support.outcomes import RUN_DAY, failure
from support.redacting import follow_the_manual
from support.server_log import kept_out_of_log
from support.servers import give_to_server

pytestmark = pytest.mark.slow

JULY, AUGUST = datetime(2020, 7, 20), datetime(2020, 8, 20)
MARK, USER = "zzsecret", 7_000_001
# An error keeps nobody's values, so neither a mark nor a bystander is expected there.
SITUATIONS = ["stored", "losing", "retired", "torn", "imported", "displaced", "error"]
# Of the second test. Each has an hour of its own, in this order.
MOVES = ["saved again", "linked", "tidied", "packed", "back", "cascade", "failed", "pending"]
SET_ASIDE = [
    "2020_09_11_00.csv.stale",
    "2019_01_01_00.csv.extra",
    "2019_01_01_01.csv.gz.extra",
    ".2019_01_01_02.draft",
]
TABLE_FILES_WITH = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relpersistence <> 't'
        AND position(%s IN pg_read_binary_file(pg_relation_filepath(oid), 0, 1 << 29, TRUE)) > 0
"""


def pair(situation, **columns):
    """The marked tweet of a situation, and a bystander's."""
    number = 10 + 2 * [*SITUATIONS, *MOVES, "moved"].index(situation)
    at = {"retired": AUGUST, "moved": JULY}.get(situation)
    texts = ("tweet_text", "user_name", "user_location", "place", "tags", "photo_url")
    return [
        tweet(n, at=at, user_id=user_id) | dict.fromkeys(texts, mark + situation) | columns
        for n, mark, user_id in ((number, MARK, USER), (number + 1, "stays", 8_000_000 + number))
    ]


def torn(whole):
    lines = "\n".join([whole["tweet_text"]] * 3).encode()
    return record("sbg", whole | {"tweet_text": "TEXT"}).replace(b"TEXT", lines)


def plant(archive):
    def winners(situation):
        return pair(situation, user_id=9) if situation == "losing" else pair(situation)

    deliver(archive, "sbg", AUGUST, pair("retired"))
    deliver(archive, "sbg", hour(0), pair("stored") + winners("losing") + winners("displaced"))
    deliver(archive, "cga", hour(1), pair("losing"))
    deliver(archive, "sbg", hour(2), [*map(torn, pair("torn")), tweet(1)])
    archive.call("CALL run_range('2020-08-20', '2020-08-20')")
    archive.call("UPDATE settings SET export_format = 'csv.gz'")
    archive.call("CALL reprocess_hour(%s)", hour(1))
    archive.call("UPDATE settings SET export_format = 'csv'")
    archive.call(RUN_DAY)

    rows = [row | {"tweet_date": 1599782400000} for row in pair("imported") + pair("displaced")]
    archive.call(
        "CREATE TABLE public.old AS SELECT * FROM json_populate_recordset(NULL::final_db, %s)",
        json.dumps(rows),
    )
    archive.call("CALL import_table('public.old')")
    archive.call("DROP TABLE public.old")

    deliver(archive, "sbg", hour(3), pair("error", latitude=MARK + "error")[:1])
    failure(archive, RUN_DAY)
    for step in ["CALL refresh_metrics()", "CALL index_months(p_words => TRUE)", "ANALYZE"]:
        archive.call(step)
    archive.call("CALL retire_month('2020-08-01')")


def plant_in_folder(archive):
    export = archive.output / "2020_09_11_00.csv"
    for name in SET_ASIDE:
        data = export.read_bytes()
        (archive.output / name).write_bytes(gzip.compress(data) if ".gz" in name else data)


def contents(archive, with_delivered=False):
    """All that there is: a dump, the statistics and every folder."""
    found = {"dump": run([archive.server.bin_dir / "pg_dump", archive.dsn]).stdout}
    query = "SELECT format('statistics of %s.%s', tablename, attname), s::text FROM pg_stats AS s"
    for name, text in archive.rows(query):
        found[name] = found.get(name, "") + text
    for path in archive.folder.rglob("*"):
        if path.is_file() and (with_delivered or not path.is_relative_to(archive.data)):
            data = path.read_bytes()
            data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
            with suppress(lzma.LZMAError):
                data = lzma.decompress(data, lzma.FORMAT_XZ)
            found[str(path.relative_to(archive.folder))] = data.decode("latin-1")
    return found


def holders(found, mark):
    return {name for name, text in found.items() if mark in text or mark.encode().hex() in text}


def assert_only_bystanders(archive):
    found = contents(archive)
    assert holders(found, MARK) == set()
    for situation in set(SITUATIONS) - {"error"}:
        assert "dump" in holders(found, f"stays{situation}"), situation
    assert holders(found, "staysstored") > {f"new/{name}" for name in SET_ASIDE}
    assert "new/2020_08_20_00.csv" in holders(found, "staysretired")
    assert "new/2020_09_11_01.csv.gz" in holders(found, "stayslosing")


@RESTORES
@pytest.mark.parametrize("option", ["--ids", "--users"])
def test_a_marked_tweet_goes_from_everywhere_and_a_bystanders_stays(archive, folder, option):
    plant(archive)
    earlier, archive.output = archive.output, archive.folder / "new"
    archive.cli("install", "--output-dir", archive.output)
    for export in earlier.glob("20*"):
        shutil.copy2(export, archive.output)
    plant_in_folder(archive)
    backup = shutil.move(dump(archive), folder)
    trial = archive.folder / "trial"
    archive.cli("--schema", "trial", "install", "--data-dir", archive.data, "--output-dir", trial)
    failure(archive, f"CALL trial.run_day('{DAY}', 1)")

    found = contents(archive)
    for situation in SITUATIONS:
        assert ("dump" in holders(found, MARK + situation)) == (situation != "error"), situation
    assert {
        f"statistics of {name}" for name in ("final_db_2020_09.tweet_text", "users.user_name")
    } < (holders(found, MARK))

    ids = [USER] if option == "--users" else [pair(each)[0]["message_id"] for each in SITUATIONS]
    (listed := folder / "list").write_text("\n".join(map(str, ids)))
    forget = "forget", option, listed, "--yes", "--json"
    done = archive.cli(*forget, check=False)

    receipt = json.loads(done.stdout)
    assert done.returncode == 1 and "schema trial has the same deliveries" in done.stderr
    assert (receipt["other_schemas"], receipt["earlier_output_dirs"]) == (["trial"], [str(earlier)])

    archive.cli("--schema", "trial", *forget)
    for export in earlier.glob("20*"):
        export.unlink()
    assert_only_bystanders(archive)

    restore(archive, backup)
    archive.call("ANALYZE")
    assert "dump" in holders(contents(archive), MARK)
    archive.call("CALL take_over_exports()")
    receipt = json.loads(archive.cli("forget", "--json").stdout)

    assert receipt["other_schemas"] == receipt["earlier_output_dirs"] == []
    assert_only_bystanders(archive)


def export_of(archive, situation):
    return archive.output / f"{hour(MOVES.index(situation)):%Y_%m_%d_%H}.csv"


def move_things_in_the_database(archive):
    cascading = pair("cascade")[0]["message_id"]
    archive.call(f"""
        CREATE SCHEMA cold;
        CREATE TABLE cold.old AS SELECT * FROM final_db WHERE message_id >= first_id_at('{DAY}');
        CREATE VIEW cold.old_view AS TABLE cold.old
    """)
    archive.call("CALL import_table('cold.old_view')")
    archive.call("CALL refresh_metrics()")
    archive.call(f"""
        CREATE MATERIALIZED VIEW cold.summary AS SELECT tweet_text FROM final_db;
        CREATE INDEX shouted ON final_db_2020_09 (reverse(reverse(tweet_text)));
        ANALYZE;
        ALTER TABLE final_db DETACH PARTITION final_db_2020_07;
        ALTER TABLE final_db_2020_07 SET SCHEMA cold;
        CREATE TABLE cold.kept AS SELECT message_id FROM final_db;
        ALTER TABLE cold.kept ADD PRIMARY KEY (message_id);
        ALTER TABLE final_db ADD FOREIGN KEY (message_id) REFERENCES cold.kept ON DELETE CASCADE;
        DELETE FROM cold.kept WHERE message_id = {cascading};
        DROP TABLE cold.kept CASCADE
    """)


def move_exports(archive):
    """Gives the paths of those that are no longer ours."""
    saved, linked, tidied, packed = (export_of(archive, each) for each in MOVES[:4])
    header, *rows = saved.read_text().splitlines(keepends=True)
    saved.write_text("".join([f",{header}", *(f"{n},{row}" for n, row in enumerate(rows))]))

    header, rows = linked.read_text().split("\n", 1)
    (shelf := archive.folder / "shelf").mkdir()
    (shelf / linked.name).write_text('"' + header.replace(",", '","') + f'"\n{rows}')
    for path in (shelf, shelf / linked.name):
        give_to_server(archive.server, path)
    linked.unlink()
    linked.symlink_to(shelf / linked.name)

    (archive.output / "2020").mkdir()
    (xz := packed.with_suffix(".csv.xz")).write_bytes(lzma.compress(packed.read_bytes()))
    packed.unlink()
    return {tidied.rename(archive.output / "2020" / tidied.name), xz}


@pytest.mark.one_server("Citus allows no triggers")
@pytest.mark.parametrize("option", ["--ids", "--users"])
def test_what_has_moved_is_clean_or_named_and_the_manuals_steps_leave_no_mark(
    archive, folder, option
):
    deliver(archive, "sbg", JULY, pair("moved"))
    for number, situation in enumerate(MOVES[:-2]):
        deliver(archive, "sbg", hour(number), pair(situation))
    archive.call("CALL run_range()")
    deliver(archive, "sbg", hour(6), pair("failed", latitude="north"))
    failure(archive, RUN_DAY)
    deliver(archive, "sbg", hour(7), pair("pending"))
    archive.cli(
        "--schema", "v2", "install", "--data-dir", archive.data, "--output-dir", folder / "2"
    )
    move_things_in_the_database(archive)
    foreign = move_exports(archive)
    backup = shutil.copy2(export_of(archive, "back"), folder)
    assert "statistics of shouted.reverse" in holders(contents(archive), MARK)

    tweet_ids = [pair(each)[0]["message_id"] for each in [*MOVES, "moved"]]
    (listed := folder / "list").write_text(
        "\n".join(map(str, [USER] if option == "--users" else tweet_ids))
    )
    forget = "forget", option, listed, "--yes", "--json"
    with kept_out_of_log(archive, USER, *tweet_ids):
        done = archive.cli(*forget, check=False)

    receipt = json.loads(done.stdout)
    assert done.returncode == 1 and "schema v2 has the same deliveries" in done.stderr
    assert receipt["not_searched"] == {"failed_hours": 1, "pending_hours": 1}
    assert set(receipt["other_files"]) == set(map(str, foreign))
    tables = receipt["former_months"] + receipt["imported_tables"] + receipt["materialized_views"]
    assert tables == ["cold.final_db_2020_07", "cold.old", "cold.summary"]
    words = archive.cli("forget", "--receipt", 1).stdout
    assert all(str(each) in words for each in [*foreign, *tables, receipt["vacuum"], "v2"])

    archive.cli("--schema", "v2", *forget)
    for path in receipt["other_files"]:
        Path(path).unlink()
    archive.call("DROP SCHEMA cold CASCADE")
    assert holders(contents(archive), MARK) == set()

    shutil.copy2(backup, archive.output)
    deliver(archive, "sbg", hour(6), pair("failed"))
    archive.call(RUN_DAY)
    archive.call("CALL restore_month('2020-07-01')")
    found = contents(archive, with_delivered=True)
    receipt = archive.value("SELECT forget_receipt(1)")
    assert holders(found, MARK) == {f"data/{path}" for path in receipt["files"]}
    assert (len(receipt["files"]), receipt["not_searched"]) == (len(tweet_ids), {})

    assert follow_the_manual(archive, redacts=True).returncode == 0
    archive.call(receipt["vacuum"])
    archive.call("CHECKPOINT")

    found = contents(archive, with_delivered=True)
    assert holders(found, MARK) == set()
    assert archive.rows(TABLE_FILES_WITH, MARK.encode()) == []
    assert archive.cli("forget", "--files", 1).stdout == ""
    for situation in [*MOVES, "moved"]:
        assert "dump" in holders(found, f"stays{situation}"), situation
