UPDATE _bad_records SET numbers = _whole_numbers_in(raw);
-- Release 0.2.0 emptied only one line of a torn tweet.
SELECT _scrub_rejects(hour) FROM _files
WHERE file_id IN (SELECT b.file_id FROM _bad_records AS b WHERE b.raw = '');

-- Earlier erasures left values in the statistics, and did not note which tables they touched.
INSERT INTO _touched_tables (name, request, needs_analyze)
SELECT
    c.oid::regclass,
    r.request,
    NOT starts_with(c.relname, '_')
FROM pg_class AS c, _requests_to_forget AS r
WHERE
    c.relnamespace = quote_ident(current_schema())::regnamespace AND c.relkind = 'r'
    AND c.relname ~ '^(final_db_|users$|place_weekly$|_counted_|_bad_records$|_displaced_imports$|_\w+_authors$)';

-- No ANALYZE replaces the statistics of a column that is to have none, and only a superuser can delete them.
SET LOCAL ROLE NONE;
DELETE FROM pg_statistic USING pg_attribute
WHERE
    attrelid = starelid AND attnum = staattnum AND attstattarget = 0
    AND starelid IN ('final_db'::regclass, '_displaced_imports'::regclass, '_bad_records'::regclass);
SET LOCAL ROLE geotweets_owner;
