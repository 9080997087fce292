ALTER TABLE settings ADD ledger_dir text CHECK (ledger_dir LIKE '/%');
COMMENT ON COLUMN settings.ledger_dir IS 'The folder of the ledger. NULL is .geotweets-ledger in output_dir.';

-- A dump from before this upgrade must come to the same id again, or it would refuse its own ledger.
UPDATE settings SET archive_id = (
    SELECT encode(substr(sha256(timestamptz_send(min(applied_at))), 1, 16), 'hex')::uuid FROM migrations
);

ALTER TABLE _requests_to_forget
ADD ledger_file text COLLATE "C" UNIQUE,
ADD asked_at timestamptz,
ADD reference text,
ADD is_replay boolean NOT NULL DEFAULT FALSE,
ADD rewritten_exports bigint NOT NULL DEFAULT 0,
ADD erased_on_doubt bigint NOT NULL DEFAULT 0,
ADD facts jsonb NOT NULL DEFAULT '{}';
COMMENT ON COLUMN _requests_to_forget.ledger_file IS
'Its name in the ledger, and its identity: a restored database counts requests from an older number.';
COMMENT ON COLUMN _requests_to_forget.is_replay IS 'It came from the ledger, or from another schema.';
COMMENT ON COLUMN _requests_to_forget.facts IS 'For the receipt: what was found as it was made, and as it was closed.';

CREATE TABLE _requested_ids (
    request integer NOT NULL,
    part bigint GENERATED ALWAYS AS IDENTITY,
    is_user boolean NOT NULL,
    ids bigint[] NOT NULL,
    PRIMARY KEY (request, part)
);
ALTER TABLE _requested_ids ALTER COLUMN ids SET STORAGE EXTERNAL;
COMMENT ON TABLE _requested_ids IS 'The ids that each request named, from which its file in the ledger is written.';

ALTER TABLE _export_claim ADD ledger_dir text, ADD lost_owner text;
COMMENT ON COLUMN _export_claim.ledger_dir IS 'The ledger that we last marked.';
COMMENT ON COLUMN _export_claim.lost_owner IS
'The owner whose mark or ledger a takeover did not find. Until this is NULL again, there is an alert.';

CREATE TABLE _output_dirs (output_dir text PRIMARY KEY);
COMMENT ON TABLE _output_dirs IS 'Every folder that this archive has exported to.';
INSERT INTO _output_dirs SELECT output_dir FROM settings;
