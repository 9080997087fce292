-- A Parquet copy can follow an erasure in a retired month, but no other change to it, so the two are told apart.
ALTER TABLE _month_stamps ADD is_erasure boolean NOT NULL DEFAULT FALSE;
COMMENT ON COLUMN _month_stamps.is_erasure IS 'Whether the change only took forgotten tweets away.';
