CREATE TABLE _retired_months (month date PRIMARY KEY);
COMMENT ON TABLE _retired_months IS 'Months of ids that have no partition on purpose. Their provenance stays.';

CREATE TABLE _retired_buckets (
    month date NOT NULL REFERENCES _retired_months ON DELETE CASCADE,
    bucket bigint NOT NULL,
    hour timestamp NOT NULL,
    PRIMARY KEY (bucket, hour, month)
);
CREATE INDEX ON _retired_buckets (hour);
CREATE INDEX ON _retired_buckets (month, hour);
COMMENT ON TABLE _retired_buckets IS
'The hours of tweet_date in which each bucket of retired ids has had tweets. It leads the metrics to their files.';

ALTER TABLE _refills ADD partition_file oid;
CREATE INDEX ON _refills (file_id);
COMMENT ON COLUMN _refills.partition_file IS
'Of the partition that restore_month began with. It tells one that is still empty from one that was emptied again.';
