-- Install fills it in from the server's cores.
ALTER TABLE settings ADD jobs integer CHECK (jobs > 0);
COMMENT ON COLUMN settings.jobs IS 'How many connections share the work of one call.';
COMMENT ON COLUMN settings.feeder_command IS 'The command that starts the feeder and the programs beside it.';
GRANT UPDATE (jobs) ON settings TO geotweets_operator;

COMMENT ON TYPE _feed IS 'Where a copy of a tweet came from. _precedence ranks them.';
ALTER TABLE _files ADD corrected_times bigint NOT NULL DEFAULT 0, ADD checksum text;

CREATE TABLE _calls (
    call_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    step name NOT NULL,
    arguments jsonb NOT NULL,
    jobs integer NOT NULL,
    version text NOT NULL,
    who name NOT NULL DEFAULT session_user,
    pid integer NOT NULL DEFAULT pg_backend_pid(),
    started_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
COMMENT ON TABLE _calls IS 'The calls whose tasks are being shared among connections.';
COMMENT ON COLUMN _calls.step IS 'The function that does one task. It takes the call_id and the task.';

CREATE TABLE _tasks (
    call_id bigint NOT NULL REFERENCES _calls ON DELETE CASCADE,
    task integer NOT NULL,
    batch integer NOT NULL,
    hour timestamp,
    input jsonb,
    is_taken boolean NOT NULL DEFAULT FALSE,
    was_postponed boolean NOT NULL DEFAULT FALSE,
    result jsonb,
    PRIMARY KEY (call_id, task)
);
CREATE INDEX ON _tasks (call_id, is_taken, batch);
CREATE INDEX ON _tasks (call_id, hour);
COMMENT ON TABLE _tasks IS 'A call''s work, one transaction a row. A connection takes a whole batch at a time.';
COMMENT ON COLUMN _tasks.result IS 'NULL until the task is done.';

CREATE TABLE _history (
    entry bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL DEFAULT clock_timestamp(),
    who name NOT NULL DEFAULT session_user,
    action text NOT NULL,
    hour timestamp,
    state text,
    added bigint,
    changed bigint,
    removed bigint,
    detail text NOT NULL,
    hint text,
    pid integer NOT NULL DEFAULT pg_backend_pid()
);
CREATE INDEX ON _history (at);
CREATE INDEX ON _history (hour);
COMMENT ON TABLE _history IS 'What was done to the archive, and what was tried. Read it through history.';
