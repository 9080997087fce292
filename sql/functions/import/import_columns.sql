CREATE OR REPLACE FUNCTION _import_columns(p_source regclass)
RETURNS text
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_columns text;
    v_lacking text;
BEGIN
    IF (SELECT relnamespace FROM pg_class WHERE oid = p_source) = quote_ident(current_schema())::regnamespace THEN
        RAISE '% is part of this archive', p_source
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Name the old table with its schema.';
    END IF;

    SELECT
        string_agg(quote_ident(theirs.attname) || ' AS ' || quote_ident(ours.attname), ', ' ORDER BY ours.attnum),
        string_agg(ours.attname, ', ') FILTER (WHERE theirs.attname IS NULL)
    INTO v_columns, v_lacking
    FROM pg_attribute AS ours
    LEFT JOIN pg_attribute AS theirs ON theirs.attrelid = p_source AND lower(theirs.attname) = ours.attname
    WHERE ours.attrelid = 'final_db'::regclass AND ours.attnum > 0 AND NOT ours.attisdropped;
    IF v_lacking IS NOT NULL THEN
        RAISE '% lacks these columns of final_db: %', p_source, v_lacking USING ERRCODE = 'undefined_column';
    END IF;
    RETURN v_columns;
END
$$;

COMMENT ON FUNCTION _import_columns IS
'The select list that gives an old table''s columns final_db''s names and order.';
