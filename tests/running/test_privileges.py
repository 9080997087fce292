"""An operator runs the pipeline and nothing else, a reader only reads, and PUBLIC gets nothing."""

import pytest
from psycopg2.errors import DuplicateTable, InsufficientPrivilege

from support.deliveries import deliver, file_name, hour, tweet
from support.outcomes import RUN_DAY, assert_as_if_freshly_loaded, failure, texts

READING = [
    *(f"TABLE geotweets.{name}" for name in ("final_db", "hour_status", "file_log", "rejects")),
    "SELECT geotweets.trace(1), geotweets.as_epoch('2020-09-11')",
]
OPERATING = [
    *(
        f"CALL geotweets.{name}('2020-09-11')"
        for name in ("load_hour", "merge_hour", "export_hour", "promote_hour", "reprocess_hour")
    ),
    *(f"CALL geotweets.{name}('2020-09-11')" for name in ("run_day", "run_range", "reprocess")),
    f"CALL geotweets.accept_file('{file_name('sbg', hour(0))}')",
    "SELECT geotweets.preview_reprocess('2020-09-11')",
    "UPDATE geotweets.settings SET max_bad_percent = 6",
]
OWNING = [
    "UPDATE geotweets.settings SET data_dir = data_dir",
    "UPDATE geotweets.settings SET output_dir = output_dir",
    "UPDATE geotweets.settings SET feeder_command = feeder_command",
    "UPDATE geotweets.settings SET version = version",
    "DELETE FROM geotweets.settings",
    "DELETE FROM geotweets.final_db",
    "INSERT INTO geotweets.final_db VALUES (1)",
    "UPDATE geotweets.file_log SET path = path",
    "UPDATE geotweets._files SET path = path",
    "DELETE FROM geotweets._hours",
    "COPY (SELECT) TO PROGRAM 'true'",
    "SELECT pg_read_file('PG_VERSION')",
    "SELECT geotweets._run_program('true', 'test')",
    "SELECT geotweets._ask_program('machine', '.')",
    "SELECT geotweets._pull_files('[]')",
    "CREATE TABLE geotweets.mine ()",
    "SET ROLE geotweets_owner",
]
TEMPORARY = "SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema() AND relkind ~ %s"
ODD = """it's "a" $(echo b) `echo c` $HOME; d & e|f > g \\ %s %L * é\t\n-"""


def refused(cursor, statements):
    found = []
    for statement in statements:
        try:
            cursor.execute(statement)
        except InsufficientPrivilege:
            found.append(statement)
    return found


@pytest.fixture
def operator(archive, new_role):
    deliver(archive, "sbg", hour(0), [tweet(1)])
    return archive.connect(new_role("geotweets_operator")).cursor()


def test_an_operator_operates_and_reads_and_no_more(archive, operator):
    assert refused(operator, OPERATING + READING + OWNING) == OWNING
    assert_as_if_freshly_loaded(archive)


def test_a_reader_only_reads(archive, new_role):
    reader = archive.connect(new_role("geotweets_reader")).cursor()

    assert refused(reader, READING + OPERATING + OWNING) == OPERATING + OWNING


def test_anyone_else_gets_nothing(archive, new_role):
    everything = READING + OPERATING + OWNING

    assert refused(archive.connect(new_role()).cursor(), everything) == everything


def test_an_operator_sees_the_staging_but_cannot_change_it(operator):
    operator.execute("CALL merge_hour('2020-09-11')")
    operator.execute(TEMPORARY, ["r"])
    forms = ["DELETE FROM {}", "INSERT INTO {} DEFAULT VALUES", "DROP TABLE {} CASCADE"]
    changes = [form.format(table) for (table,) in operator.fetchall() for form in forms]
    looks = ["TABLE cga_table", "TABLE salzburg_table", "TABLE merged_table"]

    assert refused(operator, looks + changes) == changes != []


def test_a_callers_temporary_table_is_never_used_as_staging(archive, operator):
    archive.call("CALL load_hour('2020-09-11')")

    for (name,) in archive.rows(TEMPORARY, "r|v"):
        operator.execute(f"DISCARD TEMP; CREATE TEMP TABLE {name} (maker text)")
        for call in (RUN_DAY, "CALL promote_hour('2020-09-11')"):
            with pytest.raises(DuplicateTable, match="geotweets needs the name"):
                operator.execute(call)

    assert texts(archive) == {}


def test_a_callers_temporary_table_does_not_stand_in_for_one_of_ours(archive, operator):
    for name in ("settings", "final_db", "files", "hours", "pg_class"):
        operator.execute(f"CREATE TEMP TABLE {name} ()")

    operator.execute(RUN_DAY)

    assert_as_if_freshly_loaded(archive)


def test_routines_with_the_owners_rights_pin_their_search_path(archive):
    pinned = archive.rows("""
        SELECT proname, 'search_path=geotweets, pg_temp' = ANY (proconfig) FROM pg_proc
        WHERE pronamespace = 'geotweets'::regnamespace AND prosecdef
    """)

    assert pinned and [name for name, is_pinned in pinned if not is_pinned] == []


def test_accept_file_takes_no_path_outside_the_data_folder(archive):
    outside = deliver(archive, "sbg", None, [tweet(1)], "../2020_9_11_00.csv")

    for path in (str(outside), "../2020_9_11_00.csv", "sbg/../../2020_9_11_00.csv"):
        assert "no feed file" in failure(archive, "CALL accept_file(%s)", path)


@pytest.mark.slow
@pytest.mark.parametrize("export_format", ["csv", "csv.gz"])
def test_names_with_quotes_spaces_and_shell_characters_stay_names(archive, export_format):
    archive.data = archive.data.rename(archive.folder / f"data {ODD}")
    archive.output = archive.output.rename(archive.folder / f"output {ODD}")
    archive.cli("install", "--data-dir", archive.data, "--output-dir", archive.output)
    archive.call("UPDATE settings SET export_format = %s", export_format)
    names = [f"cga/{ODD}/{ODD}2020_09_11_0{number}.csv" for number in range(2)]
    for name in names:
        deliver(archive, "cga", None, [tweet(1, name)], name)

    archive.call("CALL accept_file(%s)", names[0])
    archive.call(RUN_DAY)
    deliver(archive, "cga", None, [], names[0])
    archive.call("CALL reprocess('2020-09-11')")

    assert texts(archive) == {1: names[1]}
    assert archive.rows("SELECT path FROM file_log ORDER BY path") == [(name,) for name in names]
    written = sorted(path.name for path in archive.output.glob("[!.]*"))
    assert written == [f"2020_09_11_0{number}.{export_format}" for number in range(2)]
