CREATE TABLE _used_feeds (feed _feed PRIMARY KEY);
COMMENT ON TABLE _used_feeds IS 'The feeds in whose folder a run has found files, even if none of them loaded.';
INSERT INTO _used_feeds
SELECT DISTINCT left(error, 3)::_feed FROM _hours
WHERE error ~ '^(cga|sbg)/';

CREATE TABLE _export_claim (output_dir text NOT NULL, owner text NOT NULL);
CREATE UNIQUE INDEX _export_claim_one_row ON _export_claim ((TRUE));
COMMENT ON TABLE _export_claim IS
'What we last wrote in the export folder''s mark. It tells a copy from the original where the mark is lost.';

CREATE TABLE _owed_exports (hour timestamp PRIMARY KEY);
COMMENT ON TABLE _owed_exports IS 'Hours whose export was skipped or became outdated while exports were off.';

-- No key, so that loaders which note the same month do not wait for each other.
CREATE TABLE _thinned_months (month date NOT NULL);
COMMENT ON TABLE _thinned_months IS 'Months of ids that lost rows, and whose partition may therefore be empty.';

ALTER TABLE _accepted_files ADD checksum text;
COMMENT ON COLUMN _accepted_files.checksum IS 'With it, a copy of the file is accepted too, whatever its mtime.';

ALTER TABLE settings ADD min_free_gb numeric NOT NULL DEFAULT 1 CHECK (min_free_gb BETWEEN 0 AND 1e9);
COMMENT ON COLUMN settings.min_free_gb IS 'A call stops before a disk that it writes to has less than this free.';
GRANT UPDATE (min_free_gb) ON settings TO geotweets_operator;

ALTER TABLE _calls ADD failures_in_a_row integer NOT NULL DEFAULT 0, ADD stopped_because text, ADD stop_hint text;

ALTER TABLE _tasks ADD db_bytes bigint, ADD export_bytes bigint, ADD db_growth bigint, ADD export_growth bigint;
CREATE INDEX ON _tasks (call_id)
WHERE is_taken AND result IS NULL;
COMMENT ON COLUMN _tasks.db_bytes IS 'About what the task writes. With NULL, it runs however full the disks are.';
COMMENT ON COLUMN _tasks.db_growth IS 'How much of db_bytes replaces nothing, if not all.';
