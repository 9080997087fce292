-- A public routine takes a time as anycompatible, so that it arrives as the caller wrote it, and passes it
-- to nothing but this. As a timestamp it would lose its offset, and as a timestamptz take the caller's zone.
CREATE OR REPLACE FUNCTION _utc(p_time timestamp)
RETURNS timestamp
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN p_time;

CREATE OR REPLACE FUNCTION _utc(p_time date)
RETURNS timestamp
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN p_time::timestamp;

CREATE OR REPLACE FUNCTION _utc(p_time timestamptz)
RETURNS timestamp
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN p_time AT TIME ZONE 'UTC';

-- A literal arrives as text. Taking any type here, and never casting it, keeps a cast that the
-- caller defined from running with the owner's rights.
CREATE OR REPLACE FUNCTION _utc(p_time anycompatible)
RETURNS timestamp
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
SET timezone = 'UTC'
AS $$
    SELECT pg_catalog.concat(p_time)::timestamptz::timestamp;
$$;

COMMENT ON FUNCTION _utc(timestamp) IS 'A time in UTC: it already is.';
COMMENT ON FUNCTION _utc(date) IS 'A day''s midnight in UTC.';
COMMENT ON FUNCTION _utc(timestamptz) IS 'A moment in UTC.';
COMMENT ON FUNCTION _utc(anycompatible) IS 'A written time in UTC, which it is taken to be unless it has an offset.';
GRANT EXECUTE ON FUNCTION _utc(timestamp), _utc(date), _utc(timestamptz), _utc(anycompatible) TO geotweets_reader;
