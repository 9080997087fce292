ALTER TABLE settings ADD former_archive_ids uuid[] NOT NULL DEFAULT '{}';
COMMENT ON COLUMN settings.former_archive_ids IS 'Those of the archives that this one was copied from.';

CREATE TABLE _ledger_dirs (ledger_dir text PRIMARY KEY);
COMMENT ON TABLE _ledger_dirs IS 'Every folder that has been this archive''s ledger, and may still have its requests.';
INSERT INTO _ledger_dirs SELECT output_dir || '/.geotweets-ledger' FROM _output_dirs
UNION
SELECT ledger_dir FROM _export_claim
WHERE ledger_dir IS NOT NULL
UNION
SELECT substring(facts ->> 'ledger_file' FROM '^(.*)/') FROM _requests_to_forget
WHERE facts ->> 'ledger_file' IS NOT NULL;

-- A receipt now works these out when it is asked for.
UPDATE _requests_to_forget
SET facts = facts - '{ledger_file, other_schemas, imported_tables, earlier_output_dirs, unchecked_output_dirs}'::text[];
COMMENT ON COLUMN _requests_to_forget.facts IS 'For the receipt: what was found as it was made.';

CREATE INDEX ON _bad_records (file_id)
WHERE raw = '';
