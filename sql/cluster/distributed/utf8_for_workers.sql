-- Citus sends and receives rows in binary, which converts text as if the worker were our client.
-- So each routine that reads or writes the text of final_db overrides the caller's encoding.
ALTER FUNCTION _apply_changes SET client_encoding = utf8;
ALTER FUNCTION _authors_of SET client_encoding = utf8;
ALTER FUNCTION _contest_old_rows SET client_encoding = utf8;
ALTER FUNCTION _count_hours SET client_encoding = utf8;
ALTER FUNCTION _note_retiring_authors SET client_encoding = utf8;
ALTER FUNCTION _fetch_from_workers SET client_encoding = utf8;
ALTER FUNCTION _import_staged SET client_encoding = utf8;
ALTER FUNCTION _insert_unrivalled SET client_encoding = utf8;
ALTER FUNCTION _stored_rows SET client_encoding = utf8;
ALTER FUNCTION _tweets_naming SET client_encoding = utf8;
ALTER FUNCTION compare SET client_encoding = utf8;
ALTER FUNCTION _tweets_after SET client_encoding = utf8;
ALTER FUNCTION sample_tweets SET client_encoding = utf8;
