"""Lets the owner reach the workers, as Citus connects to them under the name of the current role.

On the coordinator the owner stays unable to log in. On a worker it has a password that only the
coordinator knows, and no right to run programs.
"""

from psycopg2.extensions import encrypt_password
from psycopg2.sql import SQL, Identifier

from ..database import Database
from ..errors import GeotweetsError
from .distribution import has_citus

OWNER = "geotweets_owner"

_WORKERS = """
    SELECT nodename, nodeport FROM pg_dist_node
    WHERE groupid <> 0 AND isactive AND noderole = 'primary'
"""
_UNKNOWN_TO_WORKERS = """
    WITH RECURSIVE ours (role) AS (
        VALUES ('geotweets_owner'::regrole::oid), ('geotweets_reader'::regrole::oid)
        UNION
        SELECT member FROM pg_auth_members JOIN ours ON role = roleid
    )
    SELECT pg_get_userbyid(role) FROM ours
    WHERE role NOT IN (SELECT objid FROM pg_dist_object WHERE classid = 'pg_authid'::regclass)
"""
# A role serves all databases, so they must agree on its password. It follows from a random value
# that is made here, where no log sees it, and kept where only a superuser can read it: as the
# password of a role without rights. Citus would send the owner's own to each new worker.
_KEEPER = "geotweets_secret"
_MAKE_SECRET = f"""
    DO $$ BEGIN
        IF to_regrole('{_KEEPER}') IS NULL THEN
            SET LOCAL citus.enable_ddl_propagation = off;
            EXECUTE format('CREATE ROLE {_KEEPER} NOLOGIN PASSWORD %L', gen_random_uuid());
        END IF;
    END $$
"""
_PASSWORD = f"""
    SELECT encode(sha256(convert_to(rolpassword, 'UTF8')), 'hex') FROM pg_authid
    WHERE rolname = '{_KEEPER}'
"""


def require_workers(db: Database) -> None:
    if not has_citus(db):
        raise GeotweetsError(
            f"Database {db.connection.info.dbname} has no Citus, which --distribute needs.",
            "On the coordinator and every worker: install Citus, set shared_preload_libraries = "
            "'citus', restart, and run CREATE EXTENSION citus in a database of this name.",
        )
    if not db.value("SELECT citus_is_coordinator()"):
        raise GeotweetsError("This server is a Citus worker.", "Connect to the coordinator.")
    if not db.rows(_WORKERS):
        raise GeotweetsError(
            "Citus has no workers to spread final_db over.",
            "On the coordinator, run SELECT citus_set_coordinator_host('HOST', PORT), and then "
            "SELECT citus_add_node('HOST', PORT) for each worker.",
        )
    if silent := _workers(db, reached=False):
        raise GeotweetsError(
            f"The coordinator cannot reach these workers: {silent}.", "Start them, and try again."
        )


def admit_owner(db: Database) -> None:
    """This commits, since the workers must know of it before anything connects as the owner."""
    _introduce_roles(db)
    db.execute(_MAKE_SECRET)
    verifier = encrypt_password(db.value(_PASSWORD), OWNER, db.connection, "scram-sha-256")
    _on_workers(
        db,
        f"REVOKE pg_execute_server_program, pg_write_server_files FROM {OWNER}; "
        f"ALTER ROLE {OWNER} LOGIN PASSWORD '{verifier}'",
    )
    if trusting := _workers_that_trust_owner(db):
        _on_workers(db, f"ALTER ROLE {OWNER} NOLOGIN", only=trusting)
        raise GeotweetsError(
            f"These workers would let anyone in as {OWNER}, without its password: {trusting}.",
            f"Make this the first line of their pg_hba.conf, and reload: "
            f"host all {OWNER} all scram-sha-256",
        )
    db.execute(f"""
        INSERT INTO pg_dist_authinfo SELECT 0, '{OWNER}', 'password=' || ({_PASSWORD})
        ON CONFLICT (rolename, nodeid) DO UPDATE SET authinfo = excluded.authinfo
    """)
    if refusing := _workers_as_owner(db, reached=False):
        raise GeotweetsError(
            f"These workers do not let {OWNER} in: {refusing}.",
            f"Make this the first line of their pg_hba.conf, and reload: "
            f"host all {OWNER} all scram-sha-256",
        )


def _introduce_roles(db: Database) -> None:
    """Citus copies a role that is older than the cluster only once an object depends on it."""
    if roles := db.column(_UNKNOWN_TO_WORKERS):
        statements = SQL("""
            SET LOCAL citus.enable_ddl_propagation = off;
            CREATE SCHEMA geotweets_roles;
            GRANT USAGE ON SCHEMA geotweets_roles TO {};
            SET LOCAL citus.enable_ddl_propagation = on;
            CREATE TYPE geotweets_roles.dependent AS ENUM ();
            DROP SCHEMA geotweets_roles CASCADE
        """)
        db.execute(statements.format(SQL(", ").join(map(Identifier, roles))))


def _workers_that_trust_owner(db: Database) -> str | None:
    with db.transaction():
        db.execute("SAVEPOINT with_password")
        db.execute("DELETE FROM pg_dist_authinfo WHERE rolename = %s", OWNER)
        db.execute(f"SET LOCAL ROLE {OWNER}")
        trusting = _workers(db, reached=True)
        db.execute("ROLLBACK TO with_password")
    return trusting


def _workers_as_owner(db: Database, reached: bool) -> str | None:
    with db.transaction():
        db.execute(f"SET LOCAL ROLE {OWNER}")
        return _workers(db, reached)


def _workers(db: Database, reached: bool) -> str | None:
    """The names of those that the current role can reach, or cannot."""
    names: str | None = db.value(
        f"SELECT string_agg(nodename || ':' || nodeport, ', ' ORDER BY nodename, nodeport) "
        f"FROM ({_WORKERS} OFFSET 0) AS workers "
        "WHERE citus_check_connection_to_node(nodename, nodeport) = %s",
        reached,
    )
    return names


def _on_workers(db: Database, statements: str, only: str | None = None) -> None:
    """`only` has names as _workers gives them."""
    command = f"DO $$ BEGIN SET LOCAL citus.enable_ddl_propagation = off; {statements}; END $$"
    failures = f"""
        SELECT nodename, nodeport, result
        FROM (
            {_WORKERS}
            AND (nodename || ':' || nodeport = ANY (string_to_array(%s, ', '))) IS NOT FALSE
        ) AS workers,
            master_run_on_worker(ARRAY[nodename], ARRAY[nodeport], ARRAY[%s], FALSE)
        WHERE NOT success
    """
    for worker in db.rows(failures, only, command):
        raise GeotweetsError(
            "Worker {nodename}:{nodeport} failed: {result}".format(**worker),
            "Mend it, and try again.",
        )
