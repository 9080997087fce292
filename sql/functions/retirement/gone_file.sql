CREATE OR REPLACE FUNCTION _gone_file(p_file_ids integer[])
RETURNS text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    SELECT
        format('%s holds tweets of it, and is gone', min(path))
        || CASE WHEN count(*) > 1 THEN format(' (files gone: %s)', count(*)) ELSE '' END
    FROM _files AS f
    WHERE file_id = ANY (p_file_ids) AND hour IS NOT NULL
        -- Another file may have taken its place, as when it was compressed. Reading that will tell.
        AND NOT EXISTS (SELECT FROM pg_temp._listing AS l WHERE (l.hour, l.feed) = (f.hour, f.feed))
    HAVING count(*) > 0;
$$;

COMMENT ON FUNCTION _gone_file IS 'Words which of a month''s files the listing lacks. NULL if none.';
