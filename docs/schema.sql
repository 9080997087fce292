-- The tables of geotweets, as the migrations leave them. `make format` writes this file.
-- A name that starts with an underscore is private, and may change in any release.

CREATE TYPE _feed AS ENUM ('sbg', 'import', 'cga');
CREATE TYPE _file_version AS (size bigint, mtime_ns bigint, checksum text);
CREATE TYPE _new_task AS (batch numeric, hour timestamp, input jsonb, db_bytes bigint);
CREATE TYPE _outcome AS (state _task_state, news text, hint text, output jsonb, problem text);
CREATE TYPE _task_state AS ENUM ('waiting', 'taken', 'done', 'refused', 'failed');

-- The archive: one row a tweet, in one partition a month of ids.
CREATE TABLE final_db (
    message_id bigint NOT NULL,
    -- UTC epoch milliseconds.
    tweet_date bigint,
    tweet_text varchar,
    tags varchar,
    tweet_lang varchar,
    source varchar,
    place varchar,
    retweets bigint,
    tweet_favorites bigint,
    photo_url varchar,
    quoted_status_id bigint,
    user_id varchar,
    user_name varchar,
    user_location varchar,
    followers bigint,
    friends bigint,
    user_favorites bigint,
    -- The number of tweets that the user had written.
    status bigint,
    user_lang varchar,
    latitude double precision,
    longitude double precision,
    -- 1 Salzburg REST, 2 CGA, 3 Salzburg stream, 4 Harvard Medical School, 5 Heidelberg, 6 Archive.org.
    data_source smallint[],
    gps boolean,
    -- How far off the position may be, in metres.
    spatialerror double precision,
    reply_to_user_id varchar,
    reply_to_tweet_id varchar,
    place_id varchar,
    PRIMARY KEY (message_id)
) PARTITION BY RANGE (message_id);
CREATE INDEX ON ONLY final_db (tweet_date) WHERE abs((message_id >> 22) + '1288834974657'::bigint - tweet_date) > 60000;

-- A metric: tweets by hour of tweet_date, language, feed and GPS.
CREATE TABLE hourly_counts (
    hour timestamp NOT NULL,
    tweet_lang varchar,
    -- cga where data_source is {2}, otherwise sbg.
    feed text NOT NULL,
    gps boolean,
    tweets bigint NOT NULL
);
CREATE INDEX ON hourly_counts (hour);

-- The files of sql/schema that have been applied.
CREATE TABLE migrations (
    name text NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (name)
);

-- A metric: tweets by place and week. A week is named by its Monday.
CREATE TABLE place_weekly (
    week date NOT NULL,
    place varchar NOT NULL,
    tweets bigint NOT NULL,
    PRIMARY KEY (week, place)
);

-- What pg_cron should run, if anything. Its own tables may be in another database, and are not dumped with ours.
CREATE TABLE schedule (
    cron text NOT NULL,
    lookback_days integer NOT NULL,
    -- The connections that share the hours. NULL means settings.jobs.
    jobs integer,
    metrics boolean NOT NULL,
    role name NOT NULL,
    indexes boolean NOT NULL DEFAULT false,
    -- The one in which pg_cron reads cron. Only a superuser can ask pg_cron itself.
    time_zone text NOT NULL DEFAULT 'UTC'::text,
    -- When it was set. No run was due before.
    since timestamptz NOT NULL DEFAULT now(),
    CHECK (jobs > 0),
    CHECK (lookback_days > 0)
);
CREATE UNIQUE INDEX ON schedule ((true));

