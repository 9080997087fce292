-- How Postgres starts the programs in src/geotweets/programs, and hears from them.

-- Runs one of our programs that answers in JSON.
CREATE OR REPLACE FUNCTION _ask_program(VARIADIC p_arguments text[])
RETURNS jsonb
LANGUAGE sql
AS $$
    -- The answer is the last line. A library may have printed warnings before it.
    SELECT split_part(_run_program(_program(VARIADIC p_arguments), 'run the feeder'), chr(10), -1)::jsonb;
$$;

-- Runs a short shell command for its output, or fails in its words.
CREATE OR REPLACE FUNCTION _run_program(p_command text, p_purpose text)
RETURNS text
LANGUAGE plpgsql
AS $$
DECLARE
    v_lines text[];
    v_output text;
    v_status text;
BEGIN
    -- COPY would pass on only an exit code. So stderr joins the output, and the code follows it.
    -- The shell sits out a cancel, so that it leaves no orphan.
    PERFORM _copy_lines(format('2>&1; trap "" TERM; export LC_ALL=C; %s; echo $?', p_command));
    WITH taken AS (DELETE FROM pg_temp._program_output RETURNING *)
    SELECT array_agg(line ORDER BY place) INTO v_lines FROM taken;

    v_output := array_to_string(trim_array(v_lines, 1), chr(10));
    v_status := v_lines[cardinality(v_lines)];
    IF v_status <> '0' THEN
        RAISE 'cannot %: %', p_purpose, CASE
            -- The shell's own words for that may be the whole command.
            WHEN v_status::integer > 128 THEN 'the program was stopped by signal ' || v_status::integer - 128
            ELSE coalesce(nullif(_for_client(v_output), ''), 'exit status ' || v_status)
        END USING ERRCODE = 'GT004', HINT = '`geotweets doctor` checks the set-up.';
    END IF;
    RETURN v_output;
EXCEPTION WHEN external_routine_exception THEN
    RAISE 'cannot %: %', p_purpose, SQLERRM USING ERRCODE = 'GT004';
END
$$;

-- Puts each line that a command writes into _program_output, as it is.
CREATE OR REPLACE FUNCTION _copy_lines(p_command text, p_where text DEFAULT 'TRUE')
RETURNS void
LANGUAGE sql
AS $$
    SELECT _copy(
        'pg_temp._program_output (line) FROM', p_command,
        format('(FORMAT csv, DELIMITER %L, QUOTE %L, ENCODING UTF8) WHERE %s', chr(1), chr(2), p_where)
    );
$$;

-- The one COPY ... PROGRAM. With a purpose, a program that fails runs once more, to give the cause in words.
CREATE OR REPLACE FUNCTION _copy(p_head text, p_command text, p_options text, p_purpose text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_ending text;
BEGIN
    -- A shell that died of a cancel would leave its child an orphan, whose death can restart the whole
    -- cluster. So the program takes the shell's place, and ignores SIGINT until it is ready for it.
    EXECUTE format('COPY %s PROGRAM %L %s', p_head, 'trap "" INT; exec ' || p_command, p_options);
EXCEPTION WHEN query_canceled OR disk_full THEN
    -- As it was, the error would take the line that COPY was reading to the server's log.
    RAISE USING ERRCODE = SQLSTATE, MESSAGE = SQLERRM;
WHEN external_routine_exception OR bad_copy_file_format OR internal_error THEN
    -- Postgres's message is the whole command, and its detail says how that ended.
    GET STACKED DIAGNOSTICS v_ending = PG_EXCEPTION_DETAIL;
    IF p_purpose IS NOT NULL THEN
        PERFORM _run_program(p_command || ' </dev/null >/dev/null', p_purpose);
        RAISE 'cannot %: the program was stopped, or a disk is full (%)', p_purpose, coalesce(
            nullif(v_ending, ''), SQLERRM
        ) USING ERRCODE = 'GT004', HINT = '`geotweets doctor` checks the folders and their disks.';
    ELSIF SQLSTATE = '38000' THEN
        RAISE external_routine_exception USING MESSAGE = format('the program failed (%s)', v_ending);
    END IF;
    RAISE;
END
$$;

-- The shell words that run one of our programs.
CREATE OR REPLACE FUNCTION _program(VARIADIC p_arguments text[])
RETURNS text
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN _shell_words(VARIADIC (SELECT feeder_command || version FROM settings) || p_arguments);
END
$$;

-- Quotes each word for /bin/sh. All that reaches a shell passes here.
CREATE OR REPLACE FUNCTION _shell_words(VARIADIC p_words text[])
RETURNS text
LANGUAGE sql IMMUTABLE
SET search_path FROM CURRENT
AS $$
    SELECT string_agg('''' || replace(word, '''', '''"''"''') || '''', ' ' ORDER BY place)
    FROM unnest(p_words) WITH ORDINALITY AS w (word, place);
$$;

-- Splits a list of files into pieces that fit in a command: nearly always one.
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

-- How many cores the server has.
CREATE OR REPLACE FUNCTION _server_cores()
RETURNS integer
LANGUAGE sql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT _prepare_staging();
    SELECT (_ask_program('machine') -> 'cores')::integer;
$$;
GRANT EXECUTE ON FUNCTION _server_cores TO geotweets_operator;

-- A message that this connection's client can be sent.
CREATE OR REPLACE FUNCTION _for_client(p_message text)
RETURNS text
LANGUAGE sql STABLE
-- A notice that the client's encoding cannot hold is an error, and would end the run.
-- A control character, as from a file's name, could command the terminal.
RETURN regexp_replace(
    p_message,
    CASE
        WHEN pg_client_encoding() IN ('UTF8', 'SQL_ASCII') THEN E'[\\x01-\\x08\\x0B-\\x1F\\x7F-\\x9F]'
        ELSE E'[^\\t\\n -~]'
    END,
    '?', 'g'
);
