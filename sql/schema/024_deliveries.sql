ALTER TABLE _files
ADD is_cut boolean NOT NULL DEFAULT FALSE,
ADD is_misdated boolean NOT NULL DEFAULT FALSE,
ADD newest_hour timestamp;
COMMENT ON COLUMN _files.is_cut IS 'It ends within a record: it was cut, or was still growing.';
COMMENT ON COLUMN _files.is_misdated IS 'It has tweets, and none within 15 hours of its name.';
COMMENT ON COLUMN _files.newest_hour IS 'The hour of its newest tweet.';
CREATE INDEX ON _files (checksum, hour);
CREATE INDEX ON _files (feed, newest_hour);

-- The logs do not tell which line was a file's last. It cannot have come before the number of its records.
-- And CGA's older files, which have no lang, end in a tweet's text.
UPDATE _files AS f SET is_cut = TRUE, notes = f.notes || text 'it is cut, or still growing'
WHERE 'the last line has no row end' = any(f.notes) AND (
    (f.feed = 'cga' AND f.read > 0 AND 'missing columns: lang' = any(f.notes))
    OR EXISTS (
        SELECT 1 FROM _bad_records AS b
        WHERE b.file_id = f.file_id AND b.outcome = 'rejected' AND b.line > f.read
    )
);
