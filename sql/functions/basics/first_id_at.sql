CREATE OR REPLACE FUNCTION first_id_at(p_time anycompatible)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
AS $$
    SELECT least(greatest(
        (extract(EPOCH FROM @schema@._utc(p_time)) OPERATOR(pg_catalog.-) 1288834974.657)
        OPERATOR(pg_catalog.*) 4194304000,  -- An id counts milliseconds from its 23rd bit on.
        0
    ), 9223372036854775807)::bigint;
$$;

COMMENT ON FUNCTION first_id_at IS
'The lowest tweet id of a time, held within the range of ids. Without an offset the time is UTC.';
GRANT EXECUTE ON FUNCTION first_id_at TO geotweets_reader;
