CREATE OR REPLACE FUNCTION _unstage_tweets(p_ids bigint[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_hour_number integer := (SELECT min(hour_number) FROM pg_temp._fed_files);
    v_ids bigint[];
    v_ranks integer[];
BEGIN
    WITH dropped AS (
        DELETE FROM pg_temp._fed_rows
        WHERE message_id = ANY (ARRAY(SELECT unnest(p_ids))) AND hour_number = v_hour_number
        RETURNING message_id, file_rank
    )
    SELECT array_agg(message_id), array_agg(file_rank) INTO v_ids, v_ranks FROM dropped;
    IF v_ids IS NULL THEN
        RETURN;
    END IF;

    UPDATE pg_temp._staged_files AS f
    SET kept = NULL,  -- To be counted again.
        forgotten_ids = f.forgotten_ids || ARRAY(
            SELECT id FROM unnest(v_ids, v_ranks) AS dropped (id, file_rank) WHERE dropped.file_rank = f.file_rank
        );

    WITH touched AS (
        DELETE FROM pg_temp._fed_ids
        WHERE hour_number = v_hour_number AND bucket IN (SELECT _id_bucket(unnest(v_ids)))
        RETURNING file_rank, bucket, ids
    )
    INSERT INTO pg_temp._fed_ids (hour_number, file_rank, bucket, lowest, highest, ids)
    SELECT v_hour_number, t.file_rank, t.bucket, rest.*
    FROM touched AS t, LATERAL (
        SELECT min(id), max(id), array_agg(id) FROM (SELECT unnest(t.ids)) AS held (id)
        WHERE id <> ALL (v_ids)
        HAVING count(*) > 0
    ) AS rest;
END
$$;

COMMENT ON FUNCTION _unstage_tweets IS
'Takes every record of these tweets out of the staged hour, and counts it as forgotten.';
