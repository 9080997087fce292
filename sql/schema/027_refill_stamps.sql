ALTER TABLE _month_stamps ADD is_refill boolean NOT NULL DEFAULT FALSE;
COMMENT ON COLUMN _month_stamps.is_refill IS 'Whether the change only brought back tweets that the archive had before.';
