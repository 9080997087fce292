"""Defaults of the command line. The pipeline's own settings live in its `settings` table."""

SCHEMA = "geotweets"

# settings.jobs starts at one connection for each of the server's cores, up to this many.
MAX_DEFAULT_JOBS = 4

# Where the embedded server keeps its data, unless GEOTWEETS_HOME names a folder. Root's is outside
# its home because Postgres refuses to run as root.
EMBEDDED_HOME = "~/.local/share/geotweets"
EMBEDDED_HOME_OF_ROOT = "/var/lib/geotweets"

# Written to the embedded server's postgresql.conf when it is created, with shared_buffers at an
# eighth of the memory, up to this many megabytes.
EMBEDDED_MAX_SHARED_BUFFERS_MB = 2048
EMBEDDED_SETTINGS = {
    # A backfill writes gigabytes a minute, and each checkpoint makes it log whole pages again.
    "max_wal_size": "4GB",
    "checkpoint_timeout": "30min",
    "wal_buffers": "64MB",
    "work_mem": "64MB",
    "maintenance_work_mem": "256MB",
    # A query over the whole archive locks every month's partition and its indexes.
    "max_locks_per_transaction": "256",
    "timezone": "UTC",
}
