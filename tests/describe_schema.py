"""Writes docs/schema.sql from a fresh install on a throw-away server. Part of `make format`."""

import textwrap
from pathlib import Path

from geotweets.database import Database
from geotweets.installer import InstallOptions, install
from support.servers import reachable_folder, throwaway_server

PAGE = Path(__file__).parent.parent / "docs/schema.sql"
HEADING = """\
-- The tables of geotweets, as the migrations leave them. `make format` writes this file.
-- A name that starts with an underscore is private, and may change in any release.
"""

TABLES = """
    SELECT oid, relname AS name, obj_description(oid, 'pg_class') AS purpose,
        CASE relpersistence WHEN 'u' THEN 'UNLOGGED TABLE' ELSE 'TABLE' END AS kind,
        coalesce(' PARTITION BY ' || pg_get_partkeydef(oid), '') AS partitioning
    FROM pg_class
    WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'p')
        AND NOT relispartition
    ORDER BY relname ^@ '_', relname
"""
PARTS = """
    SELECT concat(
        quote_ident(attname), ' ', format_type(atttypid, atttypmod),
        CASE WHEN attnotnull THEN ' NOT NULL' END,
        CASE WHEN attidentity <> '' THEN ' GENERATED ALWAYS AS IDENTITY' END,
        CASE attgenerated
            WHEN 's' THEN format(' GENERATED ALWAYS AS (%%s) STORED', formula)
            ELSE ' DEFAULT ' || formula
        END
    ), col_description(attrelid, attnum), attnum
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum),
        pg_get_expr(adbin, adrelid, TRUE) AS formula
    WHERE attrelid = %s AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT pg_get_constraintdef(oid, TRUE), NULL, NULL FROM pg_constraint
    WHERE conrelid = %s AND contype <> 'n'
    ORDER BY 3, 1
"""
INDEXES = """
    SELECT regexp_replace(pg_get_indexdef(indexrelid, 0, TRUE), ' \\w+ ON ', ' ON ') COLLATE "C"
    FROM pg_index
    WHERE indrelid = %s AND NOT indisprimary
        AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype = 'u')
    ORDER BY 1
"""
TYPES = """
    SELECT format('CREATE TYPE %s AS %s;', typname, coalesce(
        (
            SELECT 'ENUM (' || string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder)
            FROM pg_enum WHERE enumtypid = t.oid
        ),
        (
            SELECT '(' || string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
            FROM pg_attribute WHERE attrelid = typrelid AND NOT attisdropped
        )
    ) || ')')
    FROM pg_type AS t LEFT JOIN pg_class AS c ON c.oid = typrelid
    WHERE typnamespace = current_schema()::regnamespace AND (typtype = 'e' OR relkind = 'c')
    ORDER BY typname
"""


def remark(text, indent=""):
    lines = textwrap.wrap(text or "", 116 - len(indent))
    return "".join(f"{indent}-- {line}\n" for line in lines)


def table_text(db, table):
    assert table["purpose"], f"{table['name']} needs a COMMENT that gives its purpose"
    parts = db.execute(PARTS, table["oid"], table["oid"])
    return "".join(
        [
            remark(table["purpose"]),
            "CREATE {kind} {name} (\n".format(**table),
            ",\n".join(f"{remark(about, '    ')}    {part}" for part, about, _ in parts),
            f"\n){table['partitioning']};\n",
            *(f"{index};\n" for index in db.column(INDEXES, table["oid"])),
        ]
    )


def page_text(db):
    types = "".join(f"{each}\n" for each in db.column(TYPES))
    text = "\n".join([HEADING, types, *(table_text(db, each) for each in db.rows(TABLES))])
    for long, short in {
        "timestamp without time zone": "timestamp",
        "timestamp with time zone": "timestamptz",
        "character varying": "varchar",
        " USING btree": "",
    }.items():
        text = text.replace(long, short)
    return text


if __name__ == "__main__":
    with throwaway_server() as server, reachable_folder() as folder, Database(server.dsn()) as db:
        for feed in ("cga", "sbg"):
            (folder / "data" / feed).mkdir(parents=True)
        install(db, InstallOptions(folder / "data", folder / "output"))
        PAGE.write_text(page_text(db), encoding="utf-8")
