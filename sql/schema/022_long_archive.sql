-- Every run asks for the files that _take_successor_file has left pending. There is hardly ever one.
CREATE INDEX ON _files (hour)
WHERE mtime_ns IS NULL;