-- One row, with the folders and limits of this archive. Install locks it to pause work.
CREATE TABLE settings (
    version text NOT NULL,
    -- The command that starts the feeder and the programs beside it.
    feeder_command text[] NOT NULL,
    data_dir text NOT NULL,
    output_dir text NOT NULL,
    export_format text NOT NULL DEFAULT 'csv'::text,
    -- A file fails when more than 10 of its records, and more than this share, are rejected or repaired.
    max_bad_percent numeric NOT NULL DEFAULT 5,
    -- For a trial: load only this many records of each file.
    max_rows integer,
    -- Whether merges fill _stale_hours.
    track_changes boolean NOT NULL DEFAULT false,
    -- How many connections share the work of one call.
    jobs integer,
    -- A call stops before a disk that it writes to has less than this free.
    min_free_gb numeric NOT NULL DEFAULT 1,
    -- Tells this archive from any other. A dump keeps it.
    archive_id uuid NOT NULL DEFAULT gen_random_uuid(),
    -- Whether index_months builds the word index. Its p_words sets this.
    index_words boolean NOT NULL DEFAULT false,
    -- The folder of the ledger. NULL is .geotweets-ledger in output_dir.
    ledger_dir text,
    -- Those of the archives that this one was copied from.
    former_archive_ids uuid[] NOT NULL DEFAULT '{}'::uuid[],
    CHECK (data_dir ~~ '/%'::text),
    CHECK (export_format = ANY (ARRAY['csv'::text, 'csv.gz'::text, 'off'::text])),
    CHECK (jobs > 0),
    CHECK (ledger_dir ~~ '/%'::text),
    CHECK (max_bad_percent >= 0::numeric AND max_bad_percent <= 100::numeric),
    CHECK (max_rows > 0),
    CHECK (min_free_gb >= 0::numeric AND min_free_gb <= '1000000000'::numeric),
    CHECK (output_dir ~~ '/%'::text)
);
CREATE UNIQUE INDEX ON settings ((true));

-- A metric: one row a user, with the profile from their latest tweet.
CREATE TABLE users (
    user_id varchar NOT NULL,
    tweets bigint NOT NULL,
    first_seen timestamp,
    last_seen timestamp,
    user_name varchar,
    user_location varchar,
    followers bigint,
    friends bigint,
    user_favorites bigint,
    status bigint,
    user_lang varchar,
    PRIMARY KEY (user_id)
);

-- Versions of damaged files that may load as far as they are readable.
CREATE TABLE _accepted_files (
    path text NOT NULL,
    size bigint NOT NULL,
    mtime_ns bigint NOT NULL,
    accepted_by name NOT NULL DEFAULT SESSION_USER,
    accepted_at timestamptz NOT NULL DEFAULT now(),
    -- With it, a copy of the file is accepted too, whatever its mtime.
    checksum text,
    PRIMARY KEY (path, size, mtime_ns)
);

-- Records that did not load as written. Read it through rejects.
CREATE TABLE _bad_records (
    file_id integer NOT NULL,
    line integer NOT NULL,
    outcome text NOT NULL,
    cause text NOT NULL,
    detail text NOT NULL,
    raw bytea NOT NULL,
    -- Leads from an id to the record. As doubles, which a rounded id also finds.
    numbers double precision[],
    CHECK (outcome = ANY (ARRAY['rejected'::text, 'repaired'::text])),
    FOREIGN KEY (file_id) REFERENCES _files(file_id) ON DELETE CASCADE,
    PRIMARY KEY (file_id, line)
);
CREATE INDEX ON _bad_records (file_id) WHERE raw = '\x'::bytea;
CREATE INDEX ON _bad_records USING gin (numbers) WITH (fastupdate=off);

-- What each hour added to place_weekly, so that a recount can take it back.
CREATE TABLE _counted_places (
    hour timestamp NOT NULL,
    places text[] NOT NULL,
    tweets integer[] NOT NULL,
    PRIMARY KEY (hour)
);

-- What each hour added to users, so that a recount can take it back.
CREATE TABLE _counted_users (
    hour timestamp NOT NULL,
    user_ids text[] NOT NULL,
    tweets integer[] NOT NULL,
    -- Each user's last tweet of the hour, from which their profile may come. NULL if an earlier release counted it.
    profile_ids bigint[],
    PRIMARY KEY (hour)
);

-- Imported rows that a different Salzburg copy stands in for. They have no file to be read from again.
CREATE TABLE _displaced_imports (
    message_id bigint NOT NULL,
    tweet_date bigint,
    tweet_text varchar,
    tags varchar,
    tweet_lang varchar,
    source varchar,
    place varchar,
    retweets bigint,
    tweet_favorites bigint,
    photo_url varchar,
    quoted_status_id bigint,
    user_id varchar,
    user_name varchar,
    user_location varchar,
    followers bigint,
    friends bigint,
    user_favorites bigint,
    status bigint,
    user_lang varchar,
    latitude double precision,
    longitude double precision,
    data_source smallint[],
    gps boolean,
    spatialerror double precision,
    reply_to_user_id varchar,
    reply_to_tweet_id varchar,
    place_id varchar,
    PRIMARY KEY (message_id)
);
CREATE INDEX ON _displaced_imports USING hash (user_id);

