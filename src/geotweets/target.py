"""Which server and schema a command or a notebook works on."""

import os
import sys
from pathlib import Path

import psycopg2
from psycopg2.extensions import make_dsn, parse_dsn

from .database import Database, check_schema_name
from .errors import GeotweetsError
from .hints import command_for
from .installer import scripts
from .site_config import SiteConfig, read_site_config

_NAME_A_SERVER = ["PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE"]


class Target:
    """What the user has named, and the connections that were opened to it."""

    def __init__(
        self, dsn: str | None, schema: str, config_file: Path | None, lift_time_limits: bool = False
    ) -> None:
        check_schema_name(schema)
        self.schema = schema
        self.site = read_site_config(config_file) if config_file else SiteConfig()
        self._named_dsn = _named_dsn(dsn, self.site)
        self._lift_time_limits = lift_time_limits
        self._connections: list[Database] = []

    @property
    def is_embedded(self) -> bool:
        return self._named_dsn is None

    def dsn(self, create_embedded: bool = False) -> str:
        """The named server's address, or else the embedded server's, which this starts."""
        return _start_embedded(create_embedded) if self._named_dsn is None else self._named_dsn

    def connect(self) -> Database:
        """Connect to the installed pipeline, until `close`."""
        db = self.connect_to_server()
        require_pipeline(db)
        return db

    def connect_to_server(self, create_embedded: bool = False) -> Database:
        """The same, whether the pipeline is installed or not."""
        dsn = self.dsn(create_embedded)
        db = Database(dsn, self.schema, lift_time_limits=self._lift_time_limits)
        self._connections.append(db)
        return db

    def name_time_limit(self, error: Exception) -> None:
        for db in self._connections:
            db.name_time_limit(error)

    def close(self) -> None:
        for db in self._connections:
            db.close()


def require_pipeline(db: Database) -> None:
    require_schema(db)
    if not db.value("SELECT to_regproc('run_day')"):
        raise GeotweetsError(
            f"Schema {db.schema} holds the data, but the pipeline is uninstalled.",
            f"To bring it back, run `{command_for(db.schema)} install`.",
        )
    if scripts.missing_migrations(db):
        raise GeotweetsError(
            f"Schema {db.schema} is older than this geotweets.",
            f"To upgrade it, a superuser runs `{command_for(db.schema)} install`.",
        )


def require_schema(db: Database) -> None:
    copies = db.installed_schemas()
    if db.schema not in copies:
        others = f" Or choose an installed copy with --schema: {', '.join(copies)}."
        raise GeotweetsError(
            f"geotweets is not installed in schema {db.schema} of database {db.name}.",
            f"Run `{command_for(db.schema)} install --data-dir DIR --output-dir DIR`."
            + (others if copies else ""),
        )
    # Postgres skips a schema that the role may not use, and would say that nothing exists.
    if db.value("SELECT current_schema()") != db.schema:
        user = db.value("SELECT quote_ident(current_user)")
        raise GeotweetsError(
            f"Role {user} may not use schema {db.schema}.",
            f"As a superuser: GRANT geotweets_operator TO {user} (or geotweets_reader, to read).",
        )


def _named_dsn(option: str | None, site: SiteConfig) -> str | None:
    for dsn in (option, site.dsn, os.environ.get("GEOTWEETS_DSN") or None):
        if dsn is not None:
            return _checked(dsn)
    return "" if any(os.environ.get(name) for name in _NAME_A_SERVER) else None


def _checked(dsn: str) -> str:
    if dsn and not any(sign in dsn for sign in "=:@"):
        return make_dsn(dbname=dsn)  # as psql reads a bare word
    try:
        parse_dsn(dsn)
    except psycopg2.ProgrammingError:
        # libpq's own message quotes the string, password and all.
        raise GeotweetsError(
            "The connection string is malformed.",
            "Write \"host=HOST dbname=NAME user=ROLE\", with 'quotes' around a value that has "
            "spaces, or postgresql://ROLE@HOST/NAME, with special characters percent-encoded.",
        ) from None
    return dsn


def _start_embedded(create: bool) -> str:
    from . import embedded

    server = embedded.server()
    if not server.exists():
        if not create:
            raise GeotweetsError(
                f"No server is named, and there is no embedded one in {server.home}.",
                "Name yours with --dsn, --config or PGHOST. Or create the embedded one: "
                "`geotweets install --data-dir DIR --output-dir DIR`.",
            )
        server.create(embedded.settings())
    server.start()
    print(f"Using the embedded Postgres in {server.home}.", file=sys.stderr)
    return server.dsn()
