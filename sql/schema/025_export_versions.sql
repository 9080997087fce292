CREATE TABLE _export_versions (
    hour timestamp,
    size bigint,
    mtime_ns bigint,
    is_accounted_for boolean NOT NULL,
    PRIMARY KEY (hour, size, mtime_ns)
);
COMMENT ON TABLE _export_versions IS 'The versions of each hour''s exports that were published, filtered or read.';
COMMENT ON COLUMN _export_versions.is_accounted_for IS 'The hour''s provenance or _unscrubbed_hours has all its ids.';

CREATE TABLE _touched_hours (hour timestamp PRIMARY KEY, last_request integer NOT NULL);
COMMENT ON TABLE _touched_hours IS 'Hours that have had a forgotten tweet, which an old export would bring back.';

-- A file that was cleaned by hand no longer counts anything as forgotten, but a receipt has named it.
INSERT INTO _touched_hours
SELECT
    touched.hour,
    (SELECT coalesce(max(r.request), 0) FROM _requests_to_forget AS r) AS last_request
FROM (
    SELECT hour FROM _files
    WHERE forgotten > 0
    UNION
    SELECT make_timestamp(part[1]::int, part[2]::int, part[3]::int, part[4]::int, 0, 0) AS hour
    FROM _holding_files, regexp_match(_holding_files.path, '(\d{4})_(\d\d?)_(\d\d?)_(\d\d?)[.a-zA-Z2]+$') AS part
) AS touched
WHERE touched.hour IS NOT NULL;

-- For upgrade/025_export_versions.sql, which can look at the folder.
SELECT set_config('geotweets.filtered_during', jsonb_object_agg(to_jsonb(hour) #>> '{}', filtered_during)::text, TRUE)
FROM _hours
WHERE upper(filtered_during) > merged_at;
ALTER TABLE _hours DROP filtered_during;
