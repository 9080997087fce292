"""geotweets report, as Chromium shows it."""

import html
import json
import re
from datetime import date, datetime, timedelta

import pytest

from geotweets.database import Database
from geotweets.report import Days, read_facts, sampling
from geotweets.sample import Sample, write_sample
from support.archive import geotweets, run
from support.deliveries import deliver, tweet
from support.retirement import OCTOBER, RETIRE, load_september
from support.servers import require_program
from support.tweets import insert_tweets, tweet_at

MARKUP = '</script><img src=x id=injected><a href="x">$style'
# Runs before the page's own scripts, and sums up the finished page.
PROBE = """<script>
const faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(event.blockedURI));
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
addEventListener("load", () => setTimeout(() => {
  document.title = JSON.stringify({
    faults,
    heading: texts("h1")[0],
    caveat: texts("#caveat")[0],
    marks: texts("#marks label"),
    marked: all("#calendar > div").map((strip) =>
      strip.data.slice(1).map((mark) => mark.z.flat().filter(Boolean).length)),
    heatmaps: all("#calendar image").length,
    feeds: Object.fromEntries((all("#feeds")[0].data ?? []).map((line) => [line.name, line.y])),
    dots: all("#map .point").length,
    coasts: all("#map .shapelayer path").map((path) => path.getBBox().width > 500),
    labels: texts("#map .annotation-text"),
    languages: texts("#languages th"),
    rejects: texts("#rejects th"),
    cells: all("#calendar > div").map((strip) => strip.data[0].z.flat().length),
    widths: all(".js-plotly-plot").map((plot) => plot._fullLayout._size.w / innerWidth),
    overflow: document.documentElement.scrollWidth - innerWidth,
    injected: all("#injected, a").length,
  });
}, 500));
</script>"""


@pytest.fixture
def look_at_report(archive, new_role, tmp_path):
    chromium = require_program("chromium")
    reader = archive.server.dsn(archive.name, new_role("geotweets_reader"))

    def look_at_report(*options, width=1100):
        page = tmp_path / "report.html"
        geotweets("--dsn", reader, "report", "--overwrite", page, *options)
        page.write_text(page.read_text().replace("<body>", f"<body>{PROBE}", 1))
        flags = ["--headless", "--no-sandbox", "--virtual-time-budget=5000", "--dump-dom"]
        flags += [
            f"--window-size={width},800",
            f"--user-data-dir={tmp_path / 'profile'}",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]
        dom = run([chromium, *flags, page.as_uri()], env={"TZ": "Asia/Kathmandu"}, timeout=120)
        seen = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom.stdout)[1]))
        assert seen["faults"] == []
        return seen

    return look_at_report


def test_marks_feeds_map_and_rankings_without_metrics(archive, look_at_report):
    start = datetime(2020, 9, 11, 22)
    write_sample(archive.data, Sample(start, 4, 200, 60, torn_share=0.01))
    write_sample(archive.data, Sample(start + timedelta(days=1), 1, 5, 60))
    (archive.data / "cga/geo_tweets_hour_2020_09_11_23.csv").unlink()
    (archive.data / "sbg/2020_9_12_00.csv.gz").write_bytes(b"")
    assert archive.psql("CALL run_range()", check=False).returncode

    seen = look_at_report()
    assert "metrics are not built" in seen["caveat"]
    assert seen["marks"] == [
        *("1 failed or held", "20 missing", "0 without Salzburg", "1 without CGA"),
        "1 Salzburg thin",
    ]
    assert seen["marked"] == [[1, 20, 0, 1, 1]]
    assert seen["heatmaps"] == 5
    first_hour = {name: counts[0] for name, counts in seen["feeds"].items()}
    assert 0 < first_hour["Overlap"] < first_hour["CGA"] <= 60 < first_hour["Salzburg"] <= 200
    assert seen["dots"] > 20
    assert seen["coasts"] == [True]
    assert "London" in seen["labels"]
    assert seen["languages"][0] == "en"
    assert {(cause,) for cause in seen["rejects"]} == set(archive.rows("SELECT cause FROM rejects"))


@pytest.mark.slow
def test_text_from_tweets_stays_text_in_a_report_over_years(archive, look_at_report):
    columns = {"tweet_lang": MARKUP, "place": MARKUP, "latitude": 1, "longitude": 2}
    insert_tweets(archive, [tweet_at(day, **columns) for day in ("2019-12-01", "2021-01-01")])
    archive.call("CALL refresh_metrics()")
    seen = look_at_report()
    assert seen["heading"] == "2 geotagged tweets in 2 hours"
    assert seen["caveat"] == ""
    assert len(seen["marked"]) == 2
    assert seen["languages"] == seen["labels"] == [MARKUP]
    assert seen["injected"] == 0


@pytest.mark.slow
def test_an_empty_archive(look_at_report):
    seen = look_at_report()
    assert (seen["heading"], seen["dots"]) == ("0 geotagged tweets in 0 hours", 0)


