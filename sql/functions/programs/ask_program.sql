CREATE OR REPLACE FUNCTION _ask_program(VARIADIC p_arguments text[])
RETURNS jsonb
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    -- The answer is the last line. A library may have printed warnings before it.
    SELECT split_part(_run_program(_program(VARIADIC p_arguments), 'run the feeder'), chr(10), -1)::jsonb;
$$;

COMMENT ON FUNCTION _ask_program IS 'Runs one of our programs that answers in JSON.';
