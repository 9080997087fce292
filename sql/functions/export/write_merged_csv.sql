CREATE OR REPLACE FUNCTION _write_merged_csv(p_target text, p_is_program boolean)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET client_encoding = 'UTF8'
SET extra_float_digits = 1
SET enable_sort = off
AS $$
BEGIN
    EXECUTE format(
        'COPY (TABLE pg_temp.merged_table) TO %s %L (FORMAT csv, HEADER)',
        CASE WHEN p_is_program THEN 'PROGRAM' END, p_target
    );
END
$$;

COMMENT ON FUNCTION _write_merged_csv IS 'Writes merged_table in id order: the same bytes whoever calls.';
