-- Every run asks for the files that _take_successor_file has left pending. There is hardly ever one.
CREATE INDEX ON _files (hour)
WHERE mtime_ns IS NULL;

-- An erasure analyzes each table whose statistics quote it, and ANALYZE of final_db visits every month. Many tweets
-- share these values, so that would follow most erasures. The months keep their own statistics of them.
SELECT set_config('citus.enable_ddl_propagation', 'off', TRUE);  -- Citus cannot pass this on.
ALTER TABLE ONLY final_db
ALTER tweet_text SET STATISTICS 0,
ALTER tags SET STATISTICS 0,
ALTER place SET STATISTICS 0,
ALTER photo_url SET STATISTICS 0,
ALTER user_name SET STATISTICS 0,
ALTER user_location SET STATISTICS 0,
ALTER latitude SET STATISTICS 0,
ALTER longitude SET STATISTICS 0;

-- No ANALYZE would replace those that exist, and no command removes them without rebuilding the indexes.
SET LOCAL ROLE NONE;
DELETE FROM pg_statistic USING pg_attribute
WHERE starelid = 'final_db'::regclass AND attrelid = starelid AND attnum = staattnum AND attstattarget = 0;
SET LOCAL ROLE geotweets_owner;
