"""A real PgBouncer in front of an archive, on a socket in a throw-away folder."""

import os
import socket
import subprocess
from contextlib import contextmanager

from psycopg2.extensions import make_dsn

from .archive import wait_until
from .servers import give_to_server, reachable_folder, require_program


@contextmanager
def pgbouncer(archive, mode="transaction", size=1, round_robin=False, aliases=None):
    """Yields the DSN of a superuser. With one connection, each client gets what the last left."""
    program = require_program("pgbouncer")
    server = f"host={archive.server.socket_dir} port={archive.server.port} user=postgres"
    names = {archive.name: archive.name, "postgres": "postgres"} | (aliases or {})
    databases = "\n".join(f"{alias} = {server} dbname={name}" for alias, name in names.items())
    with reachable_folder() as folder:
        give_to_server(archive.server, folder)
        (folder / "pgbouncer.ini").write_text(f"""\
[databases]
{databases}

[pgbouncer]
unix_socket_dir = {folder}
listen_port = 6432
auth_type = any
pool_mode = {mode}
default_pool_size = {size}
server_round_robin = {round_robin:d}
""")
        command = [program, "--quiet", folder / "pgbouncer.ini"]
        if archive.server.home.stat().st_uid == 0:  # It refuses to run as root.
            command = ["unshare", "--user", "--map-user=65534", "--map-group=65534", *command]
        owner = folder.stat().st_uid
        with subprocess.Popen(command, user=owner if owner != os.geteuid() else None) as process:
            try:
                wait_until(lambda: process.poll() is not None or _listens(folder))
                yield make_dsn(host=str(folder), port=6432, dbname=archive.name, user="postgres")
            finally:
                process.terminate()


def _listens(folder):
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(folder / ".s.PGSQL.6432")) == 0
