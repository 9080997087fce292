ALTER TABLE settings ADD COLUMN index_words boolean NOT NULL DEFAULT FALSE;
COMMENT ON COLUMN settings.index_words IS 'Whether index_months builds the word index. Its p_words sets this.';
