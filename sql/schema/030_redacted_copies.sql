ALTER TABLE _files ADD redacted_checksum text;
COMMENT ON COLUMN _files.redacted_checksum IS 'That of the last copy that redact made of this version.';
