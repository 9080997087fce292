CREATE OR REPLACE FUNCTION _in_portions(p_files jsonb)
RETURNS TABLE (files jsonb, is_last boolean)
LANGUAGE sql IMMUTABLE
SET search_path FROM CURRENT
AS $$
    -- A command may have 128 KiB, and quoting can make a path five times as long.
    SELECT jsonb_agg(file ORDER BY place), portion = max(portion) OVER ()
    FROM (
        SELECT file, place, sum(octet_length(replace(file::text, '''', '12345'))) OVER (ORDER BY place) / 90000
        FROM jsonb_array_elements(p_files) WITH ORDINALITY AS f (file, place)
    ) AS measured (file, place, portion)
    GROUP BY portion
    ORDER BY portion;
$$;

COMMENT ON FUNCTION _in_portions IS 'Splits a list of files into pieces that fit in a command: nearly always one.';
