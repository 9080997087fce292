-- The provenance, in _file_ids, says which files hold each id.

-- A row for each record of these tweets that the provenance knows.
CREATE OR REPLACE FUNCTION _copies_of(p_ids bigint[], p_but_hour timestamp DEFAULT NULL)
RETURNS TABLE (file_id integer, bucket bigint, message_id bigint)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_custom_plan
AS $$
DECLARE
    v_buckets bigint[] := ARRAY(SELECT DISTINCT _id_bucket(id) FROM (SELECT unnest(p_ids)) AS given (id));
BEGIN
    RETURN QUERY
    SELECT *
    FROM (
        SELECT i.file_id, i.bucket, unnest(i.ids) AS id
        FROM _file_ids AS i
        WHERE i.bucket = ANY (v_buckets)
            AND i.file_id NOT IN (SELECT f.file_id FROM _files AS f WHERE f.hour = p_but_hour)
    ) AS near
    WHERE near.id = ANY (p_ids);
END
$$;

-- The buckets of the ids that the staged hour has or had.
CREATE OR REPLACE FUNCTION _buckets_of_hour(p_hour timestamp)
RETURNS bigint[]
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN ARRAY(
        SELECT bucket FROM pg_temp._staged_ids
        UNION
        SELECT _id_bucket(unnest(forgotten_ids)) FROM pg_temp._staged_files
        UNION
        SELECT bucket FROM _files JOIN _file_ids USING (file_id) WHERE hour = p_hour
    );
END
$$;

-- The ids that a logged file had, and that its feed's staged files lack.
CREATE OR REPLACE FUNCTION _lost_ids(p_hour timestamp)
RETURNS TABLE (path text, feed _feed, message_id bigint)
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT f.path, f.feed, lost.id
    FROM _files AS f
    -- OFFSET 0 forces a look-up by file. The planner might otherwise read the ids of all files.
    CROSS JOIN LATERAL (SELECT bucket, ids FROM _file_ids WHERE file_id = f.file_id OFFSET 0) AS i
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
