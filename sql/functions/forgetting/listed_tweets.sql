CREATE OR REPLACE FUNCTION _listed_tweets(p_ids bigint[])
RETURNS bigint[]
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
AS $$
DECLARE
    v_buckets bigint[] := ARRAY(SELECT DISTINCT _id_bucket(id) FROM (SELECT unnest(p_ids)) AS given (id));
BEGIN
    RETURN ARRAY(
        SELECT DISTINCT id
        FROM (SELECT unnest(ids) FROM _forgotten_tweets WHERE bucket = ANY (v_buckets)) AS near (id)
        WHERE id = ANY (p_ids)
    );
END
$$;

COMMENT ON FUNCTION _listed_tweets IS 'Those of these ids that are forgotten.';
