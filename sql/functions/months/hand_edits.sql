-- A row that is deleted or changed by hand stays in its export, where a search for its user must still find it. So
-- triggers note what it was. Each partition has its own, which stay while it is detached. A search reads the files
-- of a partition that lacks them. Citus allows no triggers, so a cluster has none and trusts its rows.

-- For install: gives the triggers to the partitions that lack them, and has their files read once.
CREATE OR REPLACE FUNCTION _watch_partitions()
RETURNS void
LANGUAGE sql
AS $$
    SELECT _watch_partition(partition, month), _unnote_month(month) FROM _unwatched_partitions();
$$;

CREATE OR REPLACE FUNCTION _unwatched_partitions()
RETURNS TABLE (partition regclass, month date)
LANGUAGE sql STABLE
AS $$
    SELECT partition, date_trunc('month', id_time(coalesce(lower(ids), 0)))::date
    FROM _partitions() WHERE NOT _is_watched(partition)
    ORDER BY ids;
$$;

CREATE OR REPLACE FUNCTION _is_watched(p_table regclass)
RETURNS boolean
LANGUAGE sql STABLE
AS $$
    SELECT count(*) = 2 OR _is_distributed() FROM pg_trigger
    WHERE tgrelid = p_table AND tgname IN ('_note_edited_row', '_note_truncation') AND tgenabled IN ('O', 'A');
$$;

CREATE OR REPLACE FUNCTION _watch_partition(p_partition regclass, p_month date)
RETURNS void
LANGUAGE plpgsql
AS $$
BEGIN
    -- BEFORE, because AFTER would queue all rows of a large DELETE in memory. WHEN skips the pipeline's own writes,
    -- which run as the owner. So do two kinds of edit that need a note: those of a superuser who has become the
    -- owner with SET ROLE, and a foreign key's ON DELETE CASCADE, which Postgres carries out in a trigger.
    EXECUTE format(
        'CREATE OR REPLACE TRIGGER _note_edited_row BEFORE DELETE OR UPDATE OF message_id, user_id ON %1$s '
        'FOR EACH ROW WHEN (current_user <> %3$L OR current_user IN (session_user, current_setting(''role'')) '
        'OR pg_trigger_depth() > 0) '
        'EXECUTE FUNCTION _note_hand_edit(); '
        'CREATE OR REPLACE TRIGGER _note_truncation BEFORE TRUNCATE ON %1$s EXECUTE FUNCTION _note_hand_edit(%2$L)',
        p_partition, to_char(p_month, 'YYYY-MM-DD'), 'geotweets_owner'
    );
END
$$;

CREATE OR REPLACE FUNCTION _note_hand_edit()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    IF TG_OP = 'TRUNCATE' THEN
        PERFORM _unnote_month(TG_ARGV[0]::date);  -- Once some rows are put back, it no longer counts as emptied.
    ELSIF (OLD.message_id, OLD.user_id) IS DISTINCT FROM (NEW.message_id, NEW.user_id) THEN
        INSERT INTO _disputed_authors SELECT OLD.user_id, OLD.message_id WHERE _may_be_user_id(OLD.user_id);
    END IF;
    RETURN coalesce(NEW, OLD);
END
$$;

-- Has the next search for users read the files of a month, and note their authors.
CREATE OR REPLACE FUNCTION _unnote_month(p_month date)
RETURNS void
LANGUAGE sql
AS $$
    INSERT INTO _unnoted_hours (hour)
    SELECT DISTINCT hour FROM _files WHERE hour IS NOT NULL AND file_id = ANY (ARRAY(SELECT _files_of_month(p_month)))
    ON CONFLICT (hour) DO UPDATE SET awaits_files = FALSE;
$$;
