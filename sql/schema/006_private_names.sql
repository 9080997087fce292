-- A name without a leading underscore is public, and in the manual.
ALTER TYPE feed RENAME TO _feed;
ALTER TABLE hours RENAME TO _hours;
ALTER TABLE files RENAME TO _files;
ALTER TABLE imports RENAME TO _imports;
ALTER TABLE file_ids RENAME TO _file_ids;
ALTER TABLE bad_records RENAME TO _bad_records;
ALTER TABLE accepted_files RENAME TO _accepted_files;
ALTER TABLE displaced_imports RENAME TO _displaced_imports;
ALTER TABLE added_tweets RENAME TO _added_tweets;
ALTER TABLE replaced_tweets RENAME TO _replaced_tweets;
ALTER TABLE counted_users RENAME TO _counted_users;
ALTER TABLE counted_places RENAME TO _counted_places;
ALTER TABLE stale_hours RENAME TO _stale_hours;
ALTER TABLE unsettled_users RENAME TO _unsettled_users;
ALTER TABLE metrics_state RENAME TO _metrics_state;
