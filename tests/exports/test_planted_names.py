"""Nothing that a consumer puts into the output folder leads outside it, or makes us wait."""

import os
import stat

import pytest

from geotweets.programs import export_folder, plain_files
from support.deliveries import DAY, deliver, hour, tweet
from support.interference import Call, halted_before_logging
from support.outcomes import RUN_DAY, states
from support.servers import give_to_server

SECRET = "first secret\nsecond secret\n"
DRAFT = ".2020_09_11_00.draft"
EXPORT = "2020_09_11_00.csv"
MARK = ".geotweets-owner"
PLANTS = {
    "link": lambda path, private: path.symlink_to(private / "file"),
    "link to nothing": lambda path, private: path.symlink_to(private / "new"),
    "link to a folder": lambda path, private: path.symlink_to(private),
    "hard link": lambda path, private: path.hardlink_to(private / "file"),
    "pipe": lambda path, private: os.mkfifo(path),
    "folder": lambda path, private: path.mkdir(),
}


@pytest.fixture(params=PLANTS)
def kind(request):
    return request.param


@pytest.fixture
def plant(archive, kind):
    """Puts something under a name. What it points to must be the same when the test ends."""
    private = archive.folder / "private"
    private.mkdir(0o700)
    file = private / "file"
    file.write_text(SECRET)
    file.chmod(0o600)
    for path in (private, file):
        give_to_server(archive.server, path)
    deliver(archive, "sbg", hour(0), [tweet(1)])

    def plant(name):
        (archive.output / name).unlink(missing_ok=True)
        PLANTS[kind](archive.output / name, private)

    yield plant
    assert list(private.iterdir()) == [file]
    assert (file.read_text(), mode(file), mode(private)) == (SECRET, 0o600, 0o700)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def assert_is_export(path, rights=0o644):
    assert not path.is_symlink() and path.stat().st_nlink == 1 and mode(path) == rights


def assert_only_a_folder_stops(archive, kind, sql):
    error = Call(archive, sql).error()
    assert "directory" in str(error) if kind == "folder" else error is None


@pytest.mark.parametrize("export_format", ["csv", "csv.gz"])
def test_as_the_draft(archive, kind, plant, export_format):
    archive.call("UPDATE settings SET export_format = %s", export_format)
    plant(DRAFT)
    # Unlike a run, this does not begin by sweeping drafts away.
    error = Call(archive, f"CALL load_hour('{DAY}'); CALL promote_hour('{DAY}')").error()
    if kind == "folder":
        assert DRAFT in str(error)
    else:
        assert error is None
        assert_is_export(archive.output / f"2020_09_11_00.{export_format}")


def test_in_place_of_a_written_draft(archive, kind, plant):
    with halted_before_logging(archive, hour(0)):
        call = Call(archive, RUN_DAY).wait_until_blocked()
        plant(DRAFT)
    if kind == "hard link":  # That is only renamed, as the consumer could have done.
        assert call.error() is None
    else:
        assert DRAFT in str(call.error())
        assert states(archive) == {0: "failed"}


@pytest.mark.slow
def test_as_the_export_and_its_other_names(archive, kind, plant):
    archive.call(RUN_DAY)
    plant(EXPORT)
    assert Call(archive, "SELECT verify()").error() is None
    assert archive.rows("SELECT FROM verify()") == [()]
    plant(f"{EXPORT}.stale")
    assert_only_a_folder_stops(archive, kind, f"CALL reprocess('{DAY}')")
    if kind != "folder":  # It is no more readable than the file that it replaces.
        assert_is_export(archive.output / EXPORT, 0o600 if kind in ("link", "hard link") else 0o644)


def test_as_the_name_of_an_extra_export(archive, kind, plant):
    extra = archive.output / "2020_09_11_05.csv.extra"
    extra.with_suffix("").write_text("from no file")
    plant(extra.name)
    assert_only_a_folder_stops(archive, kind, f"CALL reprocess('{DAY}')")
    assert kind == "folder" or extra.read_text() == "from no file"


def test_as_the_mark_and_its_temporary_name(archive, kind, plant):
    plant(MARK)
    error = Call(archive, RUN_DAY).error()

    if kind == "folder":  # No mark can take its place, and an unmarked folder gets no export.
        assert "has lost its mark" in str(error) and not (archive.output / EXPORT).exists()
    else:
        assert error is None
        assert_is_export(archive.output / EXPORT)
        plant(f"{MARK}.{os.getpid()}")
        export_folder.mark(str(archive.output), "we", "us")
        assert_is_export(archive.output / MARK)


def test_a_mark_that_was_made_private_still_counts(archive):
    archive.call(RUN_DAY)
    mark = archive.output / MARK
    mark.chmod(0o600)
    assert export_folder.read_mark(str(archive.output)) == mark.read_text()


def test_a_link_that_comes_just_before_the_file_is_made(tmp_path, monkeypatch):
    (tmp_path / DRAFT).symlink_to(tmp_path / "new")
    monkeypatch.setattr(os, "remove", lambda path: None)
    with pytest.raises(FileExistsError):
        plain_files.create(str(tmp_path / DRAFT))
    assert not (tmp_path / "new").exists()
