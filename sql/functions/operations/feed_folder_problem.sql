CREATE OR REPLACE FUNCTION _feed_folder_problem(OUT problem text, OUT fix text)
LANGUAGE plpgsql
SET search_path FROM CURRENT
AS $$
BEGIN
    -- Any hour will do: a listing tells of the folders whatever its span.
    PERFORM _list_files(_hour_span('epoch'));
    SELECT
        format('%s has no %s/', data_dir, feed),
        format('Mount its disk. If you have no such feed, make %s/%s as an empty folder.', data_dir, feed)
    INTO problem, fix
    FROM pg_temp._listing, settings
    WHERE absence = 'missing';
EXCEPTION WHEN SQLSTATE 'GT004' THEN
    GET STACKED DIAGNOSTICS problem = MESSAGE_TEXT, fix = PG_EXCEPTION_HINT;
END
$$;

COMMENT ON FUNCTION _feed_folder_problem IS
'A part of doctor: what a run would hold against cga/ or sbg/, if anything.';
