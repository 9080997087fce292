CREATE OR REPLACE FUNCTION trace(p_message_id bigint)
RETURNS TABLE (path text, feed text, hour timestamp, won boolean)
LANGUAGE sql STABLE SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
    SELECT f.path, f.feed::text, f.hour, row_number() OVER precedence = 1
    FROM _file_ids AS i JOIN _files AS f USING (file_id)
    WHERE i.bucket = _id_bucket(p_message_id) AND p_message_id = ANY (i.ids)
    WINDOW precedence AS (ORDER BY _precedence(f.feed, f.hour, f.path))
    ORDER BY row_number() OVER precedence;
$$;

COMMENT ON FUNCTION trace IS 'The files that hold a tweet, the winner first.';
GRANT EXECUTE ON FUNCTION trace TO geotweets_reader;
