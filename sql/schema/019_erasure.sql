-- Entries that are doubles already stay, since nothing tells them from ids.
ALTER TABLE _forgotten_users ADD as_double text COLLATE "C" GENERATED ALWAYS AS (
    nullif(least(user_id::bigint, 9223372036854774784)::float8::bigint, user_id::bigint)::text
) STORED;
CREATE INDEX ON _forgotten_users (as_double)
WHERE as_double IS NOT NULL;
CREATE INDEX ON _forgotten_users (request);
COMMENT ON TABLE _forgotten_users IS 'The users who must stay away.';
COMMENT ON COLUMN _forgotten_users.as_double IS 'It matches only a user id that was written as a float.';

-- These have no key, so that connections which note the same thing do not wait for each other.
CREATE TABLE _disputed_authors (user_id text COLLATE "C" NOT NULL, message_id bigint NOT NULL);
CREATE INDEX ON _disputed_authors (user_id);
CREATE INDEX ON _disputed_authors (message_id);
ALTER TABLE _disputed_authors REPLICA IDENTITY FULL;
COMMENT ON TABLE _disputed_authors IS 'Users whom a copy of a tweet has named, while final_db may show another.';

CREATE TABLE _retired_authors (month date NOT NULL, user_id text COLLATE "C" NOT NULL, ids bigint[] NOT NULL);
CREATE INDEX ON _retired_authors (month, user_id);
ALTER TABLE _retired_authors REPLICA IDENTITY FULL;
COMMENT ON TABLE _retired_authors IS 'The tweets of each user in a retired month.';
ALTER TABLE _retired_months ADD retired_at timestamptz NOT NULL DEFAULT clock_timestamp();

CREATE TABLE _quoting_tables (name text NOT NULL);
ALTER TABLE _quoting_tables REPLICA IDENTITY FULL;
COMMENT ON TABLE _quoting_tables IS 'Tables whose statistics quote something that was erased.';

-- Their statistics would quote places and users, and no query needs them. Setting the type drops those that exist.
ALTER TABLE _counted_places ALTER places TYPE text[], ALTER places SET STATISTICS 0;
ALTER TABLE _counted_users ALTER user_ids TYPE text[], ALTER user_ids SET STATISTICS 0;
ALTER TABLE _counted_users ALTER user_ids SET STORAGE EXTERNAL;  -- Setting the type has reset this.

CREATE TABLE _unnoted_hours (hour timestamp PRIMARY KEY, awaits_files boolean NOT NULL DEFAULT FALSE);
INSERT INTO _unnoted_hours (hour) SELECT DISTINCT hour FROM _files
WHERE hour IS NOT NULL;
COMMENT ON TABLE _unnoted_hours IS 'Hours whose authors are not all noted. A search for users reads and notes them.';
COMMENT ON COLUMN _unnoted_hours.awaits_files IS 'Its files were gone, and all else is noted.';

DO $$
BEGIN
    EXECUTE (
        SELECT format('ALTER TABLE _unsearched_hours DROP CONSTRAINT %I', conname) FROM pg_constraint
        WHERE conrelid = '_unsearched_hours'::regclass AND contype = 'p'
    );
END
$$;
ALTER TABLE _unsearched_hours ADD request integer, ADD file_id integer, ADD suspects bigint[], REPLICA IDENTITY FULL;
CREATE INDEX ON _unsearched_hours (hour);
COMMENT ON COLUMN _unsearched_hours.suspects IS 'Tweets that are erased on doubt, unless that file clears them.';

CREATE INDEX ON _displaced_imports USING hash (user_id);  -- A B-tree would refuse a long value.
CREATE INDEX ON _files USING gin (forgotten_ids) WITH (fastupdate = off)
WHERE forgotten > 0;

CREATE TABLE _numbers_in_rejects (file_id integer PRIMARY KEY REFERENCES _files ON DELETE CASCADE, numbers float8[]);
CREATE INDEX ON _numbers_in_rejects USING gin (numbers) WITH (fastupdate = off);
CREATE INDEX ON _numbers_in_rejects (file_id)
WHERE numbers IS NULL;
INSERT INTO _numbers_in_rejects (file_id) SELECT DISTINCT file_id FROM _bad_records;
COMMENT ON TABLE _numbers_in_rejects IS 'Leads from an id to the files whose bad records may hold it.';
COMMENT ON COLUMN _numbers_in_rejects.numbers IS 'As doubles, which a rounded id also finds. NULL until they are read.';

ALTER TABLE _hours ADD without_values text;
ALTER TABLE _history ADD without_values text;
CREATE INDEX ON _hours (hour)
WHERE without_values IS NOT NULL;
CREATE INDEX ON _history (entry)
WHERE without_values IS NOT NULL;
COMMENT ON COLUMN _hours.without_values IS 'What an erasure puts in the place of an error that quotes a record.';
COMMENT ON COLUMN _history.without_values IS 'What an erasure puts in the place of a detail that quotes a record.';

-- Earlier errors were stored whole, in these words.
CREATE TEMP TABLE _split_errors ON COMMIT DROP AS
SELECT
    error,
    regexp_replace(
        regexp_replace(
            regexp_replace(error, '([(]first in line \d+): .*', '\1)'), '(, such as \d+|; it starts with .*)$', ''
        ),
        '(invalid input [^:]*): ".*"$', '\1'
    ) AS without_values
FROM (
    SELECT error FROM _hours
    UNION
    SELECT detail FROM _history
    WHERE state IN ('failed', 'held')
) AS errors;
UPDATE _hours SET without_values = s.without_values
FROM _split_errors AS s
WHERE s.error = _hours.error AND s.error <> s.without_values;
UPDATE _history SET without_values = s.without_values
FROM _split_errors AS s
WHERE s.error = _history.detail AND s.error <> s.without_values;
-- The note on an accepted file no longer quotes its start.
UPDATE _files SET notes = array(SELECT regexp_replace(unnest(notes), '; it starts with .*', ''))
WHERE array_to_string(notes, '') LIKE '%; it starts with %';
