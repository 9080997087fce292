CREATE OR REPLACE FUNCTION _check_workers()
RETURNS TABLE (subject text, ok boolean, detail text, fix text)
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    SELECT
        'workers',
        problem IS NULL,
        coalesce('the server cannot connect to itself: ' || problem, format('up to %s connections a call', jobs)),
        CASE WHEN problem IS NOT NULL THEN format(
            'Let the server''s OS user connect as %1$I: put `local all %1$I peer` at the top of pg_hba.conf, and '
            'reload. Or stay on one connection: `geotweets install --jobs 1`.', pg_get_userbyid(10)
        ) END
    FROM settings, LATERAL (
        SELECT CASE WHEN jobs > 1 THEN _ask_program('reach', current_database(), pg_get_userbyid(10)) ->> 'problem' END
    ) AS tried (problem);
$$;

COMMENT ON FUNCTION _check_workers IS 'A part of doctor: a call can share its work.';
