CREATE OR REPLACE FUNCTION _refuse_bad_files()
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
SET client_encoding = 'UTF8'  -- Else a value that the client's encoding lacks would hide the error.
AS $$
DECLARE
    v_file record;
    v_fault text;
    v_commonest text;
BEGIN
    FOR v_file IN
        SELECT f.*, f.rows + f.rejected AS read, f.rejected + f.repaired AS bad, f.accepted AND EXISTS (
            SELECT FROM _accepted_files AS a
            WHERE (a.path, a.size) = (f.path, f.size) AND (a.mtime_ns = f.mtime_ns OR a.checksum = f.checksum)
        ) AS is_accepted
        FROM pg_temp._staged_files AS f
        -- A file that was moved away is a matter for _refuse_losses.
        WHERE NOT f.missing OR f.path IN (SELECT l.path FROM pg_temp._listing AS l WHERE l.hour = f.hour)
        ORDER BY f.file_rank
    LOOP
        IF v_file.error IS NOT NULL THEN
            RAISE '%: %', v_file.path, v_file.error
                USING ERRCODE = 'GT002', HINT = 'Run the hour again once the server can read the whole file.';
        END IF;

        v_fault := concat_ws('; ', v_file.damage, CASE
            WHEN v_file.read > 0 AND v_file.rows = 0 THEN
                format('none of its %s records is readable', v_file.read)
            WHEN _has_too_many_bad(v_file.bad, v_file.read) THEN
                format('%s of its %s records are rejected or repaired', v_file.bad, v_file.read)
        END);
        CONTINUE WHEN v_fault = '' OR v_file.is_accepted;

        SELECT format('; commonest cause: %s (first in line %s: %s)', cause, line, detail)
        INTO v_commonest
        FROM pg_temp._staged_bad_records
        WHERE file_rank = v_file.file_rank AND cause <> 'record is cut'
        ORDER BY count(*) OVER (PARTITION BY cause) DESC, line
        LIMIT 1;
        RAISE '%: %', v_file.path, concat(v_fault, v_commonest) USING
            ERRCODE = 'GT002',
            HINT = format(
                'Replace the file, or CALL %I.accept_file(%L) to load what is readable.', current_schema(), v_file.path
            );
    END LOOP;
END
$$;

COMMENT ON FUNCTION _refuse_bad_files IS 'Fails the staged hour if one of its files is bad, and not accepted.';
