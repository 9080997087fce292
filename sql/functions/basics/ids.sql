-- Tweet ids: how they fall into buckets and months, and whose copy of one wins.

-- Sorts the files that hold a tweet, the winner first.
CREATE OR REPLACE FUNCTION _precedence(p_feed _feed, p_hour timestamp, p_path text)
RETURNS bytea
LANGUAGE sql STABLE
-- Salzburg beats an import, which beats CGA. Then the earlier hour wins, then the earlier path.
RETURN int4send(array_position(ARRAY['sbg', 'import', 'cga'], p_feed::text))
|| convert_to(concat(to_char(p_hour, 'YYYYMMDDHH24'), p_path), 'UTF8');

-- Groups ids by about a minute of tweets, and rises with the id.
CREATE OR REPLACE FUNCTION _id_bucket(p_id bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Serial ids are far denser, and would all share bucket 0. They get the negative buckets.
RETURN CASE WHEN p_id >> 38 > 0 THEN p_id >> 38 ELSE (p_id >> 16) - 4194304 END;

-- The highest tweet id that is earlier than a UTC time.
CREATE OR REPLACE FUNCTION _last_id_before(p_time timestamp)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
-- Past the end of the ids, first_id_at stops at the largest, which then lies before the time too.
RETURN coalesce(nullif(first_id_at(p_time), 9223372036854775807) - 1, 9223372036854775807);
GRANT EXECUTE ON FUNCTION _last_id_before TO geotweets_reader;

-- The first and the last id of a month.
CREATE OR REPLACE FUNCTION _month_ids(p_month date, OUT lowest bigint, OUT highest bigint)
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (first_id_at(p_month), _last_id_before(p_month + interval '1 month'));

-- What is left of an id that has passed through a double.
CREATE OR REPLACE FUNCTION _rounded_id(p_id bigint)
RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN least(p_id, 9223372036854774784)::float8::bigint;  -- The bound is the last double that is a bigint.
GRANT EXECUTE ON FUNCTION _rounded_id TO geotweets_reader;

-- A user_id may be any text. A long one is nobody's id, and would not fit in an index.
CREATE OR REPLACE FUNCTION _may_be_user_id(p_user_id text)
RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN octet_length(p_user_id) <= 25;

-- An id in digits, also if it is written like 12.0 or 1.3e+18.
CREATE OR REPLACE FUNCTION _plain_id(p_spelling text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE
    WHEN p_spelling ~ '^[0-9]+([.]0*)?$' THEN split_part(p_spelling, '.', 1)
    -- Only the cast to bigint gives every digit of a double. Larger ones are no bigint.
    WHEN p_spelling ~ '^([1-9]([.][0-9]+)?[eE][+]?(0?[0-9]|1[0-7])|[1-8]([.][0-9]+)?[eE][+]?18)$'
        THEN p_spelling::float8::bigint::text
    ELSE p_spelling
END;
