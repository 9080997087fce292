CREATE OR REPLACE VIEW rejects AS
SELECT
    f.path,
    b.line,
    b.outcome,
    b.cause || ': ' || b.detail AS reason,
    b.raw,
    b.cause,
    f.hour
FROM _bad_records AS b
INNER JOIN _files AS f ON b.file_id = f.file_id;

COMMENT ON VIEW rejects IS 'Each rejected or repaired record. Group by cause, the reason without its value.';
GRANT SELECT ON rejects TO geotweets_reader;
