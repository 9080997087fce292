CREATE OR REPLACE FUNCTION _erase_tweets(p_ids bigint[])
RETURNS bigint
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_month record;
    v_table text;
    v_dates bigint[];
    v_removed bigint := 0;
BEGIN
    PERFORM _lock_buckets(ARRAY(SELECT DISTINCT _id_bucket(unnest(p_ids))));
    PERFORM _erase_provenance(p_ids);
    DELETE FROM _displaced_imports WHERE message_id = ANY (p_ids);

    FOR v_month IN
        SELECT date_trunc('month', id_time(id)) AS month, min(id) AS lowest, max(id) AS highest, array_agg(id) AS ids
        FROM unnest(p_ids) AS id
        GROUP BY 1
        ORDER BY 1
    LOOP
        FOREACH v_table IN ARRAY ARRAY['final_db'] || ARRAY(
            -- A partition that was detached would bring them back when it is attached again.
            SELECT name::text FROM _partition_name(v_month.month) AS name
            WHERE NOT _open_partition(v_month.month) AND to_regclass(name) IS NOT NULL
        ) LOOP
            EXECUTE format(
                'WITH gone AS (DELETE FROM %I WHERE message_id BETWEEN $1 AND $2 AND message_id = ANY ($3) '
                'RETURNING tweet_date) SELECT coalesce(array_agg(tweet_date), ''{}'') FROM gone', v_table
            )
            INTO v_dates USING v_month.lowest, v_month.highest, v_month.ids;
            v_removed := v_removed + cardinality(v_dates);

            INSERT INTO _stale_hours (hour)
            SELECT DISTINCT date_trunc('hour', epoch_time(tweet_date))
            FROM unnest(v_dates) AS tweet_date
            WHERE tweet_date IS NOT NULL AND (SELECT track_changes FROM settings);
        END LOOP;
    END LOOP;
    PERFORM _note_retired_for_metrics(ARRAY(SELECT DISTINCT _id_bucket(unnest(p_ids))));
    RETURN v_removed;
END
$$;

COMMENT ON FUNCTION _erase_tweets IS
'Takes tweets out of the database, and queues the exports and metrics that have them. Gives the rows removed.';
