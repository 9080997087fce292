"""A control character in the name of a file that counts never reaches the client."""

import pytest

from support.deliveries import deliver, hour, tweets, write
from support.outcomes import RUN_DAY, failure, texts
from support.retirement import RESTORE, RETIRE
from support.rot import rot

NAME = "cga/\x1b[2J\x9b2020_09_11_00.csv"
SHOWN = "cga/?[2J?2020_09_11_00.csv"
PROMOTE = "CALL promote_hour('2020-09-11 00:00')"


def assert_shown(archive, *statements):
    for statement in statements:
        message = failure(archive, statement)
        assert SHOWN in message and "\x1b" not in message and "\x9b" not in message


@pytest.mark.slow
def test_from_a_step_or_a_refusal(archive):
    (archive.data / "cga/.keep").touch()
    path = deliver(archive, "cga", hour(0), tweets([1, 2]), NAME)
    deliver(archive, "sbg", hour(1), tweets([1, 3]))
    archive.call(RUN_DAY)

    rot(path)
    assert_shown(archive, PROMOTE, RETIRE)
    write(path, b"no header\n")
    assert_shown(archive, PROMOTE, "CALL export_hour('2020-09-11 00:00')", RUN_DAY)
    deliver(archive, "cga", hour(0), tweets([1]), NAME)
    assert_shown(archive, PROMOTE)
    path.unlink()
    deliver(archive, "sbg", hour(1), tweets([3]))
    assert_shown(archive, PROMOTE, "CALL promote_hour('2020-09-11 01:00', TRUE)", RETIRE)
    assert_shown(archive, f"CALL accept_file('{NAME}')")
    path.symlink_to("nowhere")
    assert_shown(archive, PROMOTE, f"CALL accept_file('{NAME}')")
    path.unlink()
    archive.call("DROP TABLE final_db_2020_09")
    assert_shown(archive, RESTORE)


def test_the_hint_can_be_followed_unless_it_fits_two_files(archive):
    deliver(archive, "cga", hour(0), [*tweets([1]), *[b"torn\r\n"] * 20], NAME)
    assert f"accept_file('{SHOWN}')" in failure(archive, RUN_DAY)
    twin = deliver(archive, "cga", hour(0), [], NAME.replace("\x1b", "\x07"))
    assert "several files" in failure(archive, "CALL accept_file(%s)", SHOWN)
    twin.unlink()
    archive.call("CALL accept_file(%s)", SHOWN)
    archive.call(RUN_DAY)
    assert texts(archive).keys() == {1}
