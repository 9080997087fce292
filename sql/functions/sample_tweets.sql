CREATE OR REPLACE FUNCTION sample_tweets(p_pages integer DEFAULT 5000)
RETURNS SETOF final_db
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET jit = off
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_pages numeric := _bytes_of(VARIADIC array_agg(partition)) / current_setting('block_size')::integer
        FROM _partitions();
BEGIN
    RETURN QUERY
    SELECT * FROM final_db TABLESAMPLE SYSTEM (least(100, 100.0 * p_pages / greatest(v_pages, 1))) REPEATABLE (0);
END
$$;

COMMENT ON FUNCTION sample_tweets IS
'The rows of about this many random pages of final_db, some 18 a page, however large it is.';
GRANT EXECUTE ON FUNCTION sample_tweets TO geotweets_reader;