-- Users whom a copy of a tweet has named, while final_db may show another.
CREATE TABLE _disputed_authors (
    user_id text NOT NULL,
    message_id bigint NOT NULL
);
CREATE INDEX ON _disputed_authors (message_id);
CREATE INDEX ON _disputed_authors (user_id);

-- Forgotten tweets to take out of the archive, in portions of one transaction each.
CREATE TABLE _erasures (
    erasure bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    -- NULL for the tweets of forgotten users that a load came upon.
    request integer,
    -- The hour of that load, which has left them out already.
    hour timestamp,
    ids bigint[] NOT NULL,
    -- The rows that final_db lost. NULL until the portion is done.
    removed bigint,
    PRIMARY KEY (erasure)
);

-- What we last wrote in the export folder's mark. It tells a copy from the original where the mark is lost.
CREATE TABLE _export_claim (
    output_dir text NOT NULL,
    owner text NOT NULL,
    -- The ledger that we last marked.
    ledger_dir text,
    -- The owner whose mark or ledger a takeover did not find. Until this is NULL again, there is an alert.
    lost_owner text
);
CREATE UNIQUE INDEX ON _export_claim ((true));

-- The versions of each hour's exports that were published, filtered or read.
CREATE TABLE _export_versions (
    hour timestamp NOT NULL,
    size bigint NOT NULL,
    mtime_ns bigint NOT NULL,
    -- The hour's provenance or _unscrubbed_hours has all its ids.
    is_accounted_for boolean NOT NULL,
    PRIMARY KEY (hour, size, mtime_ns)
);

-- The provenance: every id of each file, won or lost, in buckets of about a minute.
CREATE TABLE _file_ids (
    file_id integer NOT NULL,
    bucket bigint NOT NULL,
    ids bigint[] NOT NULL,
    FOREIGN KEY (file_id) REFERENCES _files(file_id) ON DELETE CASCADE,
    PRIMARY KEY (file_id, bucket)
);
CREATE INDEX ON _file_ids (bucket);

-- The version of each file that final_db reflects, and any imported table. Read it through file_log.
CREATE TABLE _files (
    file_id integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    path text NOT NULL,
    feed _feed NOT NULL,
    hour timestamp,
    size bigint,
    mtime_ns bigint,
    read bigint NOT NULL DEFAULT 0,
    kept bigint NOT NULL DEFAULT 0,
    duplicate bigint NOT NULL DEFAULT 0,
    rejected bigint NOT NULL DEFAULT 0,
    repaired bigint NOT NULL DEFAULT 0,
    rounded_ids bigint NOT NULL DEFAULT 0,
    notes text[] NOT NULL DEFAULT '{}'::text[],
    loaded_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    corrected_times bigint NOT NULL DEFAULT 0,
    checksum text,
    -- The id of each record of a forgotten tweet. _file_ids has the others.
    forgotten_ids bigint[] NOT NULL DEFAULT '{}'::bigint[],
    forgotten bigint NOT NULL GENERATED ALWAYS AS (cardinality(forgotten_ids)) STORED,
    -- It was accepted, and not all of it could be read.
    is_damaged boolean NOT NULL DEFAULT false,
    -- It ends within a record: it was cut, or was still growing.
    is_cut boolean NOT NULL DEFAULT false,
    -- It has tweets, and none within 15 hours of its name.
    is_misdated boolean NOT NULL DEFAULT false,
    -- The hour of its newest tweet.
    newest_hour timestamp,
    -- That of the last copy that redact made of this version.
    redacted_checksum text,
    CHECK ((hour IS NULL) = (feed = 'import'::_feed)),
    CHECK (read = (kept + duplicate + rejected + cardinality(forgotten_ids))),
    PRIMARY KEY (file_id),
    UNIQUE (path)
);
CREATE INDEX ON _files (checksum, hour);
CREATE INDEX ON _files (feed, newest_hour);
CREATE INDEX ON _files (hour);
CREATE INDEX ON _files (hour) WHERE mtime_ns IS NULL;
CREATE INDEX ON _files USING gin (forgotten_ids) WITH (fastupdate=off) WHERE forgotten > 0;

