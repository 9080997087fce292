CREATE OR REPLACE FUNCTION _skip_export(p_hour timestamp)
RETURNS void
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
DECLARE
    v_is_owed boolean;
BEGIN
    IF EXISTS (SELECT FROM _owed_exports WHERE hour = p_hour) THEN
        RETURN;
    ELSIF EXISTS (SELECT FROM _files WHERE hour = p_hour) THEN
        v_is_owed := (SELECT bool_or(_export_differs(path)) FROM _examine_exports(ARRAY[p_hour]));
    END IF;
    -- If a consumer took the export away, only a merge with something new owes it another.
    v_is_owed := coalesce(v_is_owed, EXISTS (
        SELECT
        FROM (SELECT * FROM pg_temp._staged_files WHERE NOT missing) AS s
        FULL JOIN (SELECT * FROM _files WHERE hour = p_hour) AS f USING (path)
        WHERE ((s.checksum, s.kept, s.rejected) = (f.checksum, f.kept, f.rejected)) IS NOT TRUE
    ));
    INSERT INTO _owed_exports SELECT p_hour WHERE v_is_owed;
END
$$;

COMMENT ON FUNCTION _skip_export IS
'With exports off, logs the staged hour as one whose export is skipped or outdated.';
