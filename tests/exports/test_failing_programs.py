"""A program that fails gives the file and the cause: never an id, and never its command."""

import errno
import os
import stat

import pytest

from geotweets.programs import export_folder
from support.deliveries import deliver, hour, tweet, tweet_id
from support.forgetting import assert_settled, exports_with, forget
from support.outcomes import RUN_DAY, exports, failure
from support.server_log import forget_unlogged, kept_out_of_log

USER = 783214123456
EXPORT = "2020_09_11_00.csv"


@pytest.fixture
def loaded(archive):
    deliver(archive, "sbg", hour(0), [tweet(1, "secret", user_id=USER), tweet(2, "long " * 2000)])
    deliver(archive, "sbg", hour(1), [tweet(1, "secret", user_id=USER), tweet(3)])
    archive.call(RUN_DAY)
    return archive


def before_each_program(archive, script):
    """Runs this in the shell that becomes the program. Returns what undoes that."""
    command = archive.value("SELECT feeder_command FROM settings")
    update = "UPDATE settings SET feeder_command = %s"
    archive.call(update, ["sh", "-c", f'{script}; exec "$@"', "sh", *command])
    return lambda: archive.call(update, command)


def in_program(name, action):
    return f'case " $* " in *" {name} "*) {action};; esac'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "cause", "left"),
    [
        ("ulimit -f 8", "File too large", 1),  # Like a full disk, for the larger export.
        (in_program("filter_export", "kill -KILL $$"), "stopped by signal 9", 2),
        (in_program("replace_export", "kill -KILL $$"), "stopped by signal 9", 2),
    ],
    ids=["full", "killed-writing", "killed-renaming"],
)
def test_a_rewrite_that_fails(loaded, script, cause, left):
    before = exports(loaded)[EXPORT]
    undo = before_each_program(loaded, script)
    call = forget_unlogged(loaded, [str(USER)], "forget_users")

    with kept_out_of_log(loaded, tweet_id(1), USER):
        error = failure(loaded, call)

    assert f"cannot filter {loaded.output / EXPORT}: " in error and cause in error
    assert str(tweet_id(1)) not in error and "geotweets.programs" not in error
    assert exports(loaded)[EXPORT] == before and len(exports_with(loaded, "secret")) == left
    undo()
    forget(loaded)
    assert sorted(exports(loaded)) == [EXPORT, "2020_09_11_01.csv"]
    assert_settled(loaded)


@pytest.mark.parametrize("program", ["filter_export", "replace_export"])
def test_an_export_that_is_taken_during_its_rewrite_does_not_pass_for_clean(loaded, program):
    path, taken = loaded.output / EXPORT, loaded.output / "taken"
    undo = before_each_program(loaded, in_program(program, f"mv {path} {taken} 2>&-"))

    assert f"{path}: No such file" in failure(loaded, forget_unlogged(loaded, [tweet_id(1)]))

    undo()
    forget(loaded)
    taken.rename(path)
    loaded.call(RUN_DAY)
    assert exports_with(loaded, "secret") == []


@pytest.mark.parametrize("program", ["list", "survey_folders", "draft", "publish"])
def test_a_killed_program_is_not_quoted(loaded, program):
    deliver(loaded, "sbg", hour(2), [tweet(4)])
    # Only once, so that the second try, which is for the cause, succeeds.
    kill = f"mkdir {loaded.output}/once 2>&- && kill -KILL $$"
    before_each_program(loaded, in_program(program, kill))

    error = failure(loaded, RUN_DAY)

    assert "cannot " in error and "signal 9" in error and "geotweets.programs" not in error


def test_a_cancel_does_not_log_the_line_that_was_being_read(archive):
    archive.call("SELECT _prepare_staging(); SET statement_timeout = 300")
    copy = "SELECT _copy_lines('seq 783214123450 783214123459', 'pg_sleep(0.1) IS NULL')"
    archive.call(f"CREATE FUNCTION pg_temp.read() RETURNS void LANGUAGE sql AS $$ {copy} $$")
    with kept_out_of_log(archive, '"78321412345'):
        assert "statement timeout" in failure(archive, "SELECT pg_temp.read()")


@pytest.mark.parametrize("code", [errno.EINVAL, errno.EBADF, errno.EIO])
def test_a_file_system_may_refuse_to_sync_a_folder(tmp_path, monkeypatch, code):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)
    if code == errno.EIO:
        with pytest.raises(OSError, match="Input/output"):
            export_folder.mark(str(tmp_path), "we", "us")
    else:
        export_folder.mark(str(tmp_path), "we", "us")
    assert export_folder.read_owner(str(tmp_path))["owner"] == "we"
