"""`geotweets doctor`: each problem is found, and its fix mends it."""

import json
import re
import shutil

import pytest

from support.archive import geotweets
from support.cluster import ON_CLUSTER
from support.deliveries import deliver, hour, tweet


def problems(dsn):
    """The failed checks by subject, each as its detail and fix."""
    done = geotweets("--dsn", dsn, "doctor", "--json", check=False)
    checks = json.loads(done.stdout)
    failed = {c["subject"]: (c["detail"], c["fix"]) for c in checks if not c["ok"]}
    assert done.returncode == bool(failed)
    return failed


def test_an_operator_gets_a_clean_bill(archive, new_role):
    dsn = archive.server.dsn(archive.name, new_role("geotweets_operator"))
    lines = geotweets("--dsn", dsn, "doctor").stdout.splitlines()
    if ON_CLUSTER:
        lines = [line for line in lines if not re.search("Citus worker|worker disk", line[:21])]
    assert [line[:21].split(None, 1)[1].strip() for line in lines] == [
        *("connection", "server", "schema", "roles", "locks", "feeder", "data folder"),
        *("output folder", "database disk", "output disk", "runners", "pg_cron"),
    ]


def test_a_refused_password_is_a_finding_and_is_not_shown(archive, new_role):
    dsn = archive.server.dsn(archive.name, new_role("geotweets_operator", password="right"))
    found = problems(f"{dsn} password=hunter2")
    assert "password authentication failed" in found["connection"][0]
    assert "hunter2" not in str(found)


def test_a_database_without_the_pipeline_is_told_to_install(uninstalled):
    assert "geotweets install" in problems(uninstalled.dsn)["schema"][1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damage", "subject"),
    [
        ("UPDATE settings SET version = '0.0.1'", "schema"),
        ("UPDATE settings SET feeder_command = '{/no/python}'", "feeder"),
        ("GRANT EXECUTE ON FUNCTION _run_program TO PUBLIC", "roles"),
    ],
)
def test_install_mends_what_it_is_named_for(archive, damage, subject):
    archive.call(damage)
    assert "`geotweets install`" in problems(archive.dsn)[subject][1]
    archive.cli("install")
    assert problems(archive.dsn) == {}


def test_a_fix_in_sql_can_be_run_as_it_is(archive):
    archive.call(f"REVOKE TEMPORARY ON DATABASE {archive.name} FROM PUBLIC, geotweets_owner")
    archive.call(problems(archive.dsn)["roles"][1])
    assert problems(archive.dsn) == {}


def test_a_member_of_the_owner_is_named(archive, new_role):
    role = new_role()
    archive.call(f"BEGIN; GRANT geotweets_owner TO {role}")  # Every test shares the roles.
    fixes = archive.rows("SELECT fix FROM doctor() WHERE NOT ok")
    archive.call("ROLLBACK")
    assert fixes == [(f"REVOKE geotweets_owner FROM {role};",)]


def test_both_folders_are_tried(archive):
    shutil.rmtree(archive.data)
    archive.output.rmdir()
    found = problems(archive.dsn)
    assert set(found) == {"data folder", "output folder"}
    assert str(archive.output) in found["output folder"][1]


@pytest.mark.slow
def test_a_feed_folder_that_is_missing_is_a_finding(archive):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    archive.call("CALL run_range()")
    (archive.data / "cga").rmdir()
    assert problems(archive.dsn)["data folder"][0] == f"{archive.data} has no cga/"
    (archive.data / "cga").mkdir()
    assert problems(archive.dsn) == {}
    shutil.rmtree(archive.data / "sbg")
    assert "sbg is gone" in problems(archive.dsn)["data folder"][0]


def test_disks_need_room_for_two_more_weeks(archive):
    (archive.data / "sbg/.keep").touch()
    archive.call("""
        INSERT INTO _files (path, feed, hour, read, kept)
        VALUES ('sbg/huge', 'sbg', '2020-09-11', 1e14, 1e14)
    """)
    for_rows = {"database disk", "worker disk"} if ON_CLUSTER else {"database disk"}
    assert set(problems(archive.dsn)) == for_rows | {"output disk"}
    archive.call("UPDATE settings SET export_format = 'off'")
    assert set(problems(archive.dsn)) == for_rows
