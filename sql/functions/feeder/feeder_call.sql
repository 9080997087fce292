CREATE OR REPLACE FUNCTION _feeder_call(VARIADIC p_arguments text[])
RETURNS text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT _shell_words(VARIADIC feeder_command || ARRAY['--expect', version] || p_arguments)
    FROM settings;
$$;

COMMENT ON FUNCTION _feeder_call IS 'The shell command that runs the feeder with these arguments.';
