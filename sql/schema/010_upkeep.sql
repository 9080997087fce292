ALTER TABLE schedule ADD COLUMN time_zone text NOT NULL DEFAULT 'UTC', ALTER COLUMN jobs DROP NOT NULL;
COMMENT ON COLUMN schedule.jobs IS 'The connections that share the hours. NULL means settings.jobs.';
COMMENT ON COLUMN schedule.time_zone IS 'The one in which pg_cron reads cron. Only a superuser can ask pg_cron itself.';

-- No key, so that loaders which note the same month do not wait for each other.
CREATE TABLE _refills (month date NOT NULL, file_id integer NOT NULL, loaded_at timestamptz NOT NULL);
COMMENT ON TABLE _refills IS 'The files that held ids of a missing month when it began to be filled again.';
