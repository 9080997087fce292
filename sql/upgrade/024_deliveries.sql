SELECT count(_date_files(hour)) FROM _hours;
ANALYZE _files;
