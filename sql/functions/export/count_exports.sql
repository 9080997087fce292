CREATE OR REPLACE FUNCTION _count_exports()
RETURNS bigint
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT _prepare_staging();
    SELECT jsonb_array_length(_ask_program('exports', output_dir))::bigint FROM settings;
$$;

COMMENT ON FUNCTION _count_exports IS 'How many hourly exports the output folder holds.';
