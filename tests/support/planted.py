"""What the owner of a database can put in a superuser's way, without being one."""

# Each stands in for one of Postgres's own, and only raises a sequence, which no rollback undoes.
_PLANT = """
    DO $$
    DECLARE
        v_form text;
        v_types text;
        v_operator text;
    BEGIN
        FOREACH v_form IN ARRAY ARRAY[
            'to_regrole(name) RETURNS regrole', 'format(text, name) RETURNS text',
            'hashtextextended(text, int) RETURNS bigint', 'current_setting(text) RETURNS text',
            'unnest(name[]) RETURNS name', 'pg_backend_pid() RETURNS int',
            'same(name, name) RETURNS boolean', 'same(text, text) RETURNS boolean',
            'same(oid, regrole) RETURNS boolean'
        ] LOOP
            EXECUTE pg_catalog.format(
                'CREATE FUNCTION {schema}.%s LANGUAGE plpgsql AS %L', v_form,
                'BEGIN PERFORM pg_catalog.nextval(''{schema}.calls''); RETURN NULL; END'
            );
        END LOOP;
        FOREACH v_types IN ARRAY ARRAY[
            'name, RIGHTARG = name', 'text, RIGHTARG = text', 'oid, RIGHTARG = regrole'
        ] LOOP
            FOREACH v_operator IN ARRAY ARRAY['=', '<>'] LOOP
                EXECUTE pg_catalog.format(
                    'CREATE OPERATOR {schema}.%s (FUNCTION = {schema}.same, LEFTARG = %s)',
                    v_operator, v_types
                );
            END LOOP;
        END LOOP;
    END $$
"""


def planting(schema, owner):
    return f"""
        SET ROLE {owner};
        CREATE SCHEMA {schema};
        CREATE SEQUENCE {schema}.calls;
        {_PLANT.format(schema=schema)};
        RESET ROLE
    """


def has_run(schema):
    return f"SELECT is_called FROM {schema}.calls"
