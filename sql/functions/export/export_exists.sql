CREATE OR REPLACE FUNCTION _export_exists(p_path text)
RETURNS boolean
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT _run_program(_shell_words('test', '-e', p_path) || ' || echo no', 'look for an export') = '';
$$;

COMMENT ON FUNCTION _export_exists IS 'Whether the server finds a file at this path.';
