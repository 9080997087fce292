-- Keeps max_rows from cutting short an archive in real use.
CREATE OR REPLACE FUNCTION _refuse_late_trial()
RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER
SET search_path FROM CURRENT
AS $$
BEGIN
    IF EXISTS (SELECT FROM _hours WHERE merged_at IS NOT NULL AND max_rows IS NULL) THEN
        RAISE 'max_rows is for trials, and this schema has complete hours' USING
            ERRCODE = 'object_not_in_prerequisite_state',
            HINT = 'Try it in a copy: geotweets --schema trial install --max-rows ...';
    END IF;
    RETURN NEW;
END
$$;

CREATE OR REPLACE TRIGGER _refuse_late_trial
BEFORE UPDATE OF max_rows ON settings
FOR EACH ROW WHEN (new.max_rows IS NOT NULL AND new.max_rows IS DISTINCT FROM old.max_rows)
EXECUTE FUNCTION _refuse_late_trial();
