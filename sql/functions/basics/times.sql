-- Times, hours and spans of hours. All are in UTC.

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
    SELECT pg_catalog.concat(p_time)::pg_catalog.timestamptz::timestamp;
$$;

COMMENT ON FUNCTION _utc(timestamp) IS 'A time in UTC: it already is.';
COMMENT ON FUNCTION _utc(date) IS 'A day''s midnight in UTC.';
COMMENT ON FUNCTION _utc(timestamptz) IS 'A moment in UTC.';
COMMENT ON FUNCTION _utc(anycompatible) IS 'A written time in UTC, which it is taken to be unless it has an offset.';
GRANT EXECUTE ON FUNCTION _utc(timestamp), _utc(date), _utc(timestamptz), _utc(anycompatible) TO geotweets_reader;

-- The hours of these days, both included. NULL leaves an end open.
CREATE OR REPLACE FUNCTION _day_span(p_first_day date, p_last_day date)
RETURNS tsrange
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF p_first_day > p_last_day THEN
        RAISE 'the first day is after the last' USING ERRCODE = 'invalid_parameter_value';
    ELSIF p_last_day < '1970-01-01' OR p_first_day > '9999-12-30' THEN
        RAISE 'no archive has days before 1970 or after 9998' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    -- greatest and least skip a NULL, and both ends stay within what the feeder can spell.
    RETURN tsrange(greatest(p_first_day, '1970-01-01'), least(p_last_day, '9999-12-30') + 1);
END
$$;
GRANT EXECUTE ON FUNCTION _day_span TO geotweets_reader;

-- The hours that reprocess and its preview cover.
CREATE OR REPLACE FUNCTION _reprocess_span(p_first_day date, p_last_day date)
RETURNS tsrange
LANGUAGE plpgsql IMMUTABLE
SET search_path FROM CURRENT
AS $$
BEGIN
    -- A reprocess can remove tweets, so neither end is ever open.
    IF p_first_day IS NULL THEN
        RAISE 'a reprocess needs a day' USING ERRCODE = 'null_value_not_allowed';
    END IF;
    RETURN _day_span(p_first_day, coalesce(p_last_day, p_first_day));
END
$$;
GRANT EXECUTE ON FUNCTION _reprocess_span TO geotweets_operator;

-- One hour as a range. Refuses a time that is not on the hour, and a day that _day_span refuses.
CREATE OR REPLACE FUNCTION _hour_span(p_hour timestamp)
RETURNS tsrange
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
SET search_path FROM CURRENT
AS $$
BEGIN
    IF p_hour IS NULL OR NOT isfinite(p_hour) OR p_hour <> date_trunc('hour', p_hour) THEN
        RAISE '% is not a whole hour', p_hour
            USING ERRCODE = 'invalid_parameter_value', HINT = 'Write it as ''2020-09-11 05:00''.';
    END IF;
    RETURN tsrange(p_hour, p_hour + interval '1 hour') * _day_span(p_hour::date, p_hour::date);
END
$$;
GRANT EXECUTE ON FUNCTION _hour_span TO geotweets_reader;

-- An hour as messages spell it, whatever the DateStyle.
CREATE OR REPLACE FUNCTION _hour_label(p_hour timestamp)
RETURNS text
LANGUAGE sql STABLE PARALLEL SAFE
RETURN to_char(p_hour, 'YYYY-MM-DD HH24:00');
GRANT EXECUTE ON FUNCTION _hour_label TO geotweets_reader;

-- An hour in four bytes, for a lock or a staged row.
CREATE OR REPLACE FUNCTION _hour_number(p_hour timestamp)
RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (as_epoch(p_hour) / 3600000)::integer;

-- The start of a time's hour, in epoch milliseconds. Far cheaper than date_trunc.
CREATE OR REPLACE FUNCTION _hour_start(p_tweet_date bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- The shift makes times before 1970 round down too.
RETURN (p_tweet_date + 360000000000000) / 3600000 * 3600000 - 360000000000000;

-- The day in UTC, so many days ago.
CREATE OR REPLACE FUNCTION _days_ago(p_days integer)
RETURNS date
LANGUAGE sql STABLE
RETURN (now() AT TIME ZONE 'UTC')::date - p_days;
GRANT EXECUTE ON FUNCTION _days_ago TO geotweets_operator;
