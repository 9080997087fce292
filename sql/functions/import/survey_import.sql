CREATE OR REPLACE FUNCTION _survey_import(p_call bigint, p_source regclass, p_after bigint, p_note_places boolean)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET enable_sort = off
SET enable_hashagg = on
AS $$
DECLARE
    v_rows text := format(
        '(SELECT %s, %s AS row_place FROM %s) AS old',
        _import_columns(p_source), CASE WHEN p_note_places THEN 'ctid' ELSE 'NULL::tid' END, p_source
    );
    v_date_is_fit text := CASE
        WHEN (SELECT atttypid FROM pg_attribute WHERE attrelid = p_source AND lower(attname) = 'tweet_date')
            = 'bigint'::regtype THEN 'tweet_date BETWEEN 1000000000000 AND 9999999999999'
        ELSE 'tweet_date::text ~ ''^[1-9][0-9]{12}([.]0*)?$'''
    END;
BEGIN
    IF p_note_places THEN
        -- A sort spills to disk. Arrays that grow in a hash table would not.
        SET LOCAL enable_sort = on;
        SET LOCAL enable_hashagg = off;
    END IF;
    -- A piece is what one lock of _lock_buckets covers, so that neighbouring tasks do not wait for each other.
    EXECUTE format(
        'INSERT INTO _import_pieces SELECT $1, min(id), max(id), count(*), %s FROM ('
        'SELECT message_id::bigint AS id, row_place FROM %s WHERE ($2 = 0 OR message_id > $2) '
        'AND (message_id > 0 AND %s OR _refuse_old_row($3, message_id::bigint, tweet_date::text))'
        ') AS fit GROUP BY _id_bucket(id) >> 4',
        CASE WHEN p_note_places THEN 'array_agg(row_place)' ELSE 'NULL' END, v_rows, v_date_is_fit
    ) USING p_call, p_after, p_source::text;
END
$$;

COMMENT ON FUNCTION _survey_import IS 'Reads an old table once, to check every row and to fill _import_pieces.';
