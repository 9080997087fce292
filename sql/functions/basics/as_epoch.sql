CREATE OR REPLACE FUNCTION as_epoch(p_time anycompatible)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- date_part, because extract goes through numeric and this runs for every row.
AS $$
    SELECT (pg_catalog.date_part('epoch', @schema@._utc(p_time)) OPERATOR(pg_catalog.*) 1000)::bigint;
$$;

COMMENT ON FUNCTION as_epoch IS 'A time as epoch milliseconds. Without an offset it is UTC.';
GRANT EXECUTE ON FUNCTION as_epoch TO geotweets_reader;
