CREATE OR REPLACE FUNCTION _metric_key(p_text text)
RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN octet_length(p_text) > 2000 THEN left(p_text, 500) ELSE p_text END;

COMMENT ON FUNCTION _metric_key IS 'Cuts a value that no index could hold, and that would stop every refresh.';
