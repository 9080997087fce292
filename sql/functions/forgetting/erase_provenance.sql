CREATE OR REPLACE FUNCTION _erase_provenance(p_ids bigint[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_files integer[] := ARRAY(SELECT DISTINCT file_id FROM _copies_of(p_ids));
BEGIN
    IF v_files = '{}' THEN
        RETURN;
    END IF;
    -- In order, since another erasure may need the same files for other ids.
    PERFORM FROM _files WHERE file_id = ANY (v_files) AND hour IS NOT NULL ORDER BY file_id FOR NO KEY UPDATE;

    WITH copies AS (
        SELECT
            c.*,
            f.hour,
            row_number() OVER (PARTITION BY f.hour, c.message_id ORDER BY _precedence(f.feed, f.hour, f.path)) = 1
                AS was_kept
        FROM _copies_of(p_ids) AS c JOIN _files AS f USING (file_id)
    ), queued AS (
        INSERT INTO _unscrubbed_hours
        SELECT hour, array_agg(message_id) FROM copies WHERE hour IS NOT NULL AND was_kept GROUP BY hour
    ), recounted AS (
        -- The provenance has an id for each record, so these are the counts that a fresh load would give.
        UPDATE _files AS f
        SET kept = f.kept - gone.kept,
            duplicate = f.duplicate - (cardinality(gone.ids) - gone.kept),
            forgotten_ids = f.forgotten_ids || gone.ids
        FROM (
            SELECT file_id, array_agg(message_id) AS ids, count(*) FILTER (WHERE was_kept) AS kept
            FROM copies WHERE hour IS NOT NULL GROUP BY file_id
        ) AS gone
        WHERE f.file_id = gone.file_id
    ), touched AS (
        SELECT file_id, bucket, count(*) AS records FROM copies GROUP BY file_id, bucket
    ), emptied AS (
        DELETE FROM _file_ids AS i USING touched AS t
        WHERE (i.file_id, i.bucket) = (t.file_id, t.bucket) AND cardinality(i.ids) = t.records
    )
    UPDATE _file_ids AS i SET ids = ARRAY(SELECT id FROM unnest(i.ids) AS id WHERE id <> ALL (p_ids))
    FROM touched AS t
    WHERE (i.file_id, i.bucket) = (t.file_id, t.bucket) AND cardinality(i.ids) > t.records;
END
$$;

COMMENT ON FUNCTION _erase_provenance IS
'Counts the records of these tweets as forgotten, and queues the exports that have them.';
