CREATE OR REPLACE FUNCTION _files_to_read_ahead(p_hour timestamp)
RETURNS jsonb
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    -- Another connection would likely take the next hour. Then the feeder only stands by.
    SELECT CASE WHEN _others_are_loading() THEN '[]' ELSE _file_request(hour) END
    FROM (SELECT hour FROM pg_temp.queue WHERE hour > p_hour ORDER BY hour LIMIT 1) AS next_hour;
$$;

COMMENT ON FUNCTION _files_to_read_ahead IS 'What the feeder should read while this hour is merged. NULL lets it go.';
