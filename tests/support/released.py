"""Archives as earlier releases stored them. tests/upgrade/store_archive.py makes them."""

import os
import tarfile

from geotweets.database import Database
from geotweets.installer import scripts

from .archive import CHECKOUT
from .servers import give_to_server

STORED = CHECKOUT / "tests/upgrade/archives"
SITE_ROLE = "analyst"
# What the schema has, and what our roles may do with it.
_DEFINITIONS = f"""
    WITH objects (definition, acl) AS (
        SELECT concat(pg_get_functiondef(oid), obj_description(oid)), proacl FROM pg_proc
        WHERE pronamespace = 'geotweets'::regnamespace
        UNION ALL
        SELECT relname || pg_get_viewdef(oid), NULL FROM pg_class
        WHERE relnamespace = 'geotweets'::regnamespace AND relkind = 'v'
        UNION ALL
        SELECT concat_ws(' ', relname, attnum, attname, atttypid::regtype, attnotnull),
            relacl || attacl
        FROM pg_class JOIN pg_attribute ON attrelid = oid
        WHERE relnamespace = 'geotweets'::regnamespace AND relkind IN ('r', 'p', 'v')
            AND NOT relispartition AND attnum > 0
        UNION ALL
        SELECT pg_get_triggerdef(oid), NULL FROM pg_trigger
        WHERE NOT tgisinternal AND tgparentid = 0
    )
    SELECT definition, ARRAY(
        SELECT item::text FROM unnest(acl) AS item WHERE item::text !~ '^{SITE_ROLE}=' ORDER BY 1
    )::text
    FROM objects
"""


def definitions(archive):
    return set(archive.rows(_DEFINITIONS))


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
