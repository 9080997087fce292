CREATE OR REPLACE FUNCTION _lost_ids(p_hour timestamp)
RETURNS TABLE (path text, feed _feed, message_id bigint)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT f.path, f.feed, lost.id
    FROM _files AS f
    JOIN _file_ids AS i USING (file_id)
    CROSS JOIN LATERAL (
        SELECT unnest(i.ids)
        EXCEPT
        SELECT unnest(s.ids)
        FROM pg_temp._staged_ids AS s JOIN pg_temp._staged_files AS sf USING (file_rank)
        WHERE s.bucket = i.bucket AND sf.feed = f.feed
    ) AS lost (id)
    WHERE f.hour = p_hour
        -- Most buckets are just as they were, which their bytes show far more quickly.
        AND NOT EXISTS (
            SELECT FROM pg_temp._staged_ids AS s JOIN pg_temp._staged_files AS sf USING (file_rank)
            WHERE s.bucket = i.bucket AND sf.feed = f.feed AND ROW(s.ids)::record *= ROW(i.ids)::record
            OFFSET 0
        );
$$;

COMMENT ON FUNCTION _lost_ids IS 'The ids that a logged file had, and that its feed''s staged files lack.';
