CREATE TABLE _runs (
    job_id bigint PRIMARY KEY,
    entry bigint NOT NULL DEFAULT nextval('_history_entry_seq'),
    who name NOT NULL DEFAULT session_user,
    pid integer NOT NULL DEFAULT pg_backend_pid(),
    is_scheduled boolean NOT NULL,
    started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    ended_at timestamptz,
    error text,
    hint text,
    hours tsrange
);
CREATE INDEX ON _runs (job_id) WHERE ended_at IS NULL OR error IS NOT NULL;
COMMENT ON TABLE _runs IS 'Each call that loads new files, from before its first check. It outlasts its row in _jobs.';
COMMENT ON COLUMN _runs.entry IS 'Its place in history, which shows a run that went wrong.';
COMMENT ON COLUMN _runs.hours IS 'Those that it was asked to load.';
COMMENT ON COLUMN _runs.error IS 'It never quotes a tweet, so an erasure need not look here.';

ALTER TABLE _jobs ADD stage_started_at timestamptz;

ALTER TABLE schedule ADD since timestamptz NOT NULL DEFAULT now();
COMMENT ON COLUMN schedule.since IS 'When it was set. No run was due before.';
