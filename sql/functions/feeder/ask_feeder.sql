CREATE OR REPLACE FUNCTION _ask_feeder(VARIADIC p_arguments text[])
RETURNS jsonb
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    -- The answer is the last line. A library may have printed warnings before it.
    SELECT split_part(
        _run_program(_feeder_call(VARIADIC p_arguments), 'run the feeder'), chr(10), -1
    )::jsonb;
$$;

COMMENT ON FUNCTION _ask_feeder IS 'Runs a feeder command that answers in JSON.';
