"""Root's server runs in a user namespace, with no power but the one to give a file its group."""

import os
import shutil
from pathlib import Path

import pytest

from geotweets import embedded
from geotweets.errors import GeotweetsError
from geotweets.server import Server
from support.servers import require_program


def test_it_can_gain_no_further_power(archive):
    if archive.server.home.stat().st_uid != 0:
        pytest.skip("the server is not root's")
    lines = Path(f"/proc/{archive.value('SELECT pg_backend_pid()')}/status").read_text()
    status = dict(line.split(":", 1) for line in lines.splitlines())
    assert [int(status[each], 16) for each in ("CapEff", "CapBnd", "NoNewPrivs")] == [1, 1, 1]


@pytest.mark.parametrize("programs", [[], ["unshare"]])
def test_a_machine_that_has_lost_a_program_is_told_so(tmp_path, monkeypatch, programs):
    if os.geteuid() != 0:
        pytest.skip("needs root")
    for name in programs:
        shutil.copy(require_program(name), tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "home").mkdir(mode=0o700)
    with pytest.raises(GeotweetsError, match="user namespaces, and `unshare` and `setpriv`"):
        Server(tmp_path / "home", embedded.bin_dir()).start()
