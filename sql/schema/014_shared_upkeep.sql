-- No key, so that loaders which note the same hour do not wait for each other.
DO $$
BEGIN
    EXECUTE (
        SELECT format('ALTER TABLE _stale_hours DROP CONSTRAINT %I', conname) FROM pg_constraint
        WHERE conrelid = '_stale_hours'::regclass AND contype = 'p'
    );
END
$$;
CREATE INDEX ON _stale_hours (hour);
-- Without a key, a publication of all tables would refuse every DELETE.
ALTER TABLE _stale_hours REPLICA IDENTITY FULL;
COMMENT ON TABLE _stale_hours IS 'Hours of tweet_date that refresh_metrics has yet to count, some more than once.';
COMMENT ON COLUMN settings.track_changes IS 'Whether merges fill _stale_hours.';

-- Noted ids become hours. An array spans 66 s, and a tweet lies within 60 s of its id or is off time.
WITH noted (id) AS (
    SELECT ids[1] FROM _added_tweets
    WHERE ids <> '{}'
    UNION ALL
    SELECT message_id FROM _replaced_tweets
),

dates (tweet_date) AS (
    SELECT (id >> 22) + 1288834974657 + unnest(ARRAY[-126000, 126000]) FROM noted
    UNION ALL
    SELECT tweet_date FROM _replaced_tweets
    UNION ALL
    SELECT tweet_date FROM final_db
    WHERE abs((message_id >> 22) + 1288834974657 - tweet_date) > 60000 AND EXISTS (SELECT 1 FROM noted)
)

INSERT INTO _stale_hours
SELECT DISTINCT date_trunc('hour', timestamp 'epoch' + tweet_date * interval '1 millisecond')
FROM dates
WHERE tweet_date BETWEEN -2e14 AND 2e14;

-- The view reads these tables until install replaces it, just after this.
CREATE OR REPLACE VIEW metrics_status AS
SELECT
    refreshed_at,
    FALSE AS is_current
FROM _metrics_state;
DROP TABLE _added_tweets, _replaced_tweets;

-- Compressing them would save 6 bytes a tweet, and take a tenth of a count's time.
ALTER TABLE _counted_users ALTER user_ids SET STORAGE EXTERNAL;

-- Which hour these users left is not known. From one that is far from all, the search covers every hour.
ALTER TABLE _unsettled_users RENAME TO _users_without_hour;
CREATE TABLE _unsettled_users (
    user_id varchar COLLATE "C",
    hour timestamp,
    PRIMARY KEY (hour, user_id)
);
COMMENT ON TABLE _unsettled_users IS 'Users who left the hour of their first or latest tweet, and that hour.';
INSERT INTO _unsettled_users
SELECT
    user_id,
    '9999-01-01' AS hour
FROM _users_without_hour;
DROP TABLE _users_without_hour;

CREATE UNLOGGED TABLE _import_pieces (
    call_id bigint NOT NULL REFERENCES _calls ON DELETE CASCADE,
    lowest bigint NOT NULL,
    highest bigint NOT NULL,
    rows bigint NOT NULL,
    places tid[],
    PRIMARY KEY (call_id, lowest)
);
ALTER TABLE _import_pieces ALTER places SET STORAGE EXTERNAL;
COMMENT ON TABLE _import_pieces IS 'What an import has yet to copy, a quarter of an hour of ids a row.';
COMMENT ON COLUMN _import_pieces.places IS 'Where the rows lie in an old table that has no index to tell.';

CREATE UNLOGGED TABLE _findings (
    call_id bigint NOT NULL REFERENCES _calls ON DELETE CASCADE,
    task integer NOT NULL,
    finding jsonb NOT NULL
);
CREATE INDEX ON _findings (call_id, task);
COMMENT ON TABLE _findings IS 'The rows that a running verify or preview will return.';
