CREATE OR REPLACE FUNCTION _run_program(p_command text, p_purpose text)
RETURNS text
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_lines text[];
    v_output text;
    v_status text;
BEGIN
    -- COPY would pass on only an exit code. So stderr joins the output, and the code follows it.
    -- The shell sits out a cancel, so that it leaves no orphan.
    EXECUTE format(
        'COPY pg_temp._program_output (line) FROM PROGRAM %L (FORMAT csv, DELIMITER %L, QUOTE %L, ENCODING UTF8)',
        format('trap "" INT TERM; exec 2>&1; export LC_ALL=C; %s; echo $?', p_command), chr(1), chr(2)
    );
    WITH taken AS (DELETE FROM pg_temp._program_output RETURNING *)
    SELECT array_agg(line ORDER BY place) INTO v_lines FROM taken;

    v_output := array_to_string(trim_array(v_lines, 1), chr(10));
    v_status := v_lines[cardinality(v_lines)];
    IF v_status <> '0' THEN
        RAISE 'cannot %: %', p_purpose, coalesce(nullif(v_output, ''), 'exit status ' || v_status)
            USING ERRCODE = 'GT004', HINT = '`geotweets doctor` checks the set-up.';
    END IF;
    RETURN v_output;
END
$$;

COMMENT ON FUNCTION _run_program IS 'Runs a short shell command for its output, or fails in its words.';
