"""Retires the routines that a release no longer has, or has in another form."""

import re

from psycopg2.errors import DependentObjectsStillExist

from ..database import Database, Row
from ..errors import GeotweetsError

_OURS = """
    SELECT oid, proname AS name, oid::regprocedure::text AS signature, pronargdefaults AS defaults,
        concat_ws(
            ' ', prokind, proname,
            pg_get_function_identity_arguments(oid), pg_get_function_result(oid)
        ) AS form
    FROM pg_proc
    WHERE pronamespace = to_regnamespace(quote_ident(current_schema()))
        AND proowner = 'geotweets_owner'::regrole
"""
_GRANTS = """
    SELECT format(
        'GRANT EXECUTE ON ROUTINE %%s TO %%s %%s',
        %s, grantee::regrole, CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END
    )
    FROM pg_proc, aclexplode(proacl)
    WHERE oid = %s AND grantee NOT IN (0, proowner)
        AND (%s OR grantee NOT IN ('geotweets_operator'::regrole, 'geotweets_reader'::regrole))
"""
_TRIGGERS = """
    SELECT format('DROP TRIGGER %%I ON %%s', tgname, tgrelid::regclass)
    FROM pg_trigger JOIN pg_class ON pg_class.oid = tgrelid
    WHERE tgfoid = ANY (%s::oid[]) AND tgparentid = 0 AND relowner = 'geotweets_owner'::regrole
"""
# Release 0.2.0 kept a function that a site used under such a name, and had it call its successor.
_FORWARDER = re.compile(r"_(\w+)_old_\d+")


def present(db: Database) -> list[Row]:
    return db.rows(_OURS)


def outdated(earlier: list[Row], wanted: list[Row]) -> list[Row]:
    """Those that CREATE OR REPLACE cannot turn into a wanted one. It can only add defaults."""
    defaults = {routine["form"]: routine["defaults"] for routine in wanted}
    return [old for old in earlier if defaults.get(old["form"], -1) < old["defaults"]]


def move_aside(db: Database, routines: list[Row]) -> None:
    """Free their names. Dropping must wait until whatever uses them has been replaced."""
    db.execute_all(
        f"ALTER ROUTINE {routine['signature']} RENAME TO {_name_aside(routine)}"
        for routine in routines
    )


def unmask_forwarders(db: Database, routines: list[Row]) -> None:
    """Give each its public name, which the definitions of its views then show."""
    public_names = {
        routine["oid"]: match[1]
        for routine in routines
        if (match := _FORWARDER.fullmatch(routine["name"]))
    }
    move_aside(db, [each for each in routines if each["name"] in public_names.values()])
    db.execute_all(
        f"ALTER ROUTINE {routine['signature']} RENAME TO {public_names[routine['oid']]}"
        for routine in routines
        if routine["oid"] in public_names
    )


def clear_leftovers(db: Database, routines: list[Row]) -> None:
    """CREATE OR REPLACE would keep a comment, and our roles' right to call a private routine."""
    db.execute_all(f"COMMENT ON ROUTINE {routine['signature']} IS NULL" for routine in routines)
    db.execute_all(
        f"REVOKE ALL ON ROUTINE {routine['signature']} FROM geotweets_operator, geotweets_reader"
        for routine in routines
        if routine["name"].startswith("_")
    )


def pass_on_grants(db: Database, retired: list[Row], successors: list[Row]) -> None:
    for new in successors:
        for old in retired:
            if old["name"].lstrip("_") == new["name"].lstrip("_"):
                # For a private routine, its file alone says what our own roles may do.
                stays_public = old["name"] == new["name"] and not new["name"].startswith("_")
                db.execute_all(db.column(_GRANTS, new["signature"], old["oid"], stays_public))


def close_to_public(db: Database) -> None:
    signatures = ", ".join(routine["signature"] for routine in present(db))
    db.execute(f"REVOKE ALL ON ROUTINE {signatures} FROM PUBLIC")


def drop(db: Database, routines: list[Row]) -> None:
    """Drop routines that were moved aside, or name all that still needs them."""
    if not routines:
        return
    oids = [routine["oid"] for routine in routines]
    db.execute_all(db.column(_TRIGGERS, oids))
    signatures = [each["signature"] for each in present(db) if each["oid"] in oids]
    try:
        # At once, as they may depend on each other. CASCADE would take a site's objects too.
        db.execute(f"DROP ROUTINE {', '.join(signatures)}")
    except DependentObjectsStillExist as error:
        dependents = error.diag.message_detail or ""
        for routine in routines:
            dependents = dependents.replace(_name_aside(routine), routine["name"])
        heading = "Nothing was changed, as these use routines that change or go:"
        raise GeotweetsError(
            "\n  ".join([heading, *dependents.splitlines()]),
            "Save their definitions (in psql, \\d+ NAME or \\sf NAME), drop them, install again, "
            "and create them anew. Any in pg_temp end with their connection.",
        ) from None


def _name_aside(routine: Row) -> str:
    return f"_earlier_{routine['oid']}_"
