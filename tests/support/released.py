"""Archives as earlier releases stored them. tests/upgrade/store_archive.py makes them."""

import os
import tarfile

from geotweets.database import Database
from geotweets.installer import scripts

from .archive import CHECKOUT
from .servers import give_to_server

STORED = CHECKOUT / "tests/upgrade/archives"
SITE_ROLE = "analyst"


def restore(uninstalled, name):
    """Fill an empty database and its folders. Nothing loads there until `install` has run."""
    with tarfile.open(STORED / f"{name}.tar.gz") as packed:
        for member in packed:
            path = uninstalled.folder / member.name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(packed.extractfile(member).read())
            os.utime(path, ns=(0, int(member.pax_headers["GEOTWEETS.mtime_ns"])))
            give_to_server(uninstalled.server, path)

    with Database(uninstalled.dsn) as db:
        db.execute("SET citus.enable_ddl_propagation = off")  # One server ignores it.
        scripts.create_roles(db)
        if not db.value("SELECT to_regrole(%s)", SITE_ROLE):
            db.execute(f"CREATE ROLE {SITE_ROLE}")
        db.execute((uninstalled.folder / "dump.sql").read_text(encoding="utf-8"))
        db.execute(
            f'ALTER DATABASE {uninstalled.name} SET search_path = "$user", public, geotweets'
        )
    folders = str(uninstalled.data), str(uninstalled.output)
    uninstalled.disconnect()
    uninstalled.call("UPDATE settings SET data_dir = %s, output_dir = %s", *folders)
    return uninstalled
