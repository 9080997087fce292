"""Every scenario of the benchmark still runs, at a size too small for its times to mean much."""

import sys

import pytest

from support.archive import CHECKOUT, run
from support.servers import reachable_folder

sys.path.append(str(CHECKOUT))

from bench.race import Race
from bench.results import WrongResultError
from bench.rig import Rig
from bench.scenarios import SCENARIOS

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads /proc"),
]


@pytest.fixture(scope="module")
def rig(server):
    with reachable_folder() as cache:
        yield Rig(server, cache, scale=0.004, repeats=1, most_hours=2)


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_runs_and_passes_its_own_checks(rig, name):
    results = list(SCENARIOS[name](rig))
    assert results
    assert all(str(result).count("|") == 6 for result in results)


@pytest.mark.parametrize("change", ["tweet_text = 'x'", "followers = followers + 1"])
def test_a_race_notices_one_wrong_value(rig, change):
    race = Race(rig, rig.sample())
    with race.plain_database() as database:
        race.run_alternative(database, "plain_sql")
        race.check("right", database)
        database.execute(f"""
            UPDATE final_db SET {change} WHERE message_id = (
                SELECT min(message_id) FROM final_db WHERE followers IS NOT NULL
            )
        """)
        with pytest.raises(WrongResultError):
            race.check("wrong", database)


def test_the_command_prints_a_table_of_the_scenario_named(folder):
    options = ["--scale", "0.001", "--repeats", "1", "--cache", folder]
    table = run([sys.executable, "-m", "bench", "busy-users", *options], cwd=CHECKOUT).stdout
    assert [line[:14] for line in table.splitlines()[4:]] == ["| 1,000 tweets"] * 3
