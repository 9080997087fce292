CREATE OR REPLACE FUNCTION _was_dropped(p_owner text, p_we text)
RETURNS boolean
LANGUAGE sql STABLE
SET search_path FROM CURRENT
AS $$
    -- An identity is the server, the database, the schema, and then the server's place.
    SELECT (theirs[1], theirs[4:]) = (ours[1], ours[4:]) AND CASE
        WHEN theirs[2] = ours[2] THEN theirs[3] NOT IN (SELECT oid::text FROM pg_namespace)
        ELSE theirs[2] NOT IN (SELECT oid::text FROM pg_database)
    END
    FROM string_to_array(p_owner, ' ') AS theirs, string_to_array(p_we, ' ') AS ours;
$$;

COMMENT ON FUNCTION _was_dropped IS 'Whether a folder''s owner was an archive on this very server, and is gone.';
