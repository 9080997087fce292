CREATE OR REPLACE FUNCTION _stage_hidden_files(p_hours timestamp[])
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    INSERT INTO pg_temp._fed_files (hour_number, path, feed, hour, missing, rows)
    SELECT _hour_number(hour), path, feed, hour, TRUE, 0 FROM _files WHERE hour = ANY (p_hours) AND _is_hidden(path);
    IF FOUND THEN
        PERFORM _pull_files('[]');  -- The staging must count as filled, even if no other file was read.
    END IF;
END
$$;

COMMENT ON FUNCTION _stage_hidden_files IS
'Stages the logged files that no longer count as gone, without reading them.';
