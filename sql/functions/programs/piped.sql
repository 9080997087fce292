CREATE OR REPLACE FUNCTION _piped(p_program text)
RETURNS text
LANGUAGE sql IMMUTABLE
-- A shell that died of a cancel would leave its child an orphan, whose death can restart the whole
-- cluster. So the program takes the shell's place, and ignores SIGINT until it is ready for it.
RETURN 'trap "" INT; exec ' || p_program;

COMMENT ON FUNCTION _piped IS 'The command with which COPY reads from a program, or writes to it.';