-- The rows that a running verify or preview will return.
CREATE UNLOGGED TABLE _findings (
    job_id bigint NOT NULL,
    task integer NOT NULL,
    finding jsonb NOT NULL,
    FOREIGN KEY (job_id) REFERENCES _jobs(job_id) ON DELETE CASCADE
);
CREATE INDEX ON _findings (job_id, task);

-- The tweets that must stay away, those of forgotten users included.
CREATE TABLE _forgotten_tweets (
    bucket bigint NOT NULL,
    ids bigint[] NOT NULL
);
CREATE INDEX ON _forgotten_tweets (bucket);

-- The users who must stay away.
CREATE TABLE _forgotten_users (
    user_id text NOT NULL,
    request integer NOT NULL,
    -- It matches only a user id that was written as a float.
    as_double text GENERATED ALWAYS AS (NULLIF(LEAST(user_id::bigint, '9223372036854774784'::bigint)::double precision::bigint, user_id::bigint)::text) STORED,
    PRIMARY KEY (user_id)
);
CREATE INDEX ON _forgotten_users (as_double) WHERE as_double IS NOT NULL;
CREATE INDEX ON _forgotten_users (request);

-- What was done to the archive, and what was tried. Read it through history.
CREATE TABLE _history (
    entry bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    who name NOT NULL DEFAULT SESSION_USER,
    action text NOT NULL,
    hour timestamp,
    state text,
    added bigint,
    changed bigint,
    removed bigint,
    detail text NOT NULL,
    hint text,
    pid integer NOT NULL DEFAULT pg_backend_pid(),
    PRIMARY KEY (entry)
);
CREATE INDEX ON _history (at);
CREATE INDEX ON _history (hour);

-- The delivered files that hold what a request erased. A path may repeat.
CREATE TABLE _holding_files (
    request integer NOT NULL,
    path text NOT NULL
);
CREATE INDEX ON _holding_files (request);

-- One row for each hour that was tried. Read it through hour_status.
CREATE TABLE _hours (
    hour timestamp NOT NULL,
    state text NOT NULL,
    error text,
    hint text,
    attempted_at timestamptz NOT NULL,
    added bigint,
    changed bigint,
    removed bigint,
    max_rows integer,
    reprocessed boolean,
    seconds real,
    merged_at timestamptz,
    CHECK ((error IS NOT NULL) = (state = ANY (ARRAY['failed'::text, 'held'::text]))),
    CHECK (state = ANY (ARRAY['done'::text, 'partial'::text, 'failed'::text, 'held'::text])),
    PRIMARY KEY (hour)
);

-- What an import has yet to copy, a quarter of an hour of ids a row.
CREATE UNLOGGED TABLE _import_pieces (
    job_id bigint NOT NULL,
    lowest bigint NOT NULL,
    highest bigint NOT NULL,
    rows bigint NOT NULL,
    -- Where the rows lie in an old table that has no index to tell.
    places tid[],
    FOREIGN KEY (job_id) REFERENCES _jobs(job_id) ON DELETE CASCADE,
    PRIMARY KEY (job_id, lowest)
);

-- The tables that held the rows of each import, as they were called then.
CREATE TABLE _imported_tables (
    name text NOT NULL,
    table_oid oid,
    -- That of _imports. Restoring a dump changes it, and all oids.
    imports_oid oid
);

-- Each imported table, and the last id copied while its import is unfinished.
CREATE TABLE _imports (
    source text NOT NULL,
    resume_after bigint,
    PRIMARY KEY (source)
);

-- One row for each running call. sql/functions/jobs/protocol.sql explains jobs.
CREATE TABLE _jobs (
    job_id bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    -- As the caller gave them, so a stage must check them.
    arguments jsonb NOT NULL,
    connections integer NOT NULL,
    version text NOT NULL,
    who name NOT NULL DEFAULT SESSION_USER,
    pid integer NOT NULL DEFAULT pg_backend_pid(),
    started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    failures_in_a_row integer NOT NULL DEFAULT 0,
    stopped_because text,
    stop_hint text,
    kind text NOT NULL,
    -- The stages that have yet to begin, in order.
    stages name[] NOT NULL,
    hours tsmultirange,
    span tsrange GENERATED ALWAYS AS (range_merge(hours)) STORED,
    is_scheduled boolean NOT NULL,
    -- What one stage leaves for a later one.
    memo jsonb NOT NULL DEFAULT '{}'::jsonb,
    -- The lines of the error in which the job will end.
    problems text[] NOT NULL DEFAULT '{}'::text[],
    hints text[] NOT NULL DEFAULT '{}'::text[],
    stage_started_at timestamptz,
    PRIMARY KEY (job_id)
);

