CREATE OR REPLACE FUNCTION _in_batches(p_files jsonb)
RETURNS TABLE (number bigint, files jsonb)
LANGUAGE sql IMMUTABLE
SET search_path FROM CURRENT
AS $$
    -- A command may have 128 KiB, and must hold two batches of the longest paths.
    SELECT (place - 1) / 12, jsonb_agg(file ORDER BY place)
    FROM jsonb_array_elements(p_files) WITH ORDINALITY AS f (file, place)
    GROUP BY 1;
$$;

COMMENT ON FUNCTION _in_batches IS 'Splits a request into as many feeder calls as it needs: nearly always one.';
