ALTER TABLE _runs ADD hours tsrange;
COMMENT ON COLUMN _runs.hours IS 'Those that it was asked to load.';

-- One stamp a month is enough. Folded like this, each month keeps its version.
CREATE TEMP TABLE _folded_stamps ON COMMIT DROP AS
SELECT
    month,
    bit_xor(stamp) AS stamp
FROM _month_stamps
GROUP BY month;
TRUNCATE _month_stamps;
INSERT INTO _month_stamps SELECT * FROM _folded_stamps;  -- noqa: AM04
COMMENT ON TABLE _month_stamps IS 'Random numbers that together are a month''s version. Each change replaces them.';
