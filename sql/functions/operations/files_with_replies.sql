CREATE OR REPLACE FUNCTION _files_with_replies(p_ids bigint[], p_within interval)
RETURNS SETOF text
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    -- The collector names a file by its local clock, which may be 14 hours off, and a minute early.
    SELECT DISTINCT f.path
    FROM _subset_windows(p_ids, p_within) AS w
    JOIN file_log AS f ON f.hour BETWEEN lower(w) - interval '15 hours' AND upper(w) + interval '15 hours'
    WHERE f.feed = 'cga';
$$;

COMMENT ON FUNCTION _files_with_replies IS
'Where replies to these tweets may be. Only CGA marks a reply, so final_db cannot tell once Salzburg''s copy wins.';
GRANT EXECUTE ON FUNCTION _files_with_replies TO geotweets_reader;
