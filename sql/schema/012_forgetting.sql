-- No role is granted any of these tables: the lists tell who asked to be forgotten.
CREATE TABLE _requests_to_forget (
    request integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    who name NOT NULL DEFAULT session_user,
    tweet_ids bigint NOT NULL,
    user_ids bigint NOT NULL,
    has_queued_search boolean NOT NULL DEFAULT FALSE,
    stages_done integer NOT NULL DEFAULT 0,
    removed bigint,
    finished_at timestamptz
);
COMMENT ON TABLE _requests_to_forget IS 'Each call of forget_tweets or forget_users, in numbers.';

-- No key, so that loaders which come upon the same tweet do not wait for each other.
CREATE TABLE _forgotten_tweets (bucket bigint NOT NULL, ids bigint[] NOT NULL);
CREATE INDEX ON _forgotten_tweets (bucket);
ALTER TABLE _forgotten_tweets ALTER COLUMN ids SET STORAGE EXTERNAL;
COMMENT ON TABLE _forgotten_tweets IS 'The tweets that must stay away, those of forgotten users included.';

CREATE TABLE _forgotten_users (user_id text COLLATE "C" PRIMARY KEY, request integer NOT NULL);
COMMENT ON TABLE _forgotten_users IS
'The users who must stay away, each also as the double that pandas makes of the id.';

CREATE TABLE _user_sieve (bits bytea NOT NULL);
ALTER TABLE _user_sieve ALTER COLUMN bits SET STORAGE EXTERNAL;
COMMENT ON TABLE _user_sieve IS
'One row, with a bit set for each forgotten user. It spares most look-ups in that list.';

CREATE TABLE _erasures (
    erasure bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    request integer,
    hour timestamp,
    ids bigint[] NOT NULL,
    removed bigint
);
ALTER TABLE _erasures ALTER COLUMN ids SET STORAGE EXTERNAL;
COMMENT ON TABLE _erasures IS 'Forgotten tweets to take out of the archive, in portions of one transaction each.';
COMMENT ON COLUMN _erasures.request IS 'NULL for the tweets of forgotten users that a load came upon.';
COMMENT ON COLUMN _erasures.hour IS 'The hour of that load, which has left them out already.';
COMMENT ON COLUMN _erasures.removed IS 'The rows that final_db lost. NULL until the portion is done.';

CREATE TABLE _unsearched_hours (hour timestamp PRIMARY KEY);
COMMENT ON TABLE _unsearched_hours IS 'Hours that have yet to be read for the tweets of newly forgotten users.';

CREATE TABLE _unscrubbed_hours (hour timestamp NOT NULL, ids bigint[] NOT NULL);
CREATE INDEX ON _unscrubbed_hours (hour);
ALTER TABLE _unscrubbed_hours ALTER COLUMN ids SET STORAGE EXTERNAL;
COMMENT ON TABLE _unscrubbed_hours IS 'Forgotten tweets that an hour''s export may still hold.';

CREATE TABLE _holding_files (request integer NOT NULL, path text COLLATE "C" NOT NULL);
CREATE INDEX ON _holding_files (request);
COMMENT ON TABLE _holding_files IS 'The delivered files that hold what a request erased. A path may repeat.';

-- Without a key, a site's publication of all tables would refuse their deletes.
ALTER TABLE _user_sieve REPLICA IDENTITY FULL;
ALTER TABLE _unscrubbed_hours REPLICA IDENTITY FULL;

ALTER TABLE _files
ADD forgotten_ids bigint[] NOT NULL DEFAULT '{}',
ADD forgotten bigint NOT NULL GENERATED ALWAYS AS (cardinality(forgotten_ids)) STORED,
DROP CONSTRAINT files_check,
ADD CONSTRAINT counts_add_up CHECK (read = kept + duplicate + rejected + cardinality(forgotten_ids));
COMMENT ON COLUMN _files.forgotten_ids IS 'The id of each record of a forgotten tweet. _file_ids has the others.';

ALTER TABLE _hours ADD filtered_during tstzrange;
COMMENT ON COLUMN _hours.filtered_during IS 'When forgotten tweets were last taken out of the export of a merge.';
