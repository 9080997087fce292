CREATE OR REPLACE FUNCTION _program(VARIADIC p_arguments text[])
RETURNS text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT _shell_words(VARIADIC feeder_command || version || p_arguments) FROM settings;
$$;

COMMENT ON FUNCTION _program IS 'The shell words that run one of the programs in src/geotweets/programs.';
