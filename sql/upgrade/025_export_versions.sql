-- Earlier releases trusted an export that was written during its hour's last merge, or else its last filtering.
INSERT INTO _export_versions
SELECT DISTINCT hour, e.size, e.mtime_ns, TRUE
FROM _export_files() AS e
JOIN _hours AS h USING (hour)
LEFT JOIN (
    SELECT key::timestamp AS hour, value::tstzrange AS filtered_during
    FROM jsonb_each_text(nullif(current_setting('geotweets.filtered_during', TRUE), '')::jsonb)
) AS f USING (hour)
WHERE e.is_export AND h.merged_at IS NOT NULL AND to_timestamp(e.mtime_ns / 1e9) <@ coalesce(
    f.filtered_during, tstzrange(h.merged_at - make_interval(secs => h.seconds + 0.1), h.merged_at, '[]')
);
