"""The files are the only source of a retired month, so their rot or loss must show."""

import gzip
import shutil

import pytest

import reference
from support.deliveries import deliver, file_name, hour, tweet, tweets
from support.metrics import assert_metrics_count
from support.outcomes import assert_as_if_freshly_loaded, exports, failure
from support.retirement import OCTOBER, RESTORE, RETIRE, STRAY_HOUR, missing
from support.rot import overwrite, rot, rot_gzip

REFRESH = "CALL refresh_metrics()"


def complaints(archive):
    found = archive.rows("SELECT subject FROM verify() WHERE problem = 'lost file'")
    query = "SELECT subject FROM verify(p_checksums => TRUE) WHERE problem = 'lost file'"
    assert archive.rows(query) == found
    alerts = archive.rows("SELECT message FROM alerts() WHERE code = 'lost_files'")
    assert archive.rows("SELECT detail FROM doctor() WHERE NOT ok") == alerts
    assert len(alerts) == bool(found)
    return [path for (path,) in found]


def test_a_lost_file_of_any_month_is_an_alert_a_fault_and_a_finding(loaded):
    later = deliver(loaded, "cga", STRAY_HOUR, [tweet(9, at=STRAY_HOUR)])
    loaded.call("CALL run_range()")
    loaded.call(RETIRE)
    later.unlink()
    assert complaints(loaded) == []

    lost = [file_name("cga", hour(0)), file_name("sbg", STRAY_HOUR)]
    for name in lost:
        (loaded.data / name).unlink()
    assert complaints(loaded) == lost
    verified = loaded.cli("verify", check=False)
    assert (verified.returncode, "Lost file: 2" in verified.stdout) == (1, True)


@pytest.mark.slow
def test_a_file_is_not_lost_while_another_stands_in_for_it(loaded):
    path = loaded.data / file_name("cga", hour(0))
    twin = shutil.copy(path, path.with_name("copy_" + path.name))
    other = deliver(loaded, "cga", hour(0), tweets([9]), "cga/other_2020_09_11_00.csv")
    loaded.call("CALL run_range()")
    loaded.call(RETIRE)
    twin.unlink()
    packed = other.with_suffix(".csv.gz")
    packed.write_bytes(gzip.compress(other.read_bytes()))
    other.unlink()
    assert complaints(loaded) == []
    packed.unlink()
    assert complaints(loaded) == [f"cga/{other.name}"]


def test_a_restore_keeps_the_good_export_and_waits_for_a_sound_copy(retired):
    before, path = exports(retired), retired.data / file_name("cga", OCTOBER)
    sound = rot(path)
    assert retired.rows("SELECT problem FROM verify()") == [("altered file",)]
    assert f"{path.name}: it is altered" in failure(retired, RESTORE)
    assert (exports(retired), missing(retired)) == (before, {"2020-09": "partly restored"})
    assert retired.rows("SELECT FROM final_db WHERE tweet_text = 'hallo'") == []

    overwrite(path, sound)
    retired.call(RESTORE)
    assert_as_if_freshly_loaded(retired)


def test_the_metrics_take_an_altered_file_for_gone(archive):
    winner = deliver(archive, "sbg", hour(0), tweets([1, 2]))
    loser = deliver(archive, "cga", hour(0), tweets([1, 2], user_id=7))
    archive.call("CALL run_range()")
    archive.call(RETIRE)
    rows = reference.expected_from(archive.data).final_db

    sound = rot_gzip(winner)
    assert "keep older counts" in archive.call(REFRESH)[0]
    assert archive.rows("TABLE hourly_counts") == []
    overwrite(winner, sound)
    rot(loser)
    archive.call(REFRESH)
    assert_metrics_count(archive, rows)
