-- What pending hours will cost in disk and time, going by the hours that were loaded last.

-- What merging each of these listed hours writes, how much of that is growth, and how long it takes.
CREATE OR REPLACE FUNCTION _estimate_hours(p_hours timestamp[])
RETURNS TABLE (
    hour timestamp, db_bytes bigint, export_bytes bigint, db_growth bigint, export_growth bigint, seconds float8
)
LANGUAGE sql
SET search_path FROM CURRENT
SET jit = off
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
        FROM _files
        WHERE hour IN (SELECT hour FROM listed)
            -- These bounds keep a day's estimate from reading the whole log.
            AND hour BETWEEN (SELECT min(hour) FROM listed) AND (SELECT max(hour) FROM listed)
            AND (SELECT max_rows IS NULL FROM _hours AS h WHERE h.hour = _files.hour)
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

-- What a byte of text and a tweet have cost, in the hours that were loaded last.
CREATE OR REPLACE FUNCTION _load_rates(
    OUT hours bigint, OUT tweets_a_byte float8, OUT row_bytes float8, OUT export_bytes float8, OUT seconds_a_byte float8
)
LANGUAGE plpgsql
SET enable_nestloop = on
AS $$
DECLARE
    v_format text := (SELECT export_format FROM settings);
    v_sample timestamp[] := ARRAY(
        SELECT DISTINCT hour FROM (SELECT hour FROM _files WHERE hour IS NOT NULL ORDER BY file_id DESC LIMIT 200) AS f
        JOIN _hours AS h USING (hour)
        WHERE h.max_rows IS NULL
    );
BEGIN
    -- An empty hour takes as long as half a megabyte.
    SELECT count(*), sum(kept) / nullif(sum(bytes), 0), sum(h.seconds) / sum(bytes + 500000)
    INTO hours, tweets_a_byte, seconds_a_byte
    FROM (
        SELECT hour, sum(kept) AS kept, sum(_text_bytes(path, size)) AS bytes
        FROM _files WHERE hour = ANY (v_sample)
        GROUP BY hour
    ) AS f
    JOIN _hours AS h USING (hour);

    -- Its pointer, its entry in the key and its provenance add 45 bytes to a row.
    SELECT avg(pg_column_size(ROW(t.*))) + 45 INTO row_bytes
    FROM _stored_rows(ARRAY(
        SELECT DISTINCT unnest(first.ids)
        FROM (SELECT file_id FROM _files WHERE hour = ANY (v_sample) ORDER BY kept DESC LIMIT 20) AS f
        CROSS JOIN LATERAL (SELECT ids[1:20] FROM _file_ids WHERE file_id = f.file_id LIMIT 2) AS first (ids)
    )) AS t
    WHERE v_sample <> '{}';

    IF v_format <> 'off' AND v_sample <> '{}' THEN
        SELECT sum(e.size) / nullif(sum(s.kept), 0) INTO export_bytes
        FROM _export_files(v_sample) AS e
        CROSS JOIN LATERAL (SELECT sum(kept) AS kept FROM _files WHERE hour = e.hour) AS s
        WHERE e.kind = v_format;
    END IF;

    -- What cannot be measured yet is taken as in the sample data.
    tweets_a_byte := coalesce(nullif(tweets_a_byte, 0), 1.0 / 550);
    row_bytes := coalesce(row_bytes, 500);
    export_bytes := coalesce(export_bytes, CASE v_format WHEN 'csv' THEN 400 WHEN 'csv.gz' THEN 150 ELSE 0 END);
END
$$;
