"""Runs the examples of docs/research.md and docs/queries.md, as a reader wherever they say so."""

import json
import re
import shlex
from pathlib import Path

import pytest

from geotweets.extract import copy_out
from geotweets.sample import Sample, write_sample
from support.archive import CHECKOUT

BOTH = "".join((CHECKOUT / f"docs/{name}.md").read_text() for name in ("research", "queries"))
PAGE, POSTGIS_PART = BOTH.split("This needs PostGIS")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def day(open_archive):
    with open_archive() as archive:
        write_sample(archive.data, Sample(hours=2, salzburg_rows=2000, cga_rows=200))
        archive.call("CALL run_day('2020-09-11')")
        yield archive


@pytest.fixture
def reader(new_role):
    return new_role("geotweets_reader")


def test_every_block_is_of_a_known_kind():
    assert set(re.findall(r"```(\w+)", PAGE + POSTGIS_PART)) == {"sh", "sql", "python", "r"}


def test_commands_and_python(day, reader, as_reader, capsys, monkeypatch):
    monkeypatch.setattr(copy_out, "CHUNK_BYTES", 50_000)  # A chunk for each row takes a minute.
    ring = [[-75, 40], [-73, 40], [-74, 42], [-75, 40]]
    Path("regions.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    for line in "".join(blocks(PAGE + POSTGIS_PART, "sh")).splitlines():
        _, *args = shlex.split(line)
        said = as_reader(day, *args)
        if args[0] == "count":
            row = r"^2020-09-11.*[ ,][1-9][\d,]*[ ,]+\d+[ ,a-z]*$"  # Then gap_hours and gap.
            assert re.search(row, said, re.MULTILINE), line
        else:
            assert re.search(r"Wrote (?!0 tweets)", said), line
            assert Path(args[-1]).exists()

    dsn = day.server.dsn(day.name, reader)
    names = {}
    exec(re.sub('dsn = ".*"', f"dsn = {dsn!r}", "".join(blocks(PAGE, "python"))), names)
    stored = dict(day.rows("SELECT message_id::text, tweet_text FROM final_db"))
    for name in ("points", "weather", "tweets"):
        read = dict(
            zip(map(str, names[name]["message_id"]), names[name]["tweet_text"], strict=True)
        )
        assert read
        assert read.items() <= stored.items()
    rain = "SELECT tweet_lang, count(*) FROM final_db WHERE tweet_text ~* 'rain' GROUP BY 1"
    assert dict(names["busiest"]) == dict(day.rows(rain)) != {}
    assert "2020-09-11 01:00" in capsys.readouterr().out


def test_queries(day, reader, new_role):
    operator = new_role("geotweets_operator")
    for query in blocks(PAGE, "sql"):
        if query.startswith("ALTER ROLE"):
            day.call(query.replace("ROLE researcher", f"ROLE {reader}"))
            continue
        is_call = query.startswith("CALL")
        cursor = day.connect(operator if is_call else reader).cursor()
        cursor.execute(query)
        assert is_call or cursor.fetchall(), query
        cursor.connection.close()


def test_point_in_polygon(day, reader):
    day.require_extension("postgis")
    setup, query = blocks(POSTGIS_PART, "sql")
    day.call(setup)
    cursor = day.connect(reader).cursor()
    cursor.execute(query)
    counts = dict(cursor.fetchall())
    # The triangle around New York, without PostGIS.
    assert counts["London area"] > 0
    assert counts["New York area"] == day.value("""
        SELECT count(*) FROM tweets WHERE day = '2020-09-11' AND spatialerror <= 1000
            AND latitude BETWEEN 40 AND 42 - 2 * abs(longitude + 74)
    """)
