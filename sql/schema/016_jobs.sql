-- A call that was running when the upgrade began ends in an error, so its rows can go.
DELETE FROM _calls;

ALTER TABLE _calls RENAME TO _jobs;
ALTER TABLE _jobs RENAME call_id TO job_id;
ALTER TABLE _jobs RENAME jobs TO connections;
ALTER TABLE _jobs
DROP step,
ADD kind text NOT NULL,
ADD stages name[] NOT NULL,
ADD hours tsmultirange,
ADD span tsrange GENERATED ALWAYS AS (range_merge(hours)) STORED,
ADD is_scheduled boolean NOT NULL,
ADD memo jsonb NOT NULL DEFAULT '{}',
ADD problems text[] NOT NULL DEFAULT '{}',
ADD hints text[] NOT NULL DEFAULT '{}';
COMMENT ON TABLE _jobs IS 'One row for each running call. sql/functions/jobs/protocol.sql explains jobs.';
COMMENT ON COLUMN _jobs.stages IS 'The stages that have yet to begin, in order.';
COMMENT ON COLUMN _jobs.arguments IS 'As the caller gave them, so a stage must check them.';
COMMENT ON COLUMN _jobs.memo IS 'What one stage leaves for a later one.';
COMMENT ON COLUMN _jobs.problems IS 'The lines of the error in which the job will end.';

CREATE TYPE _task_state AS ENUM (
    'waiting',  -- From the start, and again after it was postponed.
    'taken',  -- By one connection, with the rest of its batch. It goes on to any other state.
    'done',
    'refused',  -- Its own input is at fault, such as a bad file.
    'failed'  -- For another cause, which may well fail the next task too.
);

ALTER TABLE _tasks RENAME call_id TO job_id;
ALTER TABLE _tasks
DROP is_taken,
DROP result,
ADD step name NOT NULL,
ADD progress text NOT NULL,
ADD state _task_state NOT NULL DEFAULT 'waiting',
ADD taken_by integer,
ADD problem text,
ADD hint text,
ADD output jsonb;
CREATE INDEX ON _tasks (job_id, state, batch);
COMMENT ON TABLE _tasks IS 'A job''s work, one transaction a row. A connection takes a whole batch at a time.';
COMMENT ON COLUMN _tasks.progress IS 'Its place among the tasks that were added with it, as in 3/57.';

CREATE TYPE _new_task AS (batch numeric, hour timestamp, input jsonb, db_bytes bigint);
CREATE TYPE _outcome AS (state _task_state, news text, hint text, output jsonb);

ALTER TABLE _import_pieces RENAME call_id TO job_id;
ALTER TABLE _findings RENAME call_id TO job_id;

CREATE TYPE _file_version AS (size bigint, mtime_ns bigint, checksum text);

ALTER TABLE _files ADD is_damaged boolean NOT NULL DEFAULT FALSE;
COMMENT ON COLUMN _files.is_damaged IS 'It was accepted, and not all of it could be read.';
UPDATE _files SET is_damaged = TRUE
WHERE
    EXISTS (
        SELECT 1 FROM unnest(notes) AS note
        WHERE starts_with(note, 'accepted, though')
    )
    OR rejected > 0 AND EXISTS (
        SELECT 1 FROM _accepted_files AS a
        WHERE a.path = _files.path AND a.size = _files.size
    );

DROP FUNCTION IF EXISTS _request_label;  -- Postgres 15 would not alter a table whose row it takes.
ALTER TABLE _requests_to_forget ADD has_searched_final_db boolean NOT NULL DEFAULT FALSE;
UPDATE _requests_to_forget SET has_searched_final_db = stages_done > 0;
ALTER TABLE _requests_to_forget DROP stages_done;

ALTER TABLE settings ADD archive_id uuid NOT NULL DEFAULT gen_random_uuid();
COMMENT ON COLUMN settings.archive_id IS 'Tells this archive from any other. A dump keeps it.';

-- No key, so that loaders which note the same month do not wait for each other.
CREATE TABLE _month_stamps (
    month date NOT NULL,
    stamp bigint NOT NULL DEFAULT uuid_hash_extended(gen_random_uuid(), 0),
    is_refill boolean NOT NULL DEFAULT FALSE
);
COMMENT ON TABLE _month_stamps IS 'Random numbers that together are a month''s version. Each change replaces them.';
COMMENT ON COLUMN _month_stamps.is_refill IS 'Whether the change only brought back tweets that the archive had before.';
INSERT INTO _month_stamps (month)
SELECT month FROM generate_series(timestamp '2010-11-01', now() AT TIME ZONE 'UTC', interval '1 month') AS month;

-- Without a key, a site's publication of all tables would refuse their updates and deletes.
ALTER TABLE settings REPLICA IDENTITY FULL;
ALTER TABLE schedule REPLICA IDENTITY FULL;
ALTER TABLE hourly_counts REPLICA IDENTITY FULL;
ALTER TABLE _metrics_state REPLICA IDENTITY FULL;
ALTER TABLE _refills REPLICA IDENTITY FULL;
ALTER TABLE _export_claim REPLICA IDENTITY FULL;
ALTER TABLE _thinned_months REPLICA IDENTITY FULL;
ALTER TABLE _forgotten_tweets REPLICA IDENTITY FULL;
ALTER TABLE _holding_files REPLICA IDENTITY FULL;
ALTER TABLE _month_stamps REPLICA IDENTITY FULL;
