-- Errors were stored twice: whole, and without what they quote of a record. Only the second stays.
UPDATE _hours SET error = without_values
WHERE without_values IS NOT NULL;
UPDATE _history SET detail = without_values
WHERE without_values IS NOT NULL;
ALTER TABLE _hours DROP without_values;
ALTER TABLE _history DROP without_values;
ANALYZE _hours, _history;

-- A call that was cancelled has left such errors too. One that is running ends at any upgrade.
DELETE FROM _jobs;
ALTER TYPE _outcome ADD ATTRIBUTE problem text;
COMMENT ON COLUMN _outcome.problem IS 'What to store of the news of a task that did not succeed, if not all.';

DROP TABLE _thinned_months;

COMMENT ON TABLE settings IS 'One row, with the folders and limits of this archive. Install locks it to pause work.';
COMMENT ON TABLE _metrics_state IS 'One row: when the metrics were refreshed, and whether all must be counted again.';
COMMENT ON TABLE _file_ids IS 'The provenance: every id of each file, won or lost, in buckets of about a minute.';
