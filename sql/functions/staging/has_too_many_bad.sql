CREATE OR REPLACE FUNCTION _has_too_many_bad(p_bad bigint, p_read bigint)
RETURNS boolean
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
RETURN p_bad > 10 AND p_bad * 100 > p_read * (SELECT max_bad_percent FROM settings);

COMMENT ON FUNCTION _has_too_many_bad IS 'Whether so many rejected or repaired records make a file bad.';
GRANT EXECUTE ON FUNCTION _has_too_many_bad TO geotweets_reader;
