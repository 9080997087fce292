CREATE OR REPLACE FUNCTION _tablespace_of(p_table regclass)
RETURNS name
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_tablespace name := (
        SELECT spcname FROM pg_class AS c JOIN pg_tablespace AS t ON t.oid = c.reltablespace WHERE c.oid = p_table
    );
BEGIN
    IF NOT has_tablespace_privilege(v_tablespace::text, 'CREATE') THEN
        RAISE '% lies in tablespace %, where the pipeline may not make anything', p_table, v_tablespace USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = format('As a superuser: GRANT CREATE ON TABLESPACE %I TO geotweets_owner.', v_tablespace);
    END IF;
    RETURN v_tablespace;
END
$$;

COMMENT ON FUNCTION _tablespace_of IS
'Where to put a table''s partitions or indexes. NULL is the database''s own tablespace. Fails if we may not.';
