-- A file with its logged size and mtime but another checksum has rotted. Nothing is taken from it, unless the DBA
-- accepts just these bytes.

-- Fails the staged hour if it needs an altered file.
CREATE OR REPLACE FUNCTION _refuse_altered_files()
RETURNS void
LANGUAGE plpgsql
SET client_encoding = 'UTF8'  -- The logs keep the name whole, whoever calls.
AS $$
DECLARE
    v_path text;
BEGIN
    SELECT _for_client(min(path)) INTO v_path
    FROM pg_temp._staged_files WHERE _is_altered(path, (size, mtime_ns, checksum));
    IF v_path IS NOT NULL THEN
        RAISE '%: it is altered: it has the size and mtime that were loaded, but other bytes', v_path USING
            ERRCODE = 'GT002',
            HINT = format(
                'Put a sound copy back, or CALL %I.accept_file(%L) to load these bytes.', current_schema(), v_path
            );
    END IF;
END
$$;

-- False unless both checksums are known.
CREATE OR REPLACE FUNCTION _is_altered(p_path text, p_version _file_version)
RETURNS boolean
LANGUAGE plpgsql STABLE
AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM _files
        WHERE (path, size, mtime_ns) = (p_path, p_version.size, p_version.mtime_ns) AND checksum <> p_version.checksum
    ) AND NOT EXISTS (SELECT FROM _accepted_alterations() WHERE (path, checksum) = (p_path, p_version.checksum));
END
$$;

-- The other bytes that were accepted for a file since it was loaded. Their hour is pending.
CREATE OR REPLACE FUNCTION _accepted_alterations()
RETURNS TABLE (hour timestamp, path text, checksum text)
LANGUAGE sql STABLE
AS $$
    SELECT f.hour, path, a.checksum
    FROM _accepted_files AS a JOIN _files AS f USING (path, size, mtime_ns)
    WHERE a.checksum <> f.checksum AND a.accepted_at > f.loaded_at;
$$;

-- The feeder gives no checksum if it stops early, as at rot in a gzip. So such a file is hashed, if it may be
-- the logged or an accepted one. Any other may be huge, and is refused without that wait.
CREATE OR REPLACE FUNCTION _hash_unfinished_files()
RETURNS void
LANGUAGE plpgsql
AS $$
DECLARE
    v_paths jsonb;
BEGIN
    SELECT jsonb_agg(path) INTO v_paths
    FROM pg_temp._fed_files AS s
    WHERE checksum IS NULL AND error IS NULL
        AND (accepted OR (SELECT f.size = s.size AND f.checksum IS NOT NULL FROM _files AS f WHERE f.path = s.path));
    IF v_paths IS NOT NULL THEN
        UPDATE pg_temp._fed_files AS s
        SET checksum = hashed.checksum,
            error = CASE WHEN hashed.checksum IS NULL THEN 'it cannot be read to its end' END
        FROM _checksums(v_paths) AS hashed
        WHERE (s.path, s.size, s.mtime_ns) = (hashed.path, hashed.size, hashed.mtime_ns);
    END IF;
END
$$;

-- Leaves the staging and the listing as if the altered files had been moved away.
CREATE OR REPLACE FUNCTION _unstage_altered_files()
RETURNS void
LANGUAGE sql
AS $$
    WITH altered AS (
        UPDATE pg_temp._fed_files SET missing = TRUE, checksum = NULL, error = 'it is altered'
        WHERE _is_altered(path, (size, mtime_ns, checksum))
        RETURNING file_rank, path
    ), listed AS (
        DELETE FROM pg_temp._listing WHERE path IN (SELECT path FROM altered)
    ), ids AS (
        DELETE FROM pg_temp._fed_ids WHERE file_rank IN (SELECT file_rank FROM altered)
    )
    DELETE FROM pg_temp._fed_rows WHERE file_rank IN (SELECT file_rank FROM altered);
$$;
