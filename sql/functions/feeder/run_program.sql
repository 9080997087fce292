CREATE OR REPLACE FUNCTION _run_program(p_command text, p_purpose text)
RETURNS text
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET client_encoding = 'UTF8'
AS $$
DECLARE
    v_lines text[];
    v_output text;
    v_status text;
BEGIN
    -- COPY would pass on only an exit code. So stderr joins the output, and the code follows it.
    EXECUTE format(
        'COPY pg_temp.program_output FROM PROGRAM %L (FORMAT csv, DELIMITER %L, QUOTE %L)',
        format('export LC_ALL=C; { %s; } 2>&1; echo $?', p_command), chr(1), chr(2)
    );
    SELECT array_agg(line) INTO v_lines FROM pg_temp.program_output;
    TRUNCATE pg_temp.program_output;

    v_output := array_to_string(trim_array(v_lines, 1), chr(10));
    v_status := v_lines[cardinality(v_lines)];
    IF v_status <> '0' THEN
        RAISE 'cannot %: %', p_purpose, coalesce(nullif(v_output, ''), 'exit status ' || v_status)
            USING ERRCODE = 'GT004', HINT = '`geotweets doctor` checks the set-up.';
    END IF;
    RETURN v_output;
END
$$;

COMMENT ON FUNCTION _run_program IS 'Runs a shell command for its output, or fails in its words.';
