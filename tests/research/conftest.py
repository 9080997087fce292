import pytest
from click.testing import CliRunner

from geotweets.cli import main
from geotweets.extract import copy_out
from support.archive import administer


@pytest.fixture
def extract(server, new_role, tmp_path, monkeypatch):
    """Runs the command as a reader, in an empty folder, with chunks of a few rows."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(copy_out, "CHUNK_BYTES", 300)
    reader = new_role("geotweets_reader")
    administer(server, f"ALTER ROLE {reader} SET extra_float_digits = -3")
    administer(server, f"ALTER ROLE {reader} SET default_transaction_read_only = on")

    def extract(archive, *args, exit_code=0):
        command = ["--dsn", server.dsn(archive.name, reader), "extract", *args]
        done = CliRunner().invoke(main, command, catch_exceptions=False)
        assert done.exit_code == exit_code, done.output
        return done.output

    return extract
