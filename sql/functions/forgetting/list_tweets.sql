CREATE OR REPLACE FUNCTION _list_tweets(p_ids bigint[], p_request integer, p_hour timestamp DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan  -- Only so is the array hashed.
SET work_mem = '64MB'
AS $$
DECLARE
    v_known bigint[] := _listed_tweets(p_ids);
BEGIN
    INSERT INTO _forgotten_tweets
    SELECT _id_bucket(id), array_agg(DISTINCT id) FROM unnest(p_ids) AS id WHERE id <> ALL (v_known) GROUP BY 1;

    -- A portion keeps loaders from its ids for seconds at most. A request looks for known ids too.
    INSERT INTO _erasures (request, hour, ids)
    SELECT p_request, p_hour, array_agg(id)
    FROM (
        SELECT id, row_number() OVER (ORDER BY id) / 50000, dense_rank() OVER (ORDER BY _id_bucket(id)) / 1000
        FROM (SELECT DISTINCT unnest(p_ids)) AS given (id)
        WHERE p_request IS NOT NULL OR id <> ALL (v_known)
    ) AS cut (id, by_size, by_spread)
    GROUP BY by_size, by_spread
    ORDER BY by_size, by_spread;
END
$$;

COMMENT ON FUNCTION _list_tweets IS 'Puts tweets on the list, and queues their erasure. It needs _lock_forgotten.';
