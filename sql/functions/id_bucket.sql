CREATE OR REPLACE FUNCTION _id_bucket(p_id bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Serial ids are far denser, and would all share bucket 0. They get the negative buckets.
RETURN CASE WHEN p_id >> 38 > 0 THEN p_id >> 38 ELSE (p_id >> 16) - 4194304 END;

COMMENT ON FUNCTION _id_bucket IS 'Groups ids by about a minute of tweets, and rises with the id.';