-- Every folder that has been this archive's ledger, and may still have its requests.
CREATE TABLE _ledger_dirs (
    ledger_dir text NOT NULL,
    PRIMARY KEY (ledger_dir)
);

-- One row: when the metrics were refreshed, and whether all must be counted again.
CREATE TABLE _metrics_state (
    queue_every_hour boolean NOT NULL,
    refreshed_at timestamptz
);

-- Random numbers that together are a month's version. Each change replaces them.
CREATE TABLE _month_stamps (
    month date NOT NULL,
    stamp bigint NOT NULL DEFAULT uuid_hash_extended(gen_random_uuid(), 0::bigint),
    -- Whether the change only brought back tweets that the archive had before.
    is_refill boolean NOT NULL DEFAULT false,
    -- Whether the change only took forgotten tweets away.
    is_erasure boolean NOT NULL DEFAULT false
);

-- Every folder that this archive has exported to.
CREATE TABLE _output_dirs (
    output_dir text NOT NULL,
    PRIMARY KEY (output_dir)
);

-- Hours whose export was skipped or became outdated while exports were off.
CREATE TABLE _owed_exports (
    hour timestamp NOT NULL,
    PRIMARY KEY (hour)
);

-- The files that held ids of a missing month when it began to be filled again.
CREATE TABLE _refills (
    month date NOT NULL,
    file_id integer NOT NULL,
    loaded_at timestamptz NOT NULL,
    -- Of the partition that restore_month began with. It tells one that is still empty from one that was emptied
    -- again.
    partition_file oid
);
CREATE INDEX ON _refills (file_id);

-- The ids that each request named, from which its file in the ledger is written.
CREATE TABLE _requested_ids (
    request integer NOT NULL,
    part bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    is_user boolean NOT NULL,
    ids bigint[] NOT NULL,
    PRIMARY KEY (request, part)
);

-- Each call of forget_tweets or forget_users, in numbers.
CREATE TABLE _requests_to_forget (
    request integer NOT NULL GENERATED ALWAYS AS IDENTITY,
    who name NOT NULL DEFAULT SESSION_USER,
    tweet_ids bigint NOT NULL,
    user_ids bigint NOT NULL,
    has_queued_search boolean NOT NULL DEFAULT false,
    removed bigint,
    finished_at timestamptz,
    has_searched_final_db boolean NOT NULL DEFAULT false,
    -- Its name in the ledger, and its identity: a restored database counts requests from an older number.
    ledger_file text,
    asked_at timestamptz,
    reference text,
    -- It came from the ledger, or from another schema.
    is_replay boolean NOT NULL DEFAULT false,
    rewritten_exports bigint NOT NULL DEFAULT 0,
    erased_on_doubt bigint NOT NULL DEFAULT 0,
    -- For the receipt: what was found as it was made.
    facts jsonb NOT NULL DEFAULT '{}'::jsonb,
    PRIMARY KEY (request),
    UNIQUE (ledger_file)
);

-- The tweets of each user in a retired month.
CREATE TABLE _retired_authors (
    month date NOT NULL,
    user_id text NOT NULL,
    ids bigint[] NOT NULL
);
CREATE INDEX ON _retired_authors (month, user_id);

-- The hours of tweet_date in which each bucket of retired ids has had tweets. It leads the metrics to their files.
CREATE TABLE _retired_buckets (
    month date NOT NULL,
    bucket bigint NOT NULL,
    hour timestamp NOT NULL,
    FOREIGN KEY (month) REFERENCES _retired_months(month) ON DELETE CASCADE,
    PRIMARY KEY (bucket, hour, month)
);
CREATE INDEX ON _retired_buckets (hour);
CREATE INDEX ON _retired_buckets (month, hour);

