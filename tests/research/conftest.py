import pytest
from click.testing import CliRunner

from geotweets.cli import main
from geotweets.extract import copy_out
from support.archive import administer


@pytest.fixture
def as_reader(server, new_role, tmp_path, monkeypatch):
    """Runs a command as a reader, in an empty folder, with chunks of a few rows."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(copy_out, "CHUNK_BYTES", 300)
    reader = new_role("geotweets_reader")
    administer(server, f"ALTER ROLE {reader} SET extra_float_digits = -3")
    administer(server, f"ALTER ROLE {reader} SET default_transaction_read_only = on")

    def run(archive, *args, exit_code=0):
        command = ["--dsn", server.dsn(archive.name, reader), *map(str, args)]
        done = CliRunner().invoke(main, command, catch_exceptions=False)
        assert done.exit_code == exit_code, done.output
        return done.output

    return run


@pytest.fixture
def extract(as_reader):
    return lambda archive, *args, **options: as_reader(archive, "extract", *args, **options)
