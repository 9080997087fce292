CREATE OR REPLACE FUNCTION _read_retired_winners(p_call bigint, p_hour timestamp, p_buckets bigint[])
RETURNS final_db[]
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_retired int8multirange := (
        SELECT range_agg(int8range(lowest, highest, '[]')) FROM _retired_months, _month_ids(month)
    );
    v_won bigint[];
    v_tweets final_db[];
BEGIN
    CALL merge_hour(p_hour, p_call);
    v_won := ARRAY(
        SELECT id
        FROM (
            SELECT DISTINCT ON (id) id, hour
            FROM (
                SELECT unnest(ids) AS id, hour, _precedence(feed, hour, path) AS precedence
                FROM _file_ids JOIN _files USING (file_id)
                WHERE bucket = ANY (p_buckets)
            ) AS copies
            ORDER BY id, precedence
        ) AS winners
        WHERE hour = p_hour AND id <@ v_retired
    );
    v_tweets := ARRAY(SELECT ROW(m.*)::final_db FROM pg_temp.merged_table AS m WHERE message_id = ANY (v_won));
    RAISE SQLSTATE 'GT099';  -- Rolling back frees any locks.
EXCEPTION
    WHEN SQLSTATE 'GT099' THEN
        RETURN CASE WHEN cardinality(v_tweets) = cardinality(v_won) THEN v_tweets END;
    WHEN SQLSTATE 'GT002' OR SQLSTATE 'GT004' THEN
        RETURN NULL;
END
$$;

COMMENT ON FUNCTION _read_retired_winners IS
'The retired tweets in these buckets that final_db would have from this hour. NULL if its files lack any.';