def test_the_metrics_see_overlap_across_hours_and_say_when_they_lag(archive, tmp_path):
    write_sample(archive.data, Sample(hours=4, salzburg_rows=200, cga_rows=60, cga_shift_hours=1))
    archive.call("CALL run_range()")
    overlap = "SELECT overlap FROM hourly_coverage() WHERE hour = '2020-09-11 02:00'"
    assert archive.value(overlap) < 10
    archive.call("CALL refresh_metrics()")
    assert archive.value(overlap) > 30

    write_sample(archive.data, Sample(datetime(2020, 9, 12), 1, 10, 1))
    archive.call("CALL run_range()")
    assert "Tweets changed after" in archive.cli("report", tmp_path / "a.html").stderr


@pytest.mark.slow
def test_some_days_and_states_that_the_page_does_not_know(archive, look_at_report):
    for day in (10, 11, 12):
        write_sample(archive.data, Sample(datetime(2020, 9, day), 4, 20, 5))
    archive.call("CALL run_range()")
    archive.call("""
        ALTER TABLE _hours DROP CONSTRAINT hours_state_check;
        UPDATE _hours SET state = (ARRAY['retired', 'dropped', 'accepted', '<a>new</a>'])[
            extract(hour FROM hour) + 1
        ]
    """)
    seen = look_at_report("--from", "2020-09-11", "--to", "2020-09-11")
    assert seen["heading"].endswith("in 4 hours")
    rare = ["1 gone from final_db", "1 retired", "1 damaged file", "1 <a>new</a>"]
    assert seen["marks"][4:] == rare
    assert seen["marked"] == [[0, 20, 0, 0, 1, 1, 1, 1]]
    assert seen["injected"] == 0


def test_every_figure_keeps_to_the_days_and_a_busy_hour_weighs_more(archive, monkeypatch):
    def spread(day, count, **columns):
        times = (datetime(2020, 9, day) + timedelta(hours=n / count) for n in range(count))
        return [tweet_at(str(time), latitude=0, **columns) for time in times]

    insert_tweets(archive, spread(11, 60, tweet_lang="en", longitude=1))
    insert_tweets(archive, spread(12, 20, tweet_lang="de", longitude=2))
    write_sample(archive.data, Sample(datetime(2020, 9, 13, 1), 1, 300, 5, torn_share=0.01))
    archive.call("CALL run_range()")
    archive.call("CALL refresh_metrics()")
    with Database(archive.dsn) as db:
        whole = read_facts(db, Days(last=date(2020, 9, 12)))
        monkeypatch.setattr(sampling, "PROBES", 8)
        monkeypatch.setattr(sampling, "TWEETS_A_PROBE", 2)
        sampled = read_facts(db, Days(date(2020, 9, 11), date(2020, 9, 12)))
        assert read_facts(db, Days(first=date(2020, 9, 13))).reject_causes

    assert [(row["name"], row["count"]) for row in whole.languages] == [("en", 60), ("de", 20)]
    assert whole.reject_causes == []
    assert [(c["longitude"], c["tweets"]) for c in whole.map_cells] == [(1.5, 60), (2.5, 20)]
    assert [(c["longitude"], c["tweets"]) for c in sampled.map_cells] == [(1.5, 12), (2.5, 4)]


def test_only_an_earlier_report_is_replaced_unasked(archive, tmp_path):
    assert "must end in .html" in archive.cli("report", tmp_path / "a.csv", check=False).stderr
    page, thesis = tmp_path / "index.html", "<!doctype html><title>Coverage of my thesis</title>"
    page.write_text(thesis)
    assert "Add --overwrite" in archive.cli("report", page, check=False).stderr
    assert page.read_text() == thesis
    archive.cli("report", page, "--overwrite")
    archive.cli("report", page, "--from", "2020-09-11")
    assert "from 2020-09-11, as of" in page.read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("last_day", "width", "days"),
    [("2020-10-22", 1100, [42]), ("2021-01-31", 1100, [143]), ("2021-01-31", 500, [92, 92, 90])],
)
def test_the_charts_fit_the_days_and_the_screen(archive, look_at_report, last_day, width, days):
    """Chromium's window is at least 500 pixels wide."""
    days_with_tweets = ("2020-09-11", "2020-10-22", last_day)
    insert_tweets(
        archive,
        [tweet_at(day, n, latitude=1, longitude=2) for n, day in enumerate(days_with_tweets)],
    )
    archive.call("CALL refresh_metrics()")
    seen = look_at_report(width=width)
    assert seen["cells"] == [24 * each for each in days]
    assert min(seen["widths"]) > 0.7
    assert seen["overflow"] <= 0


def test_the_headline_and_the_languages_count_the_same_tweets(archive):
    load_september(archive)
    deliver(archive, "sbg", OCTOBER + timedelta(days=9), [tweet(9, at=OCTOBER)])
    archive.call("CALL run_range()")
    archive.call("CALL refresh_metrics()")
    for statement in ("SELECT", RETIRE):
        archive.call(statement)
        with Database(archive.dsn) as db:
            facts = read_facts(db, Days())
        stored = archive.value("SELECT count(*) FROM final_db")
        assert sum(hour["tweets"] or 0 for hour in facts.hours) == stored
        assert sum(row["count"] for row in facts.languages) == stored
