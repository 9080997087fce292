UPDATE _bad_records SET numbers = _whole_numbers_in(raw);
-- Release 0.2.0 emptied only one line of a torn tweet.
SELECT _scrub_rejects(hour) FROM rejects
WHERE raw = ''
GROUP BY hour;

DELETE FROM _retired_authors AS a USING _forgotten_users AS u, _requests_to_forget AS r
WHERE a.user_id = u.user_id AND r.request = u.request AND r.finished_at IS NOT NULL;

INSERT INTO _imported_tables (name) SELECT source FROM _imports
WHERE source NOT IN (SELECT c.oid::regclass::text FROM pg_class AS c);
SELECT _note_imported_tables(oid) FROM pg_class
WHERE oid::regclass::text IN (SELECT i.source FROM _imports AS i);

-- Earlier erasures left values in the statistics, and did not note which tables they touched.
INSERT INTO _touched_tables (name, request, needs_analyze)
SELECT
    quote_ident(c.relname) AS name,
    r.request,
    NOT starts_with(c.relname, '_') AS needs_analyze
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

-- The triggers did not note what a foreign key deleted, so the files of a month that has one are read once.
SELECT
    _watch_partition(t.tgrelid, m.month) AS watched,
    CASE WHEN c.oid IS NOT NULL THEN _unnote_month(m.month) END AS unnoted
FROM pg_trigger AS t
CROSS JOIN to_date(left(encode(t.tgargs, 'escape'), 10), 'YYYY-MM-DD') AS m (month)
LEFT JOIN pg_constraint AS c ON t.tgrelid = c.conrelid AND c.contype = 'f'
WHERE t.tgfoid = '_note_hand_edit'::regproc AND t.tgnargs = 1 AND _is_watched(t.tgrelid);
SET LOCAL ROLE geotweets_owner;
