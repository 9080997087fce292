CREATE OR REPLACE FUNCTION _copies_of(p_ids bigint[], p_but_hour timestamp DEFAULT NULL)
RETURNS TABLE (file_id integer, bucket bigint, message_id bigint)
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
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

COMMENT ON FUNCTION _copies_of IS 'A row for each record of these tweets that the provenance knows.';
