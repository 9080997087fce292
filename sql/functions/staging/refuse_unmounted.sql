CREATE OR REPLACE FUNCTION _refuse_unmounted(p_feed _feed, p_is_empty boolean)
RETURNS void
LANGUAGE plpgsql STABLE
SET search_path FROM CURRENT
AS $$
DECLARE
    v_folder text := (SELECT format('%s/%s', data_dir, p_feed) FROM settings);
BEGIN
    IF EXISTS (SELECT FROM _used_feeds WHERE feed = p_feed) OR EXISTS (SELECT FROM _files WHERE feed = p_feed) THEN
        RAISE 'the folder % is %, though it has had files', v_folder, CASE WHEN p_is_empty THEN 'empty' ELSE 'gone' END
        USING
            ERRCODE = 'GT004',
            HINT = format(
                'Mount its disk. If the files were moved away on purpose, any entry says so, such as %s/.keep.', v_folder
            );
    END IF;
END
$$;

COMMENT ON FUNCTION _refuse_unmounted IS 'Takes a feed''s folder that is gone or wholly empty for an unmounted disk.';
