CREATE OR REPLACE FUNCTION _precedence(p_feed _feed, p_hour timestamp, p_path text)
RETURNS bytea
LANGUAGE sql STABLE
-- Salzburg beats an import, which beats CGA. Then the earlier hour wins, then the earlier path.
RETURN int4send(array_position(ARRAY['sbg', 'import', 'cga'], p_feed::text))
|| convert_to(concat(to_char(p_hour, 'YYYYMMDDHH24'), p_path), 'UTF8');

COMMENT ON FUNCTION _precedence IS 'Sorts the files that hold a tweet, the winner first.';
