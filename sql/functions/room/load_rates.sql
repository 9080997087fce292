CREATE OR REPLACE FUNCTION _load_rates(
    OUT hours bigint, OUT tweets_a_byte float8, OUT row_bytes float8, OUT export_bytes float8, OUT seconds_a_byte float8
)
LANGUAGE plpgsql
SET search_path FROM CURRENT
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
    )) AS t;

    IF v_format <> 'off' THEN
        SELECT sum(e.size) / nullif(sum(s.kept), 0) INTO export_bytes
        FROM _examine_exports(v_sample) AS e
        CROSS JOIN LATERAL (SELECT sum(kept) AS kept FROM _files WHERE hour = e.hour) AS s
        WHERE e.format = v_format;
    END IF;

    -- What cannot be measured yet is taken as in the sample data.
    tweets_a_byte := coalesce(nullif(tweets_a_byte, 0), 1.0 / 550);
    row_bytes := coalesce(row_bytes, 500);
    export_bytes := coalesce(export_bytes, CASE v_format WHEN 'csv' THEN 400 WHEN 'csv.gz' THEN 150 ELSE 0 END);
END
$$;

COMMENT ON FUNCTION _load_rates IS 'What a byte of text and a tweet have cost, in the hours that were loaded last.';
