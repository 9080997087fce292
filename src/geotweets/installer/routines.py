"""Retires the routines that a release no longer has, or has in another form."""

import re

from psycopg2.errors import DependentObjectsStillExist, InvalidFunctionDefinition, UndefinedFunction

from ..database import Database, Row
from ..errors import GeotweetsError

_OURS = """
    SELECT oid, proname AS name, oid::regprocedure::text AS signature, xmin::text AS written_by
    FROM pg_proc
    WHERE pronamespace = to_regnamespace(quote_ident(current_schema()))
        AND proowner = 'geotweets_owner'::regrole
"""
# A routine that changed its name has its file to say what our own roles may do.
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
# A site's views and indexes hold a function by its oid, so a form that they use lives on.
_FORWARD = """
    SELECT format(
        'CREATE OR REPLACE FUNCTION %%I(%%s) RETURNS %%s LANGUAGE sql %%s PARALLEL %%s AS %%L',
        proname, pg_get_function_arguments(oid), pg_get_function_result(oid),
        CASE provolatile WHEN 'i' THEN 'IMMUTABLE' WHEN 's' THEN 'STABLE' END,
        CASE proparallel WHEN 's' THEN 'SAFE' ELSE 'UNSAFE' END,
        format(
            'SELECT %%s %%I.%%I(%%s)', CASE WHEN proretset THEN '* FROM' END, current_schema(), %s,
            (SELECT string_agg('$' || n, ', ') FROM generate_series(1, pronargs) AS n)
        )
    )
    FROM pg_proc WHERE oid = %s
"""
_IN_USE = """
    SELECT DISTINCT refobjid FROM pg_depend
    WHERE refclassid = 'pg_proc'::regclass AND refobjid = ANY (%s::oid[])
        AND NOT (classid = 'pg_proc'::regclass AND objid = ANY (%s::oid[]))
"""
_STAND_IN = re.compile(r"_(\w+)_old_\d+")
_ASIDE = re.compile(r"_old_\d+(?=\()")


class EarlierRoutines:
    """Our routines as they were before the files were applied."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._before = self._present()

    def move_aside(self, file_stem: str) -> None:
        """Free a name. Dropping must wait until the views that use it have been replaced."""
        for oid, routine in self._present().items():
            if routine["name"].lstrip("_") == file_stem:
                self._db.execute(
                    f"ALTER ROUTINE {routine['signature']} RENAME TO {routine['name']}_old_{oid}"
                )

    def retire_the_rest(self) -> None:
        """Drop those that no file has written, once their successors have their grants."""
        present = self._present()
        retired = {
            oid: old
            for oid, old in self._before.items()
            if oid in present
            and (
                present[oid]["written_by"] == old["written_by"]
                or present[oid]["name"] != old["name"]
            )
        }
        for new in (routine for oid, routine in present.items() if oid not in self._before):
            for old in retired.values():
                if old["name"].lstrip("_") == new["name"].lstrip("_"):
                    self._pass_on_grants(old, new)
        for oid in self._db.column(_IN_USE, list(retired), list(retired)):
            if self._forward(present[oid], retired[oid]["name"]):
                del retired[oid]
        if retired:
            self._drop([present[oid] for oid in retired])
        for routine in self._present().values():
            self._db.execute(f"REVOKE ALL ON ROUTINE {routine['signature']} FROM PUBLIC")

    def _present(self) -> dict[int, Row]:
        return {routine["oid"]: routine for routine in self._db.rows(_OURS)}

    def _pass_on_grants(self, old: Row, new: Row) -> None:
        same_name = old["name"] == new["name"]
        for grant in self._db.column(_GRANTS, new["signature"], old["oid"], same_name):
            self._db.execute(grant)

    def _forward(self, routine: Row, name: str) -> bool:
        """Make a public function call its successor. False if there is none that fits."""
        stand_in = _STAND_IN.fullmatch(name)
        successor = stand_in[1] if stand_in else name
        if successor.startswith("_"):
            return False
        try:
            with self._db.savepoint():
                self._db.execute("SET LOCAL check_function_bodies = on")
                if not stand_in:
                    new_name = f"_{name}_old_{routine['oid']}"
                    self._db.execute(f"ALTER ROUTINE {routine['signature']} RENAME TO {new_name}")
                self._db.execute(self._db.value(_FORWARD, successor, routine["oid"]))
        except (InvalidFunctionDefinition, UndefinedFunction):
            return False
        return True

    def _drop(self, routines: list[Row]) -> None:
        for statement in self._db.column(_TRIGGERS, [routine["oid"] for routine in routines]):
            self._db.execute(statement)
        try:
            # At once, as they may depend on each other. CASCADE would take a site's views too.
            self._db.execute(f"DROP ROUTINE {', '.join(each['signature'] for each in routines)}")
        except DependentObjectsStillExist as error:
            dependents = _ASIDE.sub("", error.diag.message_detail or "").splitlines()
            raise GeotweetsError(
                "\n  ".join(
                    ["Nothing was changed, as these use routines that change or go:", *dependents]
                ),
                "Save their definitions (in psql, \\sv NAME shows a view's), drop them, install "
                "again, and create them anew. Any in pg_temp end with their connection.",
            ) from None
