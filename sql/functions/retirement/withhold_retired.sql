CREATE OR REPLACE FUNCTION _withhold_retired(p_buckets bigint[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_retired record;
BEGIN
    PERFORM _lock_table('final_db', 'ROW EXCLUSIVE');  -- Until the commit, no month is retired or reopened.
    FOR v_retired IN
        SELECT month, lowest, highest
        FROM _retired_months, _month_ids(month)
        WHERE EXISTS (SELECT FROM unnest(p_buckets) AS b WHERE b BETWEEN _id_bucket(lowest) AND _id_bucket(highest))
    LOOP
        INSERT INTO _retired_buckets SELECT * FROM _staged_buckets(v_retired.month) ON CONFLICT DO NOTHING;
        PERFORM _note_retired_for_metrics(p_buckets);

        DELETE FROM pg_temp._staged_tweets WHERE message_id BETWEEN v_retired.lowest AND v_retired.highest;
        DELETE FROM pg_temp._rivals WHERE message_id BETWEEN v_retired.lowest AND v_retired.highest;
    END LOOP;
END
$$;

COMMENT ON FUNCTION _withhold_retired IS
'Where retirement meets an hour: keeps the tweets of retired months from final_db. Logs and export still get them.';
