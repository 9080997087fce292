-- Earlier releases trusted an export that was written during its hour's last merge, or else its last filtering.
INSERT INTO _export_versions
SELECT DISTINCT
    e.hour,
    e.size,
    e.mtime_ns,
    TRUE AS is_accounted_for
FROM _export_files() AS e
INNER JOIN _hours AS h ON e.hour = h.hour
LEFT JOIN jsonb_each_text(nullif(current_setting('geotweets.filtered_during', TRUE), '')::jsonb) AS filtered
    ON e.hour = filtered.key::timestamp
WHERE e.is_export AND h.merged_at IS NOT NULL AND to_timestamp(e.mtime_ns / 1e9) <@ coalesce(
    filtered.value::tstzrange, tstzrange(h.merged_at - make_interval(secs => h.seconds + 0.1), h.merged_at, '[]')
);
