CREATE OR REPLACE FUNCTION _start_import(p_source regclass, OUT name text, OUT query text, OUT resume_after bigint)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_columns text;
    v_lacking text;
    v_odd_id text;
    v_odd_date text;
BEGIN
    name := p_source::text;
    IF (SELECT relnamespace FROM pg_class WHERE oid = p_source) = quote_ident(current_schema())::regnamespace THEN
        RAISE '% is part of this archive', name
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Name the old table with its schema.';
    END IF;

    SELECT
        string_agg(quote_ident(theirs.attname), ', ' ORDER BY ours.attnum),
        string_agg(ours.attname, ', ') FILTER (WHERE theirs.attname IS NULL)
    INTO v_columns, v_lacking
    FROM pg_attribute AS ours
    LEFT JOIN pg_attribute AS theirs ON theirs.attrelid = p_source AND lower(theirs.attname) = ours.attname
    WHERE ours.attrelid = 'final_db'::regclass AND ours.attnum > 0;
    IF v_lacking IS NOT NULL THEN
        RAISE '% lacks these columns of final_db: %', name, v_lacking USING ERRCODE = 'undefined_column';
    END IF;

    resume_after := (SELECT i.resume_after FROM _imports AS i WHERE i.source = name);
    IF resume_after IS NULL THEN
        EXECUTE format(
            'SELECT coalesce(message_id::text, ''NULL''), CASE WHEN message_id > 0 THEN tweet_date END FROM %s '
            'WHERE (message_id > 0) IS NOT TRUE OR tweet_date::text !~ ''^[1-9][0-9]{12}([.]0*)?$'' LIMIT 1',
            p_source
        ) INTO v_odd_id, v_odd_date;
        IF v_odd_date IS NOT NULL THEN
            RAISE 'tweet_date in % is not in epoch milliseconds: tweet % has %', name, v_odd_id, v_odd_date
                USING ERRCODE = 'invalid_parameter_value', HINT = 'Correct it, or import a view that does.';
        ELSIF v_odd_id IS NOT NULL THEN
            RAISE '% has a row whose message_id is %', name, v_odd_id
                USING ERRCODE = 'invalid_parameter_value', HINT = 'Ids must be positive.';
        END IF;
    END IF;

    -- With ties, a repeated id cannot hide at the edge of a batch.
    query := format(
        'SELECT array_agg(ROW(%1$s)::%2$I.final_db), max(message_id) FROM ('
        'SELECT %1$s FROM %3$s WHERE message_id > $1 ORDER BY message_id FETCH FIRST ($2) ROWS WITH TIES) AS batch',
        v_columns, current_schema(), p_source
    );
END
$$;

COMMENT ON FUNCTION _start_import IS 'A step of import_table: checks the old table, and says how to read on.';