-- Months of ids that have no partition on purpose. Their provenance stays.
CREATE TABLE _retired_months (
    month date NOT NULL,
    retired_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (month)
);

-- Each call that loads new files, from before its first check. It outlasts its row in _jobs.
CREATE TABLE _runs (
    job_id bigint NOT NULL,
    -- Its place in history, which shows a run that went wrong.
    entry bigint NOT NULL DEFAULT nextval('_history_entry_seq'::regclass),
    who name NOT NULL DEFAULT SESSION_USER,
    pid integer NOT NULL DEFAULT pg_backend_pid(),
    is_scheduled boolean NOT NULL,
    started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    ended_at timestamptz,
    -- It never quotes a tweet, so an erasure need not look here.
    error text,
    hint text,
    -- Those that it was asked to load.
    hours tsrange,
    PRIMARY KEY (job_id)
);
CREATE INDEX ON _runs (job_id) WHERE ended_at IS NULL OR error IS NOT NULL;

-- Hours of tweet_date that refresh_metrics has yet to count, some more than once.
CREATE TABLE _stale_hours (
    hour timestamp NOT NULL
);
CREATE INDEX ON _stale_hours (hour);

-- A job's work, one transaction a row. A connection takes a whole batch at a time.
CREATE TABLE _tasks (
    job_id bigint NOT NULL,
    task integer NOT NULL,
    batch integer NOT NULL,
    hour timestamp,
    input jsonb,
    was_postponed boolean NOT NULL DEFAULT false,
    -- About what the task writes. With NULL, it runs however full the disks are.
    db_bytes bigint,
    export_bytes bigint,
    -- How much of db_bytes replaces nothing, if not all.
    db_growth bigint,
    export_growth bigint,
    step name NOT NULL,
    -- Its place among the tasks that were added with it, as in 3/57.
    progress text NOT NULL,
    state _task_state NOT NULL DEFAULT 'waiting'::_task_state,
    taken_by integer,
    problem text,
    hint text,
    output jsonb,
    FOREIGN KEY (job_id) REFERENCES _jobs(job_id) ON DELETE CASCADE,
    PRIMARY KEY (job_id, task)
);
CREATE INDEX ON _tasks (job_id, hour);
CREATE INDEX ON _tasks (job_id, state, batch);

-- Hours that have had a forgotten tweet, which an old export would bring back.
CREATE TABLE _touched_hours (
    hour timestamp NOT NULL,
    last_request integer NOT NULL,
    PRIMARY KEY (hour)
);

-- The tables that an erasure changed while a request was open, some more than once.
CREATE TABLE _touched_tables (
    name text NOT NULL,
    request integer,
    needs_analyze boolean NOT NULL
);
CREATE INDEX ON _touched_tables (name) WHERE needs_analyze;

-- Hours whose authors are not all noted. A search for users reads and notes them.
CREATE TABLE _unnoted_hours (
    hour timestamp NOT NULL,
    -- Its files were gone, and all else is noted.
    awaits_files boolean NOT NULL DEFAULT false,
    PRIMARY KEY (hour)
);

-- Forgotten tweets that an hour's export may still hold.
CREATE TABLE _unscrubbed_hours (
    hour timestamp NOT NULL,
    ids bigint[] NOT NULL
);
CREATE INDEX ON _unscrubbed_hours (hour);

-- Hours that have yet to be read for the tweets of newly forgotten users.
CREATE TABLE _unsearched_hours (
    hour timestamp NOT NULL,
    request integer,
    file_id integer,
    -- Tweets that are erased on doubt, unless that file clears them.
    suspects bigint[]
);
CREATE INDEX ON _unsearched_hours (hour);

-- Users who left the hour of their first or latest tweet, and that hour.
CREATE TABLE _unsettled_users (
    user_id varchar NOT NULL,
    hour timestamp NOT NULL,
    PRIMARY KEY (hour, user_id)
);

-- The feeds in whose folder a run has found files, even if none of them loaded.
CREATE TABLE _used_feeds (
    feed _feed NOT NULL,
    PRIMARY KEY (feed)
);

-- One row, with a bit set for each forgotten user. It spares most look-ups in that list.
CREATE TABLE _user_sieve (
    bits bytea NOT NULL
);
