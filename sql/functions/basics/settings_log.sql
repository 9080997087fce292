-- What history keeps of installs, and of changes to the settings.

CREATE OR REPLACE FUNCTION _log_settings()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    INSERT INTO _history (action, detail)
    SELECT 'settings', changes FROM _changed_settings(to_jsonb(OLD), to_jsonb(NEW)) AS changes
    WHERE changes IS NOT NULL;
    RETURN NULL;
END
$$;

CREATE OR REPLACE TRIGGER _log_settings
AFTER UPDATE ON settings
FOR EACH ROW EXECUTE FUNCTION _log_settings();

-- The last step of install. p_before has the settings that it found, if any.
CREATE OR REPLACE FUNCTION _log_install(p_before jsonb, p_migrations text[])
RETURNS void
LANGUAGE sql
SET search_path FROM CURRENT
AS $$
    -- Install sets one thing after another, and tries several feeders. Only the outcome counts.
    DELETE FROM _history WHERE action = 'settings' AND at >= now() AND pid = pg_backend_pid();

    INSERT INTO _history (action, detail)
    SELECT
        CASE WHEN before <> version OR before = version AND p_migrations <> '{}' THEN 'upgrade' ELSE 'install' END,
        concat(
            'version ', nullif(before, version) || ' to ', version,
            '; ' || _changed_settings(p_before, to_jsonb(settings))
        )
    FROM settings, jsonb_extract_path_text(p_before, 'version') AS before;
$$;

-- Readers see history. So of folders and commands, which only install sets, it tells no more than that they changed.
CREATE OR REPLACE FUNCTION _changed_settings(p_old jsonb, p_new jsonb)
RETURNS text
LANGUAGE sql STABLE
AS $$
    SELECT string_agg(
        CASE
            WHEN jsonb_typeof(value) IN ('number', 'boolean') OR key IN ('export_format', 'max_rows')
                THEN format('%s from %s to %s', key, coalesce(p_old ->> key, 'none'), coalesce(p_new ->> key, 'none'))
            ELSE key || ' changed'
        END,
        ', ' ORDER BY key
    )
    FROM jsonb_each(p_new)
    WHERE value <> p_old -> key AND key NOT IN ('version', 'track_changes');
$$;
