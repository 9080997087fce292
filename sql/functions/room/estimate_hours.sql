CREATE OR REPLACE FUNCTION _estimate_hours(p_hours timestamp[])
RETURNS TABLE (
    hour timestamp, db_bytes bigint, export_bytes bigint, db_growth bigint, export_growth bigint, seconds float8
)
LANGUAGE sql
SET search_path FROM CURRENT
SET jit = off
SET work_mem = '64MB'
SET enable_nestloop = off  -- The planner takes any array for a short one.
AS $$
    WITH rates AS MATERIALIZED (SELECT * FROM _load_rates()),
    listed AS (
        SELECT hour, sum(_text_bytes(path, size)) AS bytes, count(*) AS files
        FROM pg_temp._listing WHERE hour IN (SELECT unnest(p_hours))
        GROUP BY hour
    ),
    logged AS (
        SELECT
            hour,
            sum(_text_bytes(path, size)) AS bytes,
            bool_or(file_id IN (SELECT file_id FROM _refills)) AS lacks_rows
        FROM _files JOIN _hours USING (hour)
        WHERE hour IN (SELECT unnest(p_hours)) AND max_rows IS NULL
        GROUP BY hour
    )
    SELECT
        hour,
        (tweets * row_bytes)::bigint,
        (tweets * rates.export_bytes)::bigint,
        (CASE WHEN lacks_rows THEN tweets ELSE new_tweets END * row_bytes)::bigint,
        (CASE WHEN owed.hour IS NULL THEN new_tweets ELSE tweets END * rates.export_bytes)::bigint,
        (listed.bytes + 500000) * seconds_a_byte
    FROM listed
    LEFT JOIN logged USING (hour)
    LEFT JOIN _owed_exports AS owed USING (hour)
    CROSS JOIN rates
    CROSS JOIN least(listed.bytes * tweets_a_byte, files * (SELECT max_rows FROM settings)) AS tweets
    CROSS JOIN greatest(tweets - coalesce(logged.bytes, 0) * tweets_a_byte, 0) AS new_tweets;
$$;

COMMENT ON FUNCTION _estimate_hours IS
'What merging each of these listed hours writes, how much of that is growth, and how long it takes.';
