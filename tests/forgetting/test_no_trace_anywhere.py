"""A marked tweet lies wherever an archive can keep one. Once it is forgotten, no mark is left."""

import gzip
import json
import shutil
from datetime import datetime

import pytest

from support.archive import run
from support.backups import RESTORES, dump, restore
from support.deliveries import DAY, deliver, hour, record, tweet
from support.outcomes import RUN_DAY, failure

AUGUST = datetime(2020, 8, 20)
MARK, USER = "zzsecret", 7_000_001
# An error keeps nobody's values, so neither a mark nor a bystander is expected there.
SITUATIONS = ["stored", "losing", "retired", "torn", "imported", "displaced", "error"]
SET_ASIDE = [
    "2020_09_11_00.csv.stale",
    "2019_01_01_00.csv.extra",
    "2019_01_01_01.csv.gz.extra",
    ".2019_01_01_02.draft",
]


def pair(situation, **columns):
    """The marked tweet of a situation, and a bystander's."""
    number, at = 10 + 2 * SITUATIONS.index(situation), AUGUST if situation == "retired" else None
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


def contents(archive):
    """All that there is but the delivered files: a dump, the statistics and every folder."""
    found = {"dump": run([archive.server.bin_dir / "pg_dump", archive.dsn]).stdout}
    query = "SELECT format('statistics of %s.%s', tablename, attname), s::text FROM pg_stats AS s"
    for name, text in archive.rows(query):
        found[name] = found.get(name, "") + text
    for path in archive.folder.rglob("*"):
        if path.is_file() and not path.is_relative_to(archive.data):
            data = path.read_bytes()
            data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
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
