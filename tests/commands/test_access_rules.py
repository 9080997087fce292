"""How install reads a worker's pg_hba.conf. This needs no Citus."""

import json

import pytest

from geotweets.cluster import access

LOCAL, HOST = "local all geotweets_owner reject", "host all geotweets_owner all scram-sha-256"
TRUST = "host all all 192.0.2.0/24 trust"


@pytest.fixture
def open_kinds(archive):
    """The view shows the files as they are, so the server never has to load them."""
    path = archive.server.data_dir / "pg_hba.conf"
    original = path.read_text()

    def open_kinds(*lines):
        path.write_text("".join(f"{line}\n" for line in lines))
        return access.open_kinds(*json.loads(archive.value(access.RULES)))

    yield open_kinds
    path.write_text(original)


def test_only_an_earlier_rule_for_every_connection_closes_a_kind(open_kinds):
    assert open_kinds(LOCAL, HOST, TRUST, "local all all peer") == set()
    assert open_kinds(TRUST, "local all all peer", LOCAL, HOST) == {"local", "host"}
    assert open_kinds(HOST.replace("host", "hostnossl"), TRUST) == {"host"}
    assert open_kinds(HOST.replace("host all", "host other"), TRUST) == {"host"}
    assert open_kinds("local all +geotweets_owner trust") == {"local"}
    assert open_kinds("local all +geotweets_operator trust", "local replication all trust") == set()


def test_an_included_file_counts_where_it_is_included(archive, open_kinds, folder):
    if archive.value("SELECT current_setting('server_version_num')::int") < 160_000:
        pytest.skip("includes came with Postgres 16")
    (folder / "late.conf").write_text("\n" * 9 + f"{TRUST}\n")
    (folder / "early.conf").write_text(f"{TRUST}\n")
    assert open_kinds(f"include {folder}/late.conf", HOST) == {"host"}
    assert open_kinds(LOCAL, HOST, f"include {folder}/early.conf") == set()
