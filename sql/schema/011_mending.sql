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
