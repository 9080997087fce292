CREATE OR REPLACE FUNCTION _is_hidden(p_path text)
RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN strpos(p_path, '/.') > 0 OR strpos(p_path, '/~$') > 0;

COMMENT ON FUNCTION _is_hidden IS
'Whether a logged file is one that 0.1.0 loaded, and that the feeder no longer lists.';
