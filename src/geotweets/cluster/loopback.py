"""A coordinator and its workers on this machine, to try a cluster out and to test it."""

import secrets
import shutil
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psycopg2

from ..server import Server

HOST = "127.0.0.1"
SETTINGS = {
    "shared_preload_libraries": "citus",
    "listen_addresses": HOST,
    "wal_level": "logical",  # Lets Citus move a shard while it is written.
    "max_locks_per_transaction": "1024",
    "citus.local_hostname": HOST,
    "citus.node_conninfo": "sslmode=disable",
    "citus.shard_count": "4",
}
# Every user of this machine can reach the loopback. Only the socket is private.
ACCESS = f"""\
local all geotweets_owner reject
local all all trust
host all all {HOST}/32 scram-sha-256
"""


def includes_citus(bin_dir: Path) -> bool:
    return any(any((bin_dir.parent / lib).glob("citus.*")) for lib in ("lib", "lib/postgresql"))


def find_citus() -> Path | None:
    """The programs of a Postgres with Citus: on the PATH, or where Debian or Red Hat put them."""
    on_path = [Path(found).resolve().parent for found in [shutil.which("postgres")] if found]
    packaged = [*Path("/usr/lib/postgresql").glob("*/bin"), *Path("/usr").glob("pgsql-*/bin")]
    return next(filter(includes_citus, on_path + sorted(packaged, reverse=True)), None)


class LoopbackCluster:
    def __init__(
        self,
        home: Path,
        bin_dir: Path,
        settings: Mapping[str, str] | None = None,
        access: str = ACCESS,
        os_user: str | None = None,
    ) -> None:
        self._home = home
        self._bin_dir = bin_dir
        self._settings = SETTINGS | dict(settings or {})
        self._access = access
        self._os_user = os_user
        self._password = secrets.token_hex()
        self.nodes: list[Server] = []

    @property
    def coordinator(self) -> Server:
        return self.nodes[0]

    @property
    def workers(self) -> list[Server]:
        return self.nodes[1:]

    @contextmanager
    def running(self, workers: int = 2) -> Iterator["LoopbackCluster"]:
        with ExitStack() as cleanup:
            for _ in range(1 + workers):
                cleanup.enter_context(self.another_node())
            yield self

    @contextmanager
    def another_node(self) -> Iterator[Server]:
        name = f"worker{len(self.nodes)}" if self.nodes else "coordinator"
        node = Server(self._home / name, self._bin_dir, _free_port())
        node.create(self._settings, self._os_user)
        (node.data_dir / "pg_hba.conf").write_text(self._access)
        node.start()
        self.nodes.append(node)
        try:
            _execute(node, "postgres", "ALTER ROLE postgres PASSWORD %s", self._password)
            yield node
        finally:
            self.nodes.remove(node)
            node.stop("immediate")

    def join(self, database: str) -> None:
        """Make one cluster of the databases of this name, which every node must have."""
        for node in self.nodes:
            self.add_citus(node, database)
        register = "SELECT citus_set_coordinator_host(%s, %s)"
        _execute(self.coordinator, database, register, HOST, self.coordinator.port)
        for node in self.workers:
            _execute(self.coordinator, database, "SELECT citus_add_node(%s, %s)", HOST, node.port)

    def add_citus(self, node: Server, database: str) -> None:
        _execute(node, database, "CREATE EXTENSION citus")
        password = f"password={self._password}"
        _execute(
            node, database, "INSERT INTO pg_dist_authinfo VALUES (0, 'postgres', %s)", password
        )


def _execute(node: Server, database: str, statement: str, *params: object) -> None:
    with closing(psycopg2.connect(node.dsn(database))) as connection:
        connection.autocommit = True
        connection.cursor().execute(statement, params or None)


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])
